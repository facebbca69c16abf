"""Write columns as CSV, xlsx or Parquet. A user's text stays text in each: it never becomes a formula or a number.

The output has the `kept` columns of the user's file, and then new ones, which come in `blocks` of rows.
"""

import csv
import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elmlab.common.csv_files import guard
from elmlab.common.errors import InputError
from elmlab.common.files import atomic
from elmlab.tables.arrow import without_extension_type
from elmlab.tables.cells.text import DAY, Days, RawValue
from elmlab.tables.raw import RawColumn
from elmlab.tables.table import format_value

# An array has its type. A list has the cells of a user's file, and is typed only where that loses nothing.
Cells: TypeAlias = np.ndarray | pa.ChunkedArray | list[RawValue]
Columns = Mapping[str, Cells]

# Excel's limits
_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_SHEET_DIGITS = 15
_FIRST_SHEET_DAY = datetime.datetime(1900, 1, 1)

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.0+)?)?")


def _format_cell(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _passed_on(cell: Any) -> RawValue:
    if isinstance(cell, Days):
        return format_value("duration", cell)
    return cell if isinstance(cell, float) else str(cell)


def cells_to_pass_on(column: RawColumn) -> Cells:
    """Return a column of a user's file for the output, unchanged: 007 stays 007, and a long id keeps its digits."""
    if column.fault:
        raise InputError(f"its column {column.name!r} {column.fault}, so it cannot be kept.")
    if column.stored is not None:
        if pa.types.is_dictionary(column.stored.type):
            return column.stored.cast(column.stored.type.value_type)
        return column.stored

    without_nulls = column.cells.astype(object).where(column.cells.notna(), "")
    cells = [_passed_on(cell) for cell in without_nulls]
    if column.kind == "text":
        return np.array([_format_cell(cell) for cell in cells], dtype=object)
    return cells


def _exact_number(cell: RawValue) -> float:
    """Return the cell's number. Refuse 007 and 1.10, which may be codes, and more digits than a spreadsheet keeps."""
    if isinstance(cell, float):
        return cell
    if not _PLAIN_NUMBER.fullmatch(cell) or cell.removesuffix(".0") != _format_cell(float(cell)):
        raise ValueError(cell)
    digits = cell.lstrip("-")
    if digits.isdecimal() and len(digits) > _SHEET_DIGITS:
        raise ValueError(cell)
    return float(cell)


def _exact_date(cell: RawValue) -> datetime.datetime:
    """Return the cell's date. Refuse any but ISO's form, and one that is too early for a sheet."""
    if not isinstance(cell, str) or not _ISO_DATE.fullmatch(cell) or int(cell[:4]) < _FIRST_SHEET_DAY.year:
        raise ValueError(cell)
    return datetime.datetime.fromisoformat(cell)


def _without_arrow_types(cells: Cells) -> Cells:
    """Convert a column from Parquet, for writing to CSV or a sheet, as if it had come from one of those."""
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    cells = without_extension_type(cells)
    if pa.types.is_duration(cells.type):
        return ["" if cell is None else str(cell) for cell in cells.to_pylist()]

    texts = cells.cast(pa.string()).fill_null("").to_pylist()
    if pa.types.is_floating(cells.type):
        return [float(text) if text else "" for text in texts]
    if cells.type in (pa.string(), pa.large_string()):
        return np.array(texts, dtype=object)
    return texts


def _typed(cells: Cells) -> pa.Array:
    """Return an Arrow array. A user's cells become numbers or dates if all of them are such, and otherwise text."""
    if isinstance(cells, pa.ChunkedArray):
        return cells
    if isinstance(cells, np.ndarray):
        if cells.dtype == object:
            return pa.array([cell or None for cell in cells], pa.string())
        return pa.array(cells)

    with suppress(ValueError):
        numbers = [None if cell == "" else _exact_number(cell) for cell in cells]
        present = [number for number in numbers if number is not None]
        if all(number.is_integer() and abs(number) < 10**_SHEET_DIGITS for number in present):
            return pa.array(numbers).cast(pa.int64())
        return pa.array(numbers)
    with suppress(ValueError):
        return pa.array([None if cell == "" else _exact_date(cell) for cell in cells])
    return pa.array([_format_cell(cell) or None for cell in cells], pa.string())


def _typed_columns(columns: Columns) -> Columns:
    return {name: _typed(cells) for name, cells in columns.items()}


def _with_kept(kept: Columns, blocks: Iterable[Columns]) -> Iterator[Columns]:
    """Yield each block of rows, after the same rows of the kept columns."""
    start = 0
    for block in blocks:
        first_column = next(iter(block.values()))
        stop = start + len(first_column)
        yield {name: cells[start:stop] for name, cells in kept.items()} | dict(block)
        start = stop


def _csv_fields(cells: Cells) -> list[Any]:
    cells = _without_arrow_types(cells)
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return cells.tolist()
    return [guard(_format_cell(cell)) for cell in cells]


def write_csv_to(stream: TextIO, kept: Columns, blocks: Iterable[Columns]) -> None:
    """Write each block as soon as it comes, so that a reader of the stream need not wait for the last."""
    writer = csv.writer(stream, lineterminator="\n")
    for index, columns in enumerate(_with_kept(kept, blocks)):
        if index == 0:
            writer.writerow([guard(name) for name in columns])
        fields_by_column = [_csv_fields(cells) for cells in columns.values()]
        writer.writerows(zip(*fields_by_column, strict=True))
        stream.flush()


def _write_csv(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv_to(stream, kept, blocks)


def _arrow_tables(kept: Columns, blocks: Iterable[Columns]) -> Iterator[pa.Table]:
    """Yield the blocks as Arrow's tables. A kept column is typed as a whole, so that all blocks agree on its type."""
    typed_blocks = (_typed_columns(block) for block in blocks)
    for columns in _with_kept(_typed_columns(kept), typed_blocks):
        yield pa.table(columns)


def _write_parquet(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    tables = _arrow_tables(kept, blocks)
    first = next(tables)
    with pq.ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _write_moment(sheet: Any, row: int, column: int, moment: datetime.datetime, cell_format: Any) -> None:
    if moment.date() == _FIRST_SHEET_DAY.date():  # XlsxWriter would take it for a time without a date.
        sheet.write_number(row, column, 1 + (moment - _FIRST_SHEET_DAY) / DAY, cell_format)
    else:
        sheet.write_datetime(row, column, moment, cell_format)


def _fill_sheet(book: Any, table: pa.Table) -> None:
    """Write each cell with the method for its type, since the general one takes some text for a formula or a link."""
    sheet = book.add_worksheet("predictions")
    day_format = book.add_format({"num_format": "yyyy-mm-dd"})
    time_format = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
    for column, (name, values) in enumerate(table.to_pydict().items()):
        for row, value in enumerate([name, *values]):
            match value:
                case str() if len(value) > _CELL_CHARACTERS:
                    raise InputError(f"Row {row} of {name!r} is too long for a cell; write CSV or Parquet.")
                case str():
                    sheet.write_string(row, column, value)
                case datetime.datetime():
                    is_midnight = value.time() == datetime.time()
                    _write_moment(sheet, row, column, value, day_format if is_midnight else time_format)
                case int() | float() if math.isfinite(value):
                    sheet.write_number(row, column, value)
    sheet.freeze_panes(1, 0)
    sheet.autofit()


def _write_workbook(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    from xlsxwriter import Workbook

    kept = {name: _without_arrow_types(cells) for name, cells in kept.items()}
    table = pa.concat_tables(_arrow_tables(kept, blocks))
    # In memory, since a workbook that meets a full disk complains again when it is collected.
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        _fill_sheet(book, table)
    path.write_bytes(content.getbuffer())


_WRITERS = {".csv": _write_csv, ".xlsx": _write_workbook, ".parquet": _write_parquet}


def check_format(path: Path, n_rows: int = 0) -> None:
    """Refuse a name that says no format, or one whose format cannot hold so many rows."""
    suffix = path.suffix.lower()
    if suffix not in _WRITERS:
        raise InputError(f"The name {path} must end in one of {', '.join(_WRITERS)}, which says what to write.")
    if suffix == ".xlsx" and n_rows >= _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS - 1:,} rows, not {n_rows:,}; write CSV or Parquet.")


def write_columns(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    """Write the format that the path's suffix names. The file gets its name once it is whole."""
    write = _WRITERS[path.suffix.lower()]
    with atomic(path) as temporary:
        write(temporary, kept, blocks)
