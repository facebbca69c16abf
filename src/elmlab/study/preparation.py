"""Encoding and scaling turn a typed table into what an estimator takes. Studies and models both prepare rows here."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

import numpy as np

from elmlab.core import Array
from elmlab.core.scaling import Scaling, identity_scaling, range_scaling, standard_scaling
from elmlab.data.encoding import ColumnEncoding, encode, learn_encoding
from elmlab.tables.table import Table


class InputForm(StrEnum):
    """An estimator gets its rows in one of these forms. Model files store the values, and pickles name this module."""

    SCALED_MATRIX = "scaled matrix"  # with a scaled target
    MATRIX = "matrix"  # for an estimator that scales both itself
    TYPED_TABLE = "typed table"
    DATA_FRAME = "data frame"  # of numbers, dates, categories and gaps
    # Only a stored model has these, and `TableModel` serves them.
    TABLE = "table"  # what model formats 1 and 2 had for the two above
    USERS_TABLE = "user's table"  # It was fitted in Python, to a DataFrame that elmlab did not read.

    @property
    def is_matrix(self) -> bool:
        return self in (InputForm.MATRIX, InputForm.SCALED_MATRIX)


def learn_scaling(kind: str, values: Array) -> Scaling:
    """Learn the scaling that a study's key `scaling` names, for the columns of `values`."""
    if kind == "none":
        return identity_scaling(values.shape[1])
    return standard_scaling(values) if kind == "standard" else range_scaling(values)


@dataclass(frozen=True)
class Preparation:
    """A preparation holds the encodings and scalings, all of which are learned from training rows."""

    form: InputForm
    encodings: list[ColumnEncoding]
    input_scaling: Scaling | None = None
    target_scaling: Scaling | None = None

    @classmethod
    def learn(
        cls,
        form: InputForm,
        table: Table,
        inputs: list[str],
        y: Array | None,
        scaling: str = "standard",
        category_codes: Mapping[str, list[str]] | None = None,
    ) -> Self:
        """Learn from the rows of `table`. `y` is None for classes, which are not scaled."""
        encodings = learn_encoding(table, inputs, category_codes if form.is_matrix else None)
        if form is not InputForm.SCALED_MATRIX:
            return cls(form, encodings)
        of_target = None if y is None else learn_scaling(scaling, y.reshape(len(y), -1))
        return cls(form, encodings, learn_scaling(scaling, encode(table, encodings)), of_target)

    def inputs(self, table: Table) -> Any:
        """Return X for the rows of `table`."""
        if self.form.is_matrix:
            X = encode(table, self.encodings)
            return self.input_scaling.apply(X) if self.input_scaling else X
        if self.form is InputForm.TYPED_TABLE:
            return table.select([encoding.name for encoding in self.encodings])
        return Table([e.respelled(table[e.name]) for e in self.encodings], table.row_numbers).to_frame()

    def scaled_target(self, y: np.ndarray) -> np.ndarray:
        if not (scaling := self.target_scaling):
            return y
        return (y - scaling.offset) / np.where(scaling.unit > 0, scaling.unit, 1)
