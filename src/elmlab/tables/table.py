"""The standardized table: typed, not scaled, with text and missing values kept."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

_MILLISECONDS_A_DAY = 86_400_000
_SHOWN_CATEGORIES, _SHOWN_LETTERS = 4, 20


def spelled_value(kind: str, value: float) -> str:
    """A number, a date or a time, for people."""
    if kind == "number":
        return f"{value:.10g}"
    if kind == "date":
        return str(np.datetime64(math.floor(value), "D"))
    seconds = round(value * _MILLISECONDS_A_DAY / 1000)
    minutes, second = divmod(abs(seconds), 60)
    return f"{'-' if seconds < 0 else ''}{minutes // 60}:{minutes % 60:02}:{second:02}"


def spelled_categories(categories: list[str]) -> str:
    shown = ", ".join(category[:_SHOWN_LETTERS] for category in categories[:_SHOWN_CATEGORIES])
    return f"{len(categories)} categories: {shown}{', ...' if len(categories) > _SHOWN_CATEGORIES else ''}"


@dataclass(frozen=True)
class Column:
    """Numbers; dates as days since 1970; times in days; or text as positions in `categories`. NaN is missing."""

    name: str
    kind: str  # "number", "date", "time", "duration" or "text"
    values: np.ndarray
    categories: list[str] = field(default_factory=list)

    def spelled(self, value: float) -> str:
        return spelled_value(self.kind, value)

    def for_pandas(self) -> Any:
        """As floats, datetimes, timedeltas or a Categorical."""
        import pandas as pd

        if self.kind == "text":
            return pd.Categorical.from_codes(np.nan_to_num(self.values, nan=-1).astype(int), self.categories)
        if self.kind == "number":
            return self.values
        milliseconds = (self.values * _MILLISECONDS_A_DAY).round()
        return milliseconds.astype("datetime64[ms]" if self.kind == "date" else "timedelta64[ms]")


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    row_numbers: np.ndarray  # from 1, among the source's data rows
    warnings: list[str] = field(default_factory=list)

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

    def take(self, rows: np.ndarray | slice) -> "Table":
        columns = [replace(column, values=column.values[rows]) for column in self.columns]
        return Table(columns, self.row_numbers[rows], self.warnings)

    def row_keys(self, names: list[str]) -> np.ndarray:
        """A number for each row, the same for rows that agree in these columns."""
        values = np.nan_to_num([self[name].values for name in names], nan=np.inf)
        return np.unique(values, axis=1, return_inverse=True)[1].ravel()

    def to_frame(self, names: list[str]) -> Any:
        import pandas as pd

        return pd.DataFrame({name: self[name].for_pandas() for name in names})
