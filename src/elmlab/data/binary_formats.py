"""Workbooks and Parquet."""

import datetime
import decimal
import io
import re
import zipfile
from typing import Any

from elmlab.common.errors import InputError, nearest
from elmlab.data import limits
from elmlab.data.grid import Grid, RawValue

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')


def _cell(value: Any) -> RawValue:
    if isinstance(value, str | float):
        return value
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int | decimal.Decimal):
        return float(value) if abs(float(value)) < 2**53 else str(value)  # Long identifiers keep their digits.
    if isinstance(value, datetime.timedelta):
        return value / datetime.timedelta(days=1)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else value.isoformat() if hasattr(value, "isoformat") else str(value)


def _check_zipped_workbook(content: bytes) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could take all memory."""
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


def read_workbook(content: bytes, sheet: str | int | None) -> Grid:
    from python_calamine import CalamineWorkbook

    try:
        if content.startswith(b"PK"):
            _check_zipped_workbook(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = _choose_sheet(workbook, sheet)
        rows = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # On some damage the reader panics, which is no Exception.
        raise InputError(f"it is damaged, protected by a password, or no workbook ({error}).") from error
    cells = [[_cell(value) for value in row] for row in rows]
    return Grid(cells, range(1, len(rows) + 1), f"workbook, sheet {name!r}")


def _choose_sheet(workbook: Any, sheet: str | int | None) -> str:
    names = workbook.sheet_names
    if sheet is not None:
        by_name = {name.strip().casefold(): name for name in names}
        by_position = {str(position): name for position, name in enumerate(names, 1)}
        if name := (by_position | by_name).get(str(sheet).strip().casefold()):
            return name
        raise InputError(f"it has no sheet {sheet!r}; {nearest(sheet, names)}")
    sheets = [workbook.get_sheet_by_name(name) for name in names] if len(names) > 1 else []
    tables = [one.name for one in sheets if one.height > 1 and one.width > 1]
    if len(tables) > 1:
        raise InputError(f"several sheets hold a table ({', '.join(map(repr, tables))}); choose one with --sheet.")
    return (tables or names)[0]


def read_parquet(content: bytes) -> Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        limits.check_size(sum(group.total_byte_size for group in groups), unpacked=True)
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=metadata.schema.names)
        table = file.read(use_threads=False)
        names, columns = [], []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if pa.types.is_nested(column.type):
                raise InputError(f"its column {name!r} holds lists or records, not single values.")
            if not name.startswith("__index_level_"):  # pandas' row labels
                names.append(name)
                columns.append([cell for chunk in column.chunks for cell in _chunk_cells(chunk)])
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"it is a damaged Parquet file ({error}).") from error
    return Grid(list(map(list, zip(*columns, strict=True))), range(1, table.num_rows + 1), "Parquet", names)


def _chunk_cells(chunk: Any) -> list[RawValue]:
    if not hasattr(chunk, "dictionary"):
        return [_cell(value) for value in chunk.to_pylist()]
    distinct = _chunk_cells(chunk.dictionary)  # Shared, so that repeated long text does not multiply.
    return ["" if code is None else distinct[code] for code in chunk.indices.to_pylist()]
