"""A file's columns as an estimator that was fitted to a DataFrame in Python expects them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from elmlab.data.cells import as_text
from elmlab.data.encoding import BLANK, ColumnEncoding
from elmlab.data.frames import for_users
from elmlab.data.table import Column


def first_step(estimator: Any) -> Any:
    """The part that gets the DataFrame."""
    if isinstance(estimator, Pipeline):
        return first_step(estimator[0])
    return first_step(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else estimator


def known_categories(estimator: Any) -> dict[str, list[Any]]:
    """By column, the values that scikit-learn's encoders have learned, which may be text, numbers or booleans."""
    first = first_step(estimator)
    if hasattr(first, "categories_") and hasattr(first, "feature_names_in_"):
        return {as_text(name): list(own) for name, own in zip(first.feature_names_in_, first.categories_, strict=True)}
    parts = getattr(first, "named_transformers_", {}).values()  # of a ColumnTransformer
    return {name: own for part in parts for name, own in known_categories(part).items()}


def spelling(category: Any) -> str:
    return BLANK if pd.isna(category) else str(category)


def as_in_python(column: Column, encoding: ColumnEncoding, known: list[Any] | None) -> Any:
    """Categories are the values that the estimator knows, and no Categorical, which an encoder may refuse."""
    if column.kind != "text" or not encoding.categories:
        return for_users(column)
    known = known or [category or np.nan for category in encoding.categories]
    found = [*column.categories, BLANK]
    values = [
        known[place] if place >= 0 else new or np.nan for new, place in zip(found, encoding.places(found), strict=True)
    ]
    return pd.Series(np.array(values, dtype=object)[column.for_pandas().codes], dtype=object)
