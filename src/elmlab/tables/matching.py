"""Type new rows as the training rows were typed: rows to predict, or a test file."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from elmlab.common.errors import InputError
from elmlab.common.in_python import errors_in_python
from elmlab.common.mappings import from_keys
from elmlab.tables.clocks import clock_days, in_zone, is_fixed
from elmlab.tables.frames import as_data_frame, raw_table
from elmlab.tables.inference.across_columns import Conventions
from elmlab.tables.options import ReadOptions
from elmlab.tables.plain_cells import MOST_ROWS, plain_columns
from elmlab.tables.schema import ColumnSchema
from elmlab.tables.table import Column, Table
from elmlab.tables.untyped import UntypedTable


@dataclass(frozen=True)
class TableSchema:
    """A table's schema records the columns that a model needs, and how its training table was laid out and read."""

    columns: Sequence[ColumnSchema]  # that it needs
    layouts: Sequence[list[str]]  # the columns that a table without a header may have, the training table's first
    reading: Mapping[str, Any] = field(default_factory=dict)  # its decimal mark, order of dates and marks for missing
    has_names: bool = True  # The columns of an array have none, and are matched by position.
    optional: Collection[str] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def with_training_marks(self, options: ReadOptions) -> ReadOptions:
        """Return the options with the training table's marks for missing values added."""
        return replace(
            options,
            missing=[*self.reading.get("missing", []), *options.missing],
            missing_as_spelled=self.reading.get("missing_as_spelled", []),
            not_missing=[*self.reading.get("not_missing", []), *options.not_missing],
        )

    def named(self, untyped: UntypedTable) -> UntypedTable:
        """Name the columns by their positions, if either table has no names."""
        if untyped.has_names and self.has_names:
            return untyped
        named, n_columns, n_trained = copy(untyped), len(untyped.names), len(self.layouts[0])
        named.names = next((names for names in self.layouts if len(names) == n_columns), [])
        if named.names:
            return named
        if not untyped.has_names:
            raise InputError(f"it has no header and {n_columns} columns, but the training file had {n_trained}.")
        raise InputError(
            f"it has {n_columns} columns, but the model was fitted to an array of {n_trained}, which has no names "
            "to match."
        )

    def table(self, untyped: UntypedTable, falls_back_to_text: bool = False) -> Table:
        """Return the needed columns, with the training table's names, kinds and time zones."""
        untyped, found = copy(self.named(untyped)), dict[str, str]()
        columns = {c.name: c for c in self.columns if c.name not in self.optional or c.name in untyped.names}
        for name in columns:
            if found.setdefault(column := untyped.find(name, by_position=False), name) != name:
                raise InputError(f"its column {column!r} cannot be both {found[column]!r} and {name!r}.")
        untyped.names = [found.get(name, "" if name in columns else name) for name in untyped.names]
        table = untyped.table(
            {name: column.kind or None for name, column in columns.items()},
            presumed=from_keys(Conventions, self.reading),
            trained=columns,
            falls_back_to_text=falls_back_to_text,
        )
        on_clocks = [_on_training_clock(column, columns[column.name].zone, table.warnings) for column in table.columns]
        return replace(table, columns=on_clocks)

    def table_of_frame(self, frame: pd.DataFrame) -> Table:
        """Return the needed columns of a DataFrame, which may have some of them in its index."""
        if in_index := [name for name in frame.index.names if name in self.names and name not in frame]:
            frame = frame.reset_index(in_index)
        has_own_marks = any(self.reading.get(key) for key in ("missing", "missing_as_spelled", "not_missing"))
        may_be_plain = self.has_names and not has_own_marks and 0 < len(frame) <= MOST_ROWS
        if not (may_be_plain and (plain := plain_columns(frame, self.columns))):
            return self._table_by_inference(frame)
        inferred = Table([], np.zeros(0))
        if others := [name for name, column in plain.items() if not column]:
            rest = replace(self, columns=[column for column in self.columns if column.name in others])
            inferred = rest._table_by_inference(frame[others])
        zones, warnings = {column.name: column.zone for column in self.columns}, inferred.warnings
        columns = [_on_training_clock(c, zones[name], warnings) if c else inferred[name] for name, c in plain.items()]
        return Table(columns, np.arange(1, len(frame) + 1), warnings)

    def _table_by_inference(self, frame: pd.DataFrame) -> Table:
        with errors_in_python():
            untyped = UntypedTable(raw_table(frame), self.with_training_marks(ReadOptions()))
            return self.table(untyped, falls_back_to_text=True)

    def as_frame(self, X: Any) -> pd.DataFrame:
        """Convert X to a DataFrame. Its labels 0, 1, 2, ... count as names, so that reordered columns still match."""
        frame = as_data_frame(X)
        if not isinstance(X, pd.DataFrame) or 0 not in X or set(frame.columns) != set(range(frame.shape[1])):
            return frame
        if not self.has_names:
            return frame.sort_index(axis=1)
        return frame.rename(columns=str) if set(self.names) <= set(map(str, frame.columns)) else frame


def _on_training_clock(column: Column, zone: str | None, warnings: list[str]) -> Column:
    if column.kind != "date" or zone is None or zone == column.zone or np.isnan(column.values).all():
        return column
    converted, own_clock = in_zone(column, zone), clock_days(column)
    if zone and not column.zone:
        warnings.append(f"Column {column.name!r} has no time zone, and is read on the training rows' clock, {zone}.")
    elif column.zone and not zone and (own_clock % 1 > 0).any():
        warnings.append(
            f"The training rows of {column.name!r} had no time zone, so it is read on its own clock, {column.zone}."
        )
    elif is_fixed(zone) and np.isclose(24 * np.abs(clock_days(converted) - own_clock), 1).any():
        warnings.append(
            f"Column {column.name!r} is converted to the training rows' clock, {zone}, which moves it by an hour. "
            "If that is summer time, fit the model to times with a named zone, or with none."
        )
    return converted
