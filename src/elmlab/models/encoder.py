"""Offer the command's encoder as a scikit-learn transformer."""

from __future__ import annotations  # Or `help` spells out ArrayLike, over many lines.

from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from elmlab.common.in_python import errors_in_python, warn_in_python
from elmlab.core import Array
from elmlab.data.audit import required_inputs
from elmlab.data.matrix import encode_column, feature_names, learn_encoding
from elmlab.estimators.stored import StoredEstimator
from elmlab.tables.frames import as_data_frame, has_names, typed_frame
from elmlab.tables.new_row_warnings import unseen_categories
from elmlab.tables.schema import Schema
from elmlab.tables.table import Table


class TableEncoder(TransformerMixin, StoredEstimator):
    """Turn a table with text, dates and missing values into the matrix that the command would give a method.

    Text becomes an indicator for each category, and a date becomes days since 1970. A missing number becomes the
    median. An empty column, or text that differs in nearly every row, is left out with a warning. Nothing is scaled.
    docs/files.md has the details.

    A column's dtype declares its kind. Strings are read as a CSV file's cells are, so they may be numbers or dates;
    the dtype "category" keeps them text. `transform` matches columns by name, and ignores the others. The encoder has
    no arguments.

    Attributes
    ----------
    encodings_ : list of dict
        For each column in use, its name, kind, categories, fill value and range.

    Examples
    --------
    >>> import pandas as pd
    >>> from elmlab import TableEncoder
    >>> homes = pd.DataFrame({"area": [50.0, None, 90.0], "town": ["Bern", "Zug", "Bern"]})
    >>> encoder = TableEncoder().fit(homes)
    >>> encoder.get_feature_names_out().tolist()
    ['area', 'town_Bern', 'town_Zug']
    >>> encoder.transform(homes).tolist()
    [[50.0, 1.0, 0.0], [70.0, 0.0, 1.0], [90.0, 1.0, 0.0]]
    """

    _takes_typed_table = True  # in `transform`

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.categorical = True
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn how to encode the columns of X, which is a DataFrame or an array. y is not used."""
        frame = as_data_frame(X)
        with errors_in_python():
            table, untyped = typed_frame(frame)
            names, left_out = required_inputs(table, table.names, untyped.starts_unnamed)
            columns = learn_encoding(table, names)
        validate_data(self, frame, skip_check_array=True)
        self.schema_ = Schema.of_frame(untyped, columns)
        warn_in_python([*table.warnings, *left_out])
        return self

    @property
    def encodings_(self) -> list[dict[str, Any]]:
        check_is_fitted(self)
        return [asdict(column) for column in self.schema_.columns]

    def transform(self, X: Any) -> Array:
        """Return a matrix of rows x features, in the order of `get_feature_names_out`."""
        check_is_fitted(self)
        table = X if isinstance(X, Table) else self._typed(X)
        return np.hstack([encode_column(table[column.name], column) for column in self.schema_.columns], dtype=float)

    def _typed(self, X: Any) -> Table:
        frame = self.schema_.as_frame(X)
        is_by_position = not (self.schema_.has_names and has_names(frame))
        if is_by_position and frame.shape[1] != self.n_features_in_:
            expected = f"TableEncoder is expecting {self.n_features_in_} features as input"
            raise ValueError(f"X has {frame.shape[1]} features, but {expected}.")
        table = self.schema_.table_of_frame(frame)
        warn_in_python([*table.warnings, *unseen_categories(table, self.schema_.columns)])
        return table

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return NAME for a number, NAME_CATEGORY for an indicator, and NAME_missing for that of a missing value."""
        check_is_fitted(self)
        schema = self.schema_
        labels = OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # It checks them too.
        if schema.has_names and input_features is None:
            labels = schema.file_columns
        label_of = dict(zip(schema.file_columns, labels, strict=True))

        names: dict[str, None] = {}  # as an ordered set
        for column in schema.columns:
            for feature in feature_names(column):
                name = f"{label_of[column.name]}{feature.removeprefix(column.name)}"
                while name in names:  # The column a_b beside the category b of the column a
                    name += "_"
                names[name] = None
        return np.array(list(names), dtype=object)
