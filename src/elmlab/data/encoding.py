"""Turn typed columns into a matrix, with everything learned from the rows that are given."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.io import limits
from elmlab.tables.cells import dates, numbers
from elmlab.tables.cells.text import as_text, folded, is_mark
from elmlab.tables.table import Column, Table

BLANK = ""  # the category of missing text
_UNSEEN = "\0"  # No cell is read as this.
_MOST_LEVELS = 20
_EXACT_UP_TO = 2**53


@dataclass(frozen=True)
class ColumnEncoding:
    """A missing number becomes `fill`. Text becomes an indicator a category, or its rank if `ordinal`.

    Missing text is a category like any other. Text that training never saw gets the categories' `shares`: all zeros
    would lie outside anything seen.
    """

    name: str
    kind: str
    fill: float = 0.0
    categories: list[str] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    ordinal: bool = False
    marks_gaps: bool = False  # A second input says where the number is missing.
    low: float | None = None  # the range of the training rows' values, if it is known
    high: float | None = None

    @property
    def width(self) -> int:
        return len(self.categories) if self.kind == "text" and not self.ordinal else 1 + self.marks_gaps

    @property
    def feature_names(self) -> list[str]:
        if self.kind == "text" and not self.ordinal:
            return [f"{self.name}_{category or 'missing'}" for category in self.categories]
        return [self.name, f"{self.name}_missing"][: self.width]

    def places(self, categories: Iterable[str]) -> list[int]:
        """Of these categories among ours; -1 for one that was not seen. A respelled one matches if that is clear."""
        exact = {category: place for place, category in enumerate(self.categories)}
        return [exact[c] if c in exact else self._respelled.get(_meaning(c), -1) for c in categories]

    @cached_property
    def _respelled(self) -> dict[object, int]:
        places: dict[object, int] = {}
        for place, meaning in enumerate(map(_meaning, self.categories)):
            places[meaning] = -1 if meaning in places else place
        return places

    def positions(self, column: Column) -> np.ndarray:
        """Each row's place in `categories`, or -1."""
        return np.array(self.places([*column.categories, BLANK]))[np.nan_to_num(column.values, nan=-1).astype(int)]

    def encode(self, column: Column) -> np.ndarray:
        if self.kind != "text":
            gaps = np.isnan(column.values)
            filled = np.where(gaps, self.fill, column.values)
            return np.column_stack([filled, gaps]) if self.marks_gaps else filled[:, None]
        positions = self.positions(column)[:, None]
        if self.ordinal:
            return positions + 1.0
        return np.where(positions < 0, self.shares, positions == np.arange(self.width))


def _meaning(category: str) -> object:
    """What is left of a category after another program has saved it: 01234 is 1234, TRUE is 1, and NA is blank."""
    if is_mark(category):
        return BLANK
    text = numbers.FLAGS.get(folded(category), as_text(category))
    readings = numbers.readings(text)
    if readings and abs(value := readings.get(".", readings.get(",", 0))) < _EXACT_UP_TO:
        return value
    days = set(dates.readings(text).values())
    return ("date", days.pop()) if len(days) == 1 else text.casefold()


def _has_levels(present: np.ndarray) -> bool:
    """Whether numbers repeat as a factor's do. A gap that is filled with one of them could not be told from it."""
    return 0 < len(np.unique(present)) <= min(_MOST_LEVELS, len(present) // 2)


def encoded_width(column: Column) -> int:
    """How many inputs the column becomes."""
    return _learn(column).width if column.kind == "text" or np.isnan(column.values).any() else 1


def check_matrix_size(n_rows: int, widths: Mapping[str, int]) -> None:
    """For the inputs' encoded widths, before the matrix is made."""
    n_encoded, widest = sum(widths.values()), max(widths, key=widths.__getitem__)
    if n_encoded > limits.MAX_COLUMNS or n_encoded * n_rows > limits.MAX_ENCODED_VALUES:
        raise InputError(
            f"its {n_rows:,} rows encode to {n_encoded:,} columns, past the limit of {limits.MAX_COLUMNS:,} "
            f"columns or {limits.MAX_ENCODED_VALUES:,} values. {widest!r} has {widths[widest]:,} categories; "
            "leave it out with --drop, or use only methods that take text, such as auto_elm."
        )


def _learn(column: Column) -> ColumnEncoding:
    gaps = np.isnan(column.values)
    if column.kind == "text":
        codes, counts = np.unique(np.where(gaps, -1, column.values).astype(int), return_counts=True)
        seen = [BLANK if code < 0 else column.categories[code] for code in codes]
        return ColumnEncoding(column.name, "text", categories=seen, shares=(counts / counts.sum()).tolist())
    present = column.values[~gaps]
    if not present.size:
        return ColumnEncoding(column.name, column.kind)
    fill, low, high = float(np.median(present)), float(present.min()), float(present.max())
    marks_gaps = bool(gaps.any()) and _has_levels(present)
    return ColumnEncoding(column.name, column.kind, fill, marks_gaps=marks_gaps, low=low, high=high)


def learn_encoding(
    table: Table, inputs: Iterable[str], category_codes: Mapping[str, list[str]] | None = None
) -> list[ColumnEncoding]:
    """`category_codes` lists, for a text column, the categories to code as 1, 2, ... in one input."""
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
        places = ColumnEncoding(name, "text", categories=categories).places(found)
        if unlisted := [c for c, place in zip(found, places, strict=True) if place < 0 and not is_mark(c)]:
            raise InputError(f"category_codes for {name!r} lacks {', '.join(map(repr, unlisted[:5]))}, which it has.")


def encode(table: Table, encodings: list[ColumnEncoding]) -> np.ndarray:
    check_matrix_size(len(table), {encoding.name: encoding.width for encoding in encodings})
    return np.hstack([encoding.encode(table[encoding.name]) for encoding in encodings], dtype=np.float64)


def as_frame(table: Table, encodings: list[ColumnEncoding]) -> Any:
    """A DataFrame for a method that takes text. Categories are spelled as in training, and all new ones are one."""
    columns = []
    for encoding in encodings:
        column = table[encoding.name]
        if encoding.kind == "text":
            categories = [*encoding.categories, _UNSEEN]
            column = Column(column.name, "text", encoding.positions(column) % len(categories), categories)
        columns.append(column)
    return Table(columns, table.row_numbers).to_frame([encoding.name for encoding in encodings])
