"""A data set is a typed table and the roles of its columns."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from elmlab.common.archive import read_archive, write_archive
from elmlab.tables.table import Column, Table

_ROLES = ("target", "inputs", "group", "order_by", "other_targets", "dropped")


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
