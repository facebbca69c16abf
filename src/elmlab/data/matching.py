"""Read a further file in the manner of a training file: new rows to predict, or a test set."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.data.encoding import ColumnEncoding
from elmlab.io.reading import open_table
from elmlab.tables.inference.across_columns import Conventions
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawTable
from elmlab.tables.table import Column, Table
from elmlab.tables.untyped import UntypedTable


@dataclass(frozen=True)
class Template:
    """What is known of the training file."""

    kinds: Mapping[str, str | None]  # of the columns to read; None is inferred
    orders: Sequence[list[str]]  # the columns that a file without a header may have; the first is the training file's
    conventions: Conventions
    optional: Collection[str] = ()

    def open(self, source: Path | RawTable, options: ReadOptions, every_row: bool) -> UntypedTable:
        file = (
            open_table(source, options, list(self.kinds), every_row)
            if isinstance(source, Path)
            else UntypedTable(source, options)
        )
        if not file.has_names:
            file.names = self._names_by_position(len(file.names))
        return file

    def table(self, file: UntypedTable) -> Table:
        """Columns are matched by name, and get the training file's spelling of it."""
        found: dict[str, str] = {}
        for name in self.kinds:
            if name in self.optional and name not in file.names:
                continue
            if found.setdefault(column := file.find(name, by_position=False), name) != name:
                raise InputError(f"its column {column!r} cannot be both {found[column]!r} and {name!r}.")
        renamed = copy(file)
        renamed.names = [found.get(name, "" if name in self.kinds else name) for name in file.names]
        return renamed.table(self.kinds, presumed=self.conventions)

    def read(self, path: Path, options: ReadOptions) -> Table:
        with naming(path):
            return self.table(self.open(path, options, every_row=False))

    def _names_by_position(self, n_columns: int) -> list[str]:
        for names in self.orders:
            if len(names) == n_columns:
                return names
        raise InputError(f"it has no header and {n_columns} columns, but the training file had {len(self.orders[0])}.")


def stacked(first: Table, second: Table) -> Table:
    """The first's columns, for the rows of both. Where the second lacks a column, its rows have gaps."""
    gaps = np.full(len(second), np.nan)
    columns = [
        _joined(column, second[column.name] if column.name in second.names else Column(column.name, column.kind, gaps))
        for column in first.columns
    ]
    return Table(columns, np.r_[first.row_numbers, second.row_numbers], first.warnings)


def _joined(first: Column, second: Column) -> Column:
    categories, values = list(first.categories), second.values
    if first.kind == "text":
        places = ColumnEncoding(first.name, "text", categories=first.categories).places(second.categories)
        for code in np.flatnonzero(np.less(places, 0)):
            places[code] = len(categories)
            categories.append(second.categories[code])
        values = np.array([*places, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
    return replace(first, values=np.r_[first.values, values], categories=categories)
