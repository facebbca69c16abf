"""The standardized table: typed, not scaled, with text and missing values kept."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.archive import read_archive, write_archive

_MILLISECONDS_A_DAY = 86_400_000
_SHOWN_CATEGORIES, _SHOWN_LETTERS = 4, 20
_ROLES = ("target", "inputs", "group", "order_by", "other_targets", "dropped")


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


@dataclass(frozen=True)
class Dataset:
    """A table and the roles of its columns. After `for_target`, every row has a target."""

    table: Table
    target: str
    inputs: list[str]
    group: str | None = None
    order_by: str | None = None
    other_targets: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # the file's columns that have no role
    is_test: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # for each row, if there is a test file

    @property
    def targets(self) -> list[str]:
        return [self.target, *self.other_targets]

    @property
    def classes(self) -> list[str]:
        """None in a regression."""
        return self.table[self.target].categories

    def take(self, is_kept: np.ndarray) -> "Dataset":
        if is_kept.all():
            return self
        is_test = self.is_test[is_kept] if self.is_test.size else self.is_test
        return replace(self, table=self.table.take(np.flatnonzero(is_kept)), is_test=is_test)

    def complete_in(self, names: list[str]) -> "Dataset":
        """The rows that have a value in each of these columns."""
        return self.take(np.asarray(~np.isnan([self.table[name].values for name in names]).any(axis=0)))

    def for_target(self, position: int) -> "Dataset":
        target = self.targets[position]
        return replace(self, target=target, other_targets=[]).complete_in([target])

    def without_test_file(self) -> "Dataset":
        return self.take(~self.is_test) if self.is_test.size else self

    def save(self, path: str | Path) -> None:
        header = {
            "columns": [{"name": c.name, "kind": c.kind, "categories": c.categories} for c in self.table.columns],
            "warnings": self.table.warnings,
            "roles": {role: getattr(self, role) for role in _ROLES},
        }
        values = np.array([column.values for column in self.table.columns])
        arrays = {"columns": values, "row_numbers": self.table.row_numbers, "is_test": self.is_test}
        write_archive(path, "table", header, arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        header, arrays = read_archive(path, "table")
        columns = [Column(values=v, **c) for c, v in zip(header["columns"], arrays["columns"], strict=True)]
        table = Table(columns, arrays["row_numbers"], header["warnings"])
        return cls(table, **header["roles"], is_test=arrays["is_test"])
