"""Read a sheet of an Excel workbook."""

import datetime
import io
import re
import zipfile
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from elmlab.common.errors import InputError, nearest
from elmlab.common.messages import DataWarning, Option, WarningKind
from elmlab.io import limits
from elmlab.io.layout.grid import Grid
from elmlab.tables.cells.text import DAY, Days, RawValue, raw_value

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')
_DAY_ZERO = datetime.datetime(1899, 12, 31)
_LAST_DURATION = datetime.date(1900, 2, 28)  # A cell shown as h:mm that passes 24 hours arrives as a date this early.


def _column(values: tuple[Any, ...]) -> list[RawValue]:
    cells = list(map(raw_value, values))
    dates = {row: value for row, value in enumerate(values) if isinstance(value, datetime.date)}
    if all(_DAY_ZERO.toordinal() <= date.toordinal() <= _LAST_DURATION.toordinal() for date in dates.values()):
        for row, date in dates.items():
            cells[row] = Days((datetime.datetime.fromisoformat(date.isoformat()) - _DAY_ZERO) / DAY)
    return cells


def _fill_merged_ranges(
    rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> list[DataWarning]:
    """Copy a merged range's value, which only its first cell holds, to each of its data rows, and return warnings."""
    wide = []
    for (top, left), (bottom, right) in ranges:
        if top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                if any(isinstance(value, int | float) for value in row):  # A header stays one row.
                    row[left] = rows[top][left]
            if right > left and isinstance(rows[top][left], int | float):
                wide.append(top + 1)
    if not wide:
        return []
    message = f"Line {min(wide)} has a number merged across columns; it counts for the first only."
    return [DataWarning(WarningKind.LAYOUT, message)]


def _check_zipped_workbook(content: bytes) -> None:
    """Refuse a workbook that is too large. A sheet is read as a rectangle, so a stray cell could take all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.check_size(sum(entry.file_size for entry in archive.infolist()), unpacked=True)
        for name in archive.namelist():
            n_rows = n_columns = 0
            with archive.open(name) as stream:
                while "worksheets/" in name and (block := stream.read(1 << 22) + stream.readline(1 << 8)):
                    cells = _FILLED_CELL.findall(block)
                    for letters in {letters for letters, _ in cells}:
                        n_columns = max(n_columns, sum(26**i * (c - 64) for i, c in enumerate(letters[::-1])))
                    n_rows = max([n_rows, *(int(row) for _, row in cells)])
            limits.check_shape(n_rows, n_columns)


def read_workbook(content: bytes, wanted: str | int | None) -> Grid:
    try:
        if content.startswith(b"PK"):
            _check_zipped_workbook(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = workbook.get_sheet_by_name(
            _find_sheet(workbook, wanted) if wanted is not None else _only_sheet(workbook)
        )
        rows = sheet.to_python(skip_empty_area=False)
        warnings = _fill_merged_ranges(rows, sheet.merged_cell_ranges or [])
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # On some damage the reader panics, which is no Exception.
        raise InputError(f"it is damaged, protected by a password, or no workbook ({error}).") from error
    lines = pd.RangeIndex(1, len(rows) + 1)
    columns = [pd.Series(_column(values), lines, dtype=object) for values in zip(*rows, strict=True)]
    if sheet.name not in _visible_sheets(workbook):
        warnings.append(DataWarning(WarningKind.LAYOUT, f"The sheet that was read, {sheet.name!r}, is hidden."))
    n_fields = np.full(len(rows), len(columns))
    return Grid(columns, n_fields, f"workbook, sheet {sheet.name!r}", warnings=tuple(warnings))


def _visible_sheets(workbook: Any) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


def _find_sheet(workbook: Any, wanted: str | int) -> str:
    names = workbook.sheet_names
    by_name = {name.strip().casefold(): name for name in names}
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if name := (by_position | by_name).get(str(wanted).strip().casefold()):
        return name
    raise InputError(f"it has no sheet {wanted!r}; {nearest(wanted, names)}")


def _only_sheet(workbook: Any) -> str:
    names, visible = workbook.sheet_names, _visible_sheets(workbook)
    sheets = [workbook.get_sheet_by_name(name) for name in names] if len(names) > 1 else []
    tables = [sheet.name for sheet in sheets if sheet.height > 1 and sheet.width > 1]
    tables = [name for name in tables if name in visible] or tables
    if len(tables) > 1:
        raise InputError(
            f"several sheets hold a table ({', '.join(map(repr, tables))}); choose one with ", Option("sheet"), "."
        )
    return (tables or visible or names)[0]
