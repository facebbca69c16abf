"""The typed table holds every column as floats. Nothing is scaled, and text and missing values are kept."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from elmlab.common.messages import DataWarning

MILLISECONDS_A_DAY = 86_400_000
_SHOWN_CATEGORIES, _SHOWN_LETTERS = 4, 20


def spelled_value(kind: str, value: float) -> str:
    """Return a number, a date or a time as people write it."""
    if kind == "number":
        return f"{value:.10g}"
    if kind == "date":
        return str(np.datetime64(math.floor(value), "D"))
    seconds = round(value * MILLISECONDS_A_DAY / 1000)
    minutes, second = divmod(abs(seconds), 60)
    return f"{'-' if seconds < 0 else ''}{minutes // 60}:{minutes % 60:02}:{second:02}"


def spelled_categories(categories: list[str]) -> str:
    shown = ", ".join(category[:_SHOWN_LETTERS] for category in categories[:_SHOWN_CATEGORIES])
    return f"{len(categories)} categories: {shown}{', ...' if len(categories) > _SHOWN_CATEGORIES else ''}"


@dataclass(frozen=True)
class Column:
    """A column holds its values as floats, with NaN for a gap.

    Dates are days since 1970, times and durations are days, and text is a position in `categories`.
    """

    name: str
    kind: str  # "number", "date", "time", "duration" or "text"
    values: np.ndarray
    categories: list[str] = field(default_factory=list)
    zone: str = ""  # the time zone of dates, whose values are then in UTC
    unit: str = ""  # that was written after each number, as in "74 bhp"

    def spelled(self, value: float) -> str:
        return spelled_value(self.kind, value)

    @property
    def codes(self) -> np.ndarray:
        """Return each row's position in `categories`, or -1 for a gap."""
        return np.fmax(self.values, -1).astype(int)

    def for_pandas(self) -> Any:
        """Return the values as floats, datetimes, timedeltas or a Categorical."""
        import pandas as pd

        if self.kind == "text":
            return pd.Categorical.from_codes(self.codes, self.categories)
        if self.kind == "number":
            return self.values
        milliseconds = (self.values * MILLISECONDS_A_DAY).round()
        times = milliseconds.astype("datetime64[ms]" if self.kind == "date" else "timedelta64[ms]")
        return pd.DatetimeIndex(times, tz="UTC").tz_convert(self.zone).array if self.zone else times


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    row_numbers: np.ndarray  # from 1, among the source's data rows
    warnings: tuple[DataWarning, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> Column:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def with_warnings(self, warnings: Iterable[DataWarning]) -> "Table":
        """Return the table with these warnings after those that it has."""
        return Table(self.columns, self.row_numbers, (*self.warnings, *warnings))

    def take(self, rows: np.ndarray | slice) -> "Table":
        columns = [replace(column, values=column.values[rows]) for column in self.columns]
        return Table(columns, self.row_numbers[rows], self.warnings)

    def followed_by(self, other: "Table") -> "Table":
        """Return these rows and then those of a table with the same columns and categories."""
        columns = [replace(c, values=np.r_[c.values, other[c.name].values]) for c in self.columns]
        return Table(columns, np.r_[self.row_numbers, other.row_numbers])

    def select(self, names: list[str]) -> "Table":
        return Table([self[name] for name in names], self.row_numbers)

    def row_keys(self, names: list[str]) -> np.ndarray:
        """Return a number for each row, the same for rows that agree in these columns."""
        values = np.nan_to_num([self[name].values for name in names], nan=np.inf)
        return np.unique(values, axis=1, return_inverse=True)[1].ravel()

    def to_frame(self) -> Any:
        import pandas as pd

        return pd.DataFrame({column.name: column.for_pandas() for column in self.columns})
