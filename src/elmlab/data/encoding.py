"""Turn typed columns into a matrix, with everything learned from the rows that are given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.io import limits
from elmlab.tables.cells.text import is_mark
from elmlab.tables.schema import ColumnSchema
from elmlab.tables.table import Column, Table

_MOST_LEVELS = 20


@dataclass(frozen=True)
class ColumnEncoding(ColumnSchema):
    """An encoding turns one column into numeric inputs.

    A missing number becomes `fill`. Text becomes an indicator for each category, or its rank if `ordinal`.

    Missing text is a category like any other. Text that training never saw gets the categories' `shares`: all zeros
    would lie outside anything seen.
    """

    fill: float = 0.0
    shares: list[float] = field(default_factory=list)
    ordinal: bool = False
    marks_gaps: bool = False  # A second input says where the number is missing.

    @property
    def width(self) -> int:
        return len(self.categories) if self.kind == "text" and not self.ordinal else 1 + self.marks_gaps

    @property
    def feature_names(self) -> list[str]:
        if self.kind == "text" and not self.ordinal:
            return [f"{self.name}_{category or 'missing'}" for category in self.categories]
        return [self.name, f"{self.name}_missing"][: self.width]

    def encode(self, column: Column) -> np.ndarray:
        if self.kind != "text":
            gaps = np.isnan(column.values)
            filled = np.where(gaps, self.fill, column.values)
            return np.column_stack([filled, gaps]) if self.marks_gaps else filled[:, None]
        positions = self.positions(column)[:, None]
        if self.ordinal:
            return positions + 1.0
        return np.where(positions < 0, self.shares, positions == np.arange(self.width))


def _has_levels(present: np.ndarray) -> bool:
    """Return whether the numbers repeat like a factor's levels, so that a filled gap could not be told from a level."""
    return 0 < len(np.unique(present)) <= min(_MOST_LEVELS, len(present) // 2)


def encoded_width(column: Column) -> int:
    """Return how many inputs the column becomes."""
    return _learn(column).width if column.kind == "text" or np.isnan(column.values).any() else 1


def check_matrix_size(n_rows: int, widths: Mapping[str, int]) -> None:
    """Refuse inputs whose encoded widths would make too large a matrix, before it is made."""
    n_encoded, widest = sum(widths.values()), max(widths, key=widths.__getitem__)
    if n_encoded > limits.MAX_COLUMNS or n_encoded * n_rows > limits.MAX_ENCODED_VALUES:
        raise InputError(
            f"its {n_rows:,} rows encode to {n_encoded:,} columns, past the limit of {limits.MAX_COLUMNS:,} "
            f"columns or {limits.MAX_ENCODED_VALUES:,} values. {widest!r} has {widths[widest]:,} categories; "
            "leave it out with --drop, or use only methods that take text, such as auto_elm."
        )


def _learn(column: Column) -> ColumnEncoding:
    encoding = ColumnEncoding.of(column)
    if column.kind == "text":
        counts = np.unique(column.codes, return_counts=True)[1]
        return replace(encoding, shares=(counts / counts.sum()).tolist())
    gaps = np.isnan(column.values)
    if not (present := column.values[~gaps]).size:
        return encoding
    return replace(encoding, fill=float(np.median(present)), marks_gaps=bool(gaps.any()) and _has_levels(present))


def learn_encoding(
    table: Table, inputs: Iterable[str], category_codes: Mapping[str, list[str]] | None = None
) -> list[ColumnEncoding]:
    """Return an encoding for each input, learned from the table's rows.

    `category_codes` lists, for a text column, the categories to code as 1, 2, ... in one input.
    """
    codes = category_codes or {}
    return [
        ColumnEncoding(name, "text", categories=codes[name], ordinal=True) if name in codes else _learn(table[name])
        for name in inputs
    ]


def check_category_codes(table: Table, inputs: list[str], category_codes: Mapping[str, list[str]]) -> None:
    for name, categories in category_codes.items():
        if name not in inputs:
            raise InputError(f"category_codes names {name!r}, which is no input; {nearest(name, inputs)}")
        if table[name].kind != "text":
            raise InputError(f"category_codes names {name!r}, which holds {table[name].kind}s; list it as categorical.")
        found = table[name].categories
        places = ColumnSchema(name, "text", categories).places(found)
        if unlisted := [c for c, place in zip(found, places, strict=True) if place < 0 and not is_mark(c)]:
            raise InputError(f"category_codes for {name!r} lacks {', '.join(map(repr, unlisted[:5]))}, which it has.")


def encode(table: Table, encodings: list[ColumnEncoding]) -> np.ndarray:
    check_matrix_size(len(table), {encoding.name: encoding.width for encoding in encodings})
    return np.hstack([encoding.encode(table[encoding.name]) for encoding in encodings], dtype=np.float64)
