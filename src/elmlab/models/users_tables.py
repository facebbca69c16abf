"""Present a table's columns as an estimator that was fitted to a DataFrame in Python expects them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from elmlab.common.in_python import warn_in_python
from elmlab.data.encoding import ColumnEncoding
from elmlab.tables.cells.text import as_text
from elmlab.tables.frames import with_booleans
from elmlab.tables.new_row_warnings import unseen_categories
from elmlab.tables.schema import BLANK
from elmlab.tables.table import Column, Table


def first_step(estimator: Any) -> Any:
    """Return the part of a pipeline or a search that gets the DataFrame."""
    if isinstance(estimator, Pipeline):
        return first_step(estimator[0])
    return first_step(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator


def known_categories(estimator: Any) -> dict[str, list[Any]]:
    """Return each column's categories as scikit-learn's encoders learned them: as text, numbers or booleans."""
    first = first_step(estimator)
    if hasattr(first, "categories_") and hasattr(first, "feature_names_in_"):
        return {as_text(name): list(own) for name, own in zip(first.feature_names_in_, first.categories_, strict=True)}
    parts = getattr(first, "named_transformers_", {}).values()  # of a ColumnTransformer
    return {name: own for part in parts for name, own in known_categories(part).items()}


def spelling(category: Any) -> str:
    return BLANK if pd.isna(category) else str(category)


def _known_values(encoding: ColumnEncoding, known: list[Any] | None) -> list[Any]:
    return known or [category or np.nan for category in encoding.categories]


def as_in_python(column: Column, encoding: ColumnEncoding, known: list[Any] | None) -> Any:
    """Return the column with the categories that the estimator knows, not as a Categorical, which some refuse."""
    if column.kind != "text" or not encoding.categories:
        return with_booleans(column)
    known = _known_values(encoding, known)
    found = [*column.categories, BLANK]
    values = [
        known[place] if place >= 0 else new or np.nan for new, place in zip(found, encoding.places(found), strict=True)
    ]
    return pd.Series(np.array(values, dtype=object)[column.codes], dtype=object)


def with_known_spellings(frame: pd.DataFrame, encodings: list[ColumnEncoding], estimator: Any) -> pd.DataFrame:
    """Return the frame with each respelled category, such as "north" for "North", replaced as the command does.

    Categories that training never saw give a warning. All else stays as it is.
    """
    frame, known, categorical = frame.copy(deep=False), known_categories(estimator), []
    for label, encoding in zip(list(frame.columns), encodings, strict=True):
        if encoding.kind != "text" or not encoding.categories:
            continue
        codes, distinct = pd.factorize(frame[label])
        found = [spelling(value) for value in distinct]
        values, places = _known_values(encoding, known.get(encoding.name)), encoding.places(found)
        if any(place >= 0 and encoding.categories[place] != text for text, place in zip(found, places, strict=True)):
            replaced = [values[place] if place >= 0 else value for value, place in zip(distinct, places, strict=True)]
            frame[label] = pd.Series(np.array([*replaced, np.nan], dtype=object)[codes], frame.index, dtype=object)
        categorical.append((Column(encoding.name, "text", np.where(codes < 0, np.nan, codes), found), encoding))
    table = Table([column for column, _ in categorical], np.arange(1, len(frame) + 1))
    warn_in_python(unseen_categories(table, [encoding for _, encoding in categorical]))
    return frame
