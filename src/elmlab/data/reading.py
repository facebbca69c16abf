"""Read any supported file into a typed table: format, then layout, then the columns' types."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.data.columns import ColumnTyper
from elmlab.data.formats import read_grid
from elmlab.data.grid import ReadOptions
from elmlab.data.layout import find_layout, name_key
from elmlab.data.table import Table


class TableFile:
    """A file whose columns have been found but not yet typed, so that those which are left out cannot fail."""

    def __init__(self, path: Path, options: ReadOptions, wanted: Collection[object], every_row: bool = False) -> None:
        self._options, self._grid = options, read_grid(path, options)
        self._layout = find_layout(self._grid, options.header_line, list(map(str, wanted)), every_row)
        self._grid.rows = []
        self.names, self.has_names = list(self._layout.names), self._layout.has_names
        self.description = f"{self._grid.description}; header: {self._layout.header}"
        self.conventions: dict[str, str] = {}

    def find(self, column: object, by_position: bool = True) -> str:
        """A column's name, from its name in any case or its position from 1. A name comes first."""
        if name := {name_key(name): name for name in self.names}.get(name_key(column)):
            return name
        if by_position and str(column).isdecimal():
            if not 1 <= int(str(column)) <= len(self.names):
                raise InputError(f"there is no column {column}: positions run from 1 to {len(self.names)}.")
            return self.names[int(str(column)) - 1]
        if not self.has_names:
            raise InputError(
                f"no header was found, so there is no column {column!r}; use a position, or --header-line."
            )
        raise InputError(
            f"there is no column {column!r} (header: {self._layout.header}); {nearest(column, self.names)}"
        )

    def table(self, kinds: Mapping[str, str | None], presumed: dict[str, str] | None = None) -> Table:
        """The columns named in `kinds`, in the file's order. A kind of None is inferred."""
        text = self._grid.text_columns | {self.find(column) for column in self._options.categorical}
        warnings = [w for w in self._grid.warnings if not any(f"column {name!r} is" in w for name in text)]
        typer = ColumnTyper(self._layout.lines, self._options, warnings)
        wanted = [
            (name, cells, kinds[name] or ("text" if name in text else None))
            for name, cells in zip(self.names, self._layout.columns, strict=True)
            if name in kinds
        ]
        presumed, delimiter = dict(presumed or {}), self._grid.delimiter or ""
        if presumed.get("delimiter") != delimiter:  # Another kind of file may well have another decimal mark.
            presumed.pop("decimal", None)
        columns = typer.type_all(wanted, presumed, delimiter)
        self.conventions = typer.conventions | {"delimiter": delimiter}
        return Table(columns, np.arange(1, len(self._layout.lines) + 1), warnings)
