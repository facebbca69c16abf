"""Offer the command's encoder as a scikit-learn transformer."""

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
from elmlab.data.encoding import ColumnEncoding, learn_encoding
from elmlab.estimators.stored import StoredEstimator
from elmlab.models.inputs import Inputs
from elmlab.tables.frames import as_data_frame, has_names, typed_frame
from elmlab.tables.new_row_warnings import unseen_categories


class TableEncoder(TransformerMixin, StoredEstimator):
    """This transformer turns a table with text, dates and gaps into the matrix that the command would give a method.

    Text becomes an indicator for each category, and a date becomes days since 1970. A missing number becomes the
    median. An empty column, or text that differs in nearly every row, is left out with a warning. Nothing is scaled.
    docs/files.md has the details.

    A column's dtype declares its kind. Strings are read as a CSV file's cells are, so they may be numbers or dates;
    the dtype "category" keeps them text. `transform` matches columns by name, and ignores the others.

    Attributes
    ----------
    encodings_ : list of dict
        For each column in use, its name, kind, categories, fill value and range.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn how to encode the columns of X, which is a DataFrame or an array. y is not used."""
        frame = as_data_frame(X)
        with errors_in_python():
            table, file = typed_frame(frame)
            encodings = learn_encoding(table, required_inputs(table, table.names, file.starts_unnamed))
        validate_data(self, frame, skip_check_array=True)
        self.encodings_, self.columns_ = list(map(asdict, encodings)), file.names
        self.conventions_, self.has_names_ = asdict(file.conventions), file.has_names
        warn_in_python(table.warnings)
        return self

    @property
    def _inputs(self) -> Inputs:
        check_is_fitted(self)
        encodings = [ColumnEncoding(**encoding) for encoding in self.encodings_]
        return Inputs(encodings, self.columns_, self.conventions_, self.has_names_)

    def transform(self, X: Any) -> Array:
        """Return a matrix of rows x features, in the order of `get_feature_names_out`."""
        inputs = self._inputs
        frame = inputs.schema.as_frame(X)
        if not (self.has_names_ and has_names(frame)) and frame.shape[1] != self.n_features_in_:
            expected = f"TableEncoder is expecting {self.n_features_in_} features as input"
            raise ValueError(f"X has {frame.shape[1]} features, but {expected}.")
        table = inputs.schema.table_of_frame(frame)
        warn_in_python([*table.warnings, *unseen_categories(table, inputs.encodings)])
        return np.hstack([encoding.encode(table[encoding.name]) for encoding in inputs.encodings], dtype=np.float64)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return the names: NAME for a number, NAME_CATEGORY for an indicator, NAME_missing for one that marks gaps."""
        encodings = self._inputs.encodings
        checked = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        given = self.columns_ if self.has_names_ and input_features is None else None
        spelled = dict(zip(self.columns_, given or checked, strict=True))
        names: dict[str, None] = {}
        for encoding in encodings:
            for feature in encoding.feature_names:
                name = f"{spelled[encoding.name]}{feature.removeprefix(encoding.name)}"
                while name in names:  # The column a_b beside the category b of the column a
                    name += "_"
                names[name] = None
        return np.array(list(names), dtype=object)
