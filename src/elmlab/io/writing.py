"""Write columns as CSV, xlsx or Parquet. A user's text stays text in each: it never becomes a formula or a number."""

import csv
import datetime
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any, TextIO, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from elmlab.common.csv_files import guard
from elmlab.common.errors import InputError
from elmlab.common.files import atomic
from elmlab.tables.arrow import without_extension_type
from elmlab.tables.cells.text import Days, RawValue
from elmlab.tables.raw import RawColumn
from elmlab.tables.table import spelled_value

# An array has its type. A list has the cells of a user's file, and is typed only where that loses nothing.
Cells: TypeAlias = np.ndarray | pa.ChunkedArray | list[RawValue]
Columns = Mapping[str, Cells]

_SHEET_ROWS, _CELL_CHARACTERS, _SHEET_DIGITS = 1_048_576, 32_767, 15  # Excel's limits
_FIRST_SHEET_DAY = datetime.datetime(1900, 1, 1)
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.0+)?)?")


def cells_to_pass_on(column: RawColumn) -> Cells:
    """Return a column of a user's file for the output, unchanged: 007 stays 007, and a long id keeps its digits."""
    if column.fault:
        raise InputError(f"its column {column.name!r} {column.fault}, so it cannot be kept.")
    if column.stored is not None:
        is_dictionary = pa.types.is_dictionary(column.stored.type)
        return column.stored.cast(column.stored.type.value_type) if is_dictionary else column.stored
    cells = [_passed_on(cell) for cell in column.cells.astype(object).where(column.cells.notna(), "")]
    return np.array(list(map(_spelled, cells)), dtype=object) if column.kind == "text" else cells


def _passed_on(cell: Any) -> RawValue:
    if isinstance(cell, Days):
        return spelled_value("duration", cell)
    return cell if isinstance(cell, float) else str(cell)


def _spelled(cell: Any) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _exact_number(cell: RawValue) -> float:
    """Return the cell's number. Refuse 007 and 1.10, which may be codes, and more digits than a spreadsheet keeps."""
    if isinstance(cell, float):
        return cell
    if not _PLAIN_NUMBER.fullmatch(cell) or cell.removesuffix(".0") != _spelled(float(cell)):
        raise ValueError(cell)
    if cell.lstrip("-").isdecimal() and len(cell.lstrip("-")) > _SHEET_DIGITS:
        raise ValueError(cell)
    return float(cell)


def _exact_date(cell: RawValue) -> datetime.datetime:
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
    spelled = cells.cast(pa.string()).fill_null("").to_pylist()
    if pa.types.is_floating(cells.type):
        return [cell and float(cell) for cell in spelled]
    return np.array(spelled, dtype=object) if cells.type in (pa.string(), pa.large_string()) else spelled


def _typed(cells: Cells) -> pa.Array:
    """Return an Arrow array. A user's cells become numbers or dates if all of them are such, and otherwise text."""
    if isinstance(cells, pa.ChunkedArray):
        return cells
    if isinstance(cells, np.ndarray):
        return pa.array([cell or None for cell in cells], pa.string()) if cells.dtype == object else pa.array(cells)
    readers: list[Callable[[RawValue], Any]] = [_exact_number, _exact_date]
    for read in readers:
        try:
            values = [None if cell == "" else read(cell) for cell in cells]
        except ValueError:
            continue
        present = [value for value in values if value is not None]
        are_whole = read is _exact_number and all(v.is_integer() and abs(v) < 10**_SHEET_DIGITS for v in present)
        return pa.array(values).cast(pa.int64()) if are_whole else pa.array(values)
    return pa.array([_spelled(cell) or None for cell in cells], pa.string())


def _with_kept(kept: Columns, blocks: Iterable[Columns]) -> Iterator[Columns]:
    """Yield each block of rows, after the same rows of the kept columns."""
    start = 0
    for block in blocks:
        rows = slice(start, start := start + len(next(iter(block.values()))))
        yield {name: cells[rows] for name, cells in kept.items()} | dict(block)


def write_csv_to(stream: TextIO, kept: Columns, blocks: Iterable[Columns]) -> None:
    def spelled(cells: Cells) -> list[Any]:
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            return cells.tolist()
        return [guard(_spelled(cell)) for cell in cells]

    writer = csv.writer(stream, lineterminator="\n")
    for number, columns in enumerate(_with_kept(kept, blocks)):
        if not number:
            writer.writerow(map(guard, columns))
        writer.writerows(zip(*(spelled(_without_arrow_types(cells)) for cells in columns.values()), strict=True))
        stream.flush()


def _write_csv(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv_to(stream, kept, blocks)


def _arrow_tables(kept: Columns, blocks: Iterable[Columns]) -> Iterator[pa.Table]:
    """Yield the blocks as Arrow's tables. A kept column is typed as a whole, so that all blocks agree on its type."""
    typed = {name: _typed(cells) for name, cells in kept.items()}
    yield from map(pa.table, _with_kept(typed, ({name: _typed(own) for name, own in b.items()} for b in blocks)))


def _write_parquet(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    first = next(tables := _arrow_tables(kept, blocks))
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _write_workbook(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    """Write each cell with the method for its type, since the general one takes some text for a formula or a link."""
    from xlsxwriter import Workbook

    table = pa.concat_tables(_arrow_tables({name: _without_arrow_types(own) for name, own in kept.items()}, blocks))
    # In memory, since a workbook that meets a full disk complains again when it is collected.
    with Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("predictions")
        day, moment = (book.add_format({"num_format": form}) for form in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"))
        for place, (name, values) in enumerate(table.to_pydict().items()):
            for row, value in enumerate([name, *values]):
                match value:
                    case str() if len(value) > _CELL_CHARACTERS:
                        raise InputError(f"Row {row} of {name!r} is too long for a cell; write CSV or Parquet.")
                    case str():
                        sheet.write_string(row, place, value)
                    case datetime.datetime():
                        form = day if value.time() == datetime.time() else moment
                        if timedelta(0) <= (part := value - _FIRST_SHEET_DAY) < timedelta(1):
                            sheet.write_number(row, place, 1 + part / timedelta(1), form)  # Or it passes for a time.
                        else:
                            sheet.write_datetime(row, place, value, form)
                    case int() | float() if math.isfinite(value):
                        sheet.write_number(row, place, value)
        sheet.freeze_panes(1, 0)
        sheet.autofit()
    path.write_bytes(content.getbuffer())


_WRITERS = {".csv": _write_csv, ".xlsx": _write_workbook, ".parquet": _write_parquet}


def check_format(path: Path, n_rows: int = 0) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"The name {path} must end in one of {', '.join(_WRITERS)}, which says what to write.")
    if path.suffix.lower() == ".xlsx" and n_rows >= _SHEET_ROWS:
        raise InputError(f"A sheet holds {_SHEET_ROWS - 1:,} rows, not {n_rows:,}; write CSV or Parquet.")


def write_columns(path: Path, kept: Columns, blocks: Iterable[Columns]) -> None:
    """Write columns that come in blocks of rows, after the kept ones. The file gets its name once it is whole."""
    with atomic(path) as temporary:
        _WRITERS[path.suffix.lower()](temporary, kept, blocks)
