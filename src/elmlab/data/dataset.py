"""A data set is a typed table and the roles of its columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.archive import read_archive, write_archive
from elmlab.common.messages import DataWarning
from elmlab.tables.table import Column, Table

_ROLES = ("target", "inputs", "group", "order_by", "other_targets", "dropped", "lagging", "weight")
# Rows that are forecasts have these further columns, whose names no file can have.
ORIGIN = "\0origin"  # the latest time whose targets are known when the row is predicted
LAST_VALUE = "\0last value"  # that is known of the series. The row's target is the change from it.
SERIES = "\0series"


@dataclass(frozen=True)
class Dataset:
    """A data set is a table and the roles of its columns. After `for_target`, every row has a target."""

    table: Table
    target: str
    inputs: list[str]
    group: str | None = None
    order_by: str | None = None
    other_targets: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # the file's columns that have no role
    is_test: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))  # for each row, if there is a test file
    lagging: dict[str, Any] = field(default_factory=dict)  # for series that have yet to be lagged: a `Lagging`
    weight: str | None = None  # Its values are positive.

    @property
    def targets(self) -> list[str]:
        return [self.target, *self.other_targets]

    @property
    def classes(self) -> list[str]:
        """Return the target's classes. The list is empty in a regression."""
        return self.table[self.target].categories

    @property
    def target_values(self) -> np.ndarray:
        """Return a value for each row, or rows x targets if there are several."""
        values = [self.table[target].values for target in self.targets]
        return np.column_stack(values) if self.other_targets else values[0]

    @property
    def weights(self) -> np.ndarray | None:
        return self.values_if_any(self.weight)

    def values_if_any(self, name: str | None) -> np.ndarray | None:
        return self.table[name].values if name in self.table.names and name else None

    def with_gap(self, n_times: int) -> "Dataset":
        """Return the data set with each row's origin so many distinct times earlier."""
        order = self.table[self.order_by or ""].values
        times, origins = np.unique(order), self.values_if_any(ORIGIN)
        n_known = np.searchsorted(times, order) if origins is None else np.searchsorted(times, origins, side="right")
        earlier = Column(ORIGIN, "number", np.r_[-np.inf, times][np.maximum(n_known - n_times, 0)])
        columns = [*(column for column in self.table.columns if column.name != ORIGIN), earlier]
        return replace(self, table=replace(self.table, columns=columns))

    def with_warnings(self, warnings: Iterable[DataWarning]) -> "Dataset":
        return replace(self, table=self.table.with_warnings(warnings))

    def take(self, is_kept: np.ndarray) -> "Dataset":
        if is_kept.all():
            return self
        is_test = self.is_test[is_kept] if self.is_test.size else self.is_test
        return replace(self, table=self.table.take(np.flatnonzero(is_kept)), is_test=is_test)

    def complete_in(self, names: list[str]) -> "Dataset":
        """Return the data set with only the rows that have a value in each of these columns."""
        return self.take(np.asarray(~np.isnan([self.table[name].values for name in names]).any(axis=0)))

    def for_target(self, position: int) -> "Dataset":
        """Return the data set with only the target at `position`, and only the rows that have a value of it."""
        target = self.targets[position]
        return replace(self, target=target, other_targets=[]).complete_in([target])

    def without_test_file(self) -> "Dataset":
        return self.take(~self.is_test) if self.is_test.size else self

    def save(self, path: str | Path) -> None:
        header = {
            "columns": [{key: value for key, value in vars(c).items() if key != "values"} for c in self.table.columns],
            "warnings": [warning.to_json() for warning in self.table.warnings],
            "roles": {role: getattr(self, role) for role in _ROLES},
        }
        values = np.array([column.values for column in self.table.columns])
        arrays = {"columns": values, "row_numbers": self.table.row_numbers, "is_test": self.is_test}
        write_archive(path, "table", header, arrays)

    @classmethod
    def load(cls, path: str | Path) -> "Dataset":
        header, arrays = read_archive(path, "table")
        columns = [Column(values=v, **c) for c, v in zip(header["columns"], arrays["columns"], strict=True)]
        warnings = tuple(DataWarning.from_json(stored) for stored in header["warnings"])
        table = Table(columns, arrays["row_numbers"], warnings)
        return cls(table, **header["roles"], is_test=arrays["is_test"])
