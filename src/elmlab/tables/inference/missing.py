"""Decide which cells are missing.

NA, None or - is missing among numbers, where it can be nothing else, but a category among text, where it may well mean
"none of these". The user's own marks are missing everywhere, and match by value: -999 is also -999.0.
"""

import numpy as np

from elmlab.tables.cells import dates, numbers
from elmlab.tables.cells.text import MISSING_MARKS, RawValue, folded
from elmlab.tables.options import ReadOptions


def _values(cell: RawValue, decimal: str | None) -> set[float]:
    """Return a set of the cell's number, if any. The user's decimal mark is tried first, then a point, then a comma."""
    readings = numbers.readings(cell)
    return {next(readings[mark] for mark in (decimal, ".", ",") if mark in readings)} if readings else set()


class MissingMarks:
    """Missing marks are the spellings and values that stand for a missing value: the usual ones and the user's."""

    def __init__(self, options: ReadOptions) -> None:
        self.kept = frozenset(map(folded, options.not_missing))
        self._own = frozenset(map(folded, [*options.missing, ""]))
        self.has_own = len(self._own) > 1
        self.among_values = (MISSING_MARKS - self.kept) | self._own
        own = [mark if isinstance(mark, str) else float(mark) for mark in options.missing_by_value]
        exact = {value for mark in own for value in _values(mark, options.decimal)}
        with np.errstate(over="ignore"):
            self._numbers = exact | {float(np.float32(value)) for value in exact}  # as a file of floats stores it
        self._dates = {value for mark in own for value in dates.readings(mark).values()}

    def is_missing(self, cell: RawValue, among_text: bool = False) -> bool:
        if folded(cell) in (self._own if among_text else self.among_values):
            return True
        readings = set(numbers.readings(cell).values()) if self._numbers else set()
        return bool(readings) and readings <= self._numbers

    def without_marks(self, values: np.ndarray, kind: str) -> np.ndarray:
        """Return the numbers or dates with NaN in place of the user's marks."""
        marks = {"number": self._numbers, "date": self._dates}.get(kind)
        if not marks:
            return values
        is_mark = np.isin(values, list(marks))
        if kind == "date":  # A day stands for all its times.
            is_mark |= np.isin(np.floor(values), list(marks))
        return np.where(is_mark, np.nan, values)
