"""Parquet, whose columns have declared types."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elmlab.common.errors import InputError
from elmlab.io import limits
from elmlab.tables.cells.dates import SECONDS_A_DAY
from elmlab.tables.raw import RawColumn, RawTable, arrow_series

_UNNAMED_INDEX = "__index_level_"  # as pandas calls it
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def read_parquet(content: bytes) -> RawTable:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        limits.check_size(sum(group.total_byte_size for group in groups), unpacked=True)
        # As dictionaries, so that repeated long text does not multiply.
        text = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text)
        table = file.read(use_threads=False)
        columns = _columns(table, file.schema_arrow.pandas_metadata or {})
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"it is a damaged Parquet file ({error}).") from error
    return RawTable(columns, "Parquet")


def _columns(table: pa.Table, from_pandas: dict[str, Any]) -> list[RawColumn]:
    """pandas notes its own types beside Arrow's, and stores an index that is a range as a note alone."""
    notes = {note["field_name"]: note for note in from_pandas.get("columns", [])}
    lines, columns = pd.RangeIndex(1, table.num_rows + 1), []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        note, is_unnamed = notes.get(name, {}), name.startswith(_UNNAMED_INDEX)
        if note.get("numpy_type", "").startswith("period["):
            cells = _period_starts(cells, note["numpy_type"])
        if not (is_unnamed and pa.types.is_integer(cells.type)):  # mere row numbers
            column = _column("index" if is_unnamed else name, cells, note.get("pandas_type") == "categorical", lines)
            columns.append(replace(column, stored=cells))
    for index in from_pandas.get("index_columns", []):
        if isinstance(index, dict) and index["name"]:
            numbers = index["start"] + index["step"] * np.arange(table.num_rows)
            columns.append(_column(str(index["name"]), pa.chunked_array([numbers]), False, lines))
    return columns


def _period_starts(cells: pa.ChunkedArray, period_type: str) -> pa.ChunkedArray:
    ordinals = pc.fill_null(cells.cast(pa.int64()), pd.NaT.value).to_numpy()
    periods = pd.PeriodIndex.from_ordinals(ordinals, freq=pd.PeriodDtype(period_type).freq)
    return pa.chunked_array([pa.array(periods.to_timestamp())])


def _floats(cells: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.cast(cells, pa.float64(), safe=False))


def _days(cells: pa.ChunkedArray) -> np.ndarray:
    """From the stored whole numbers, since Python's dates end in the year 9999."""
    ticks = _floats(pc.cast(cells, pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    if pa.types.is_date32(cells.type):
        return ticks
    return ticks / _TICKS_A_SECOND[getattr(cells.type, "unit", "ms")] / SECONDS_A_DAY


def _column(name: str, cells: pa.ChunkedArray, is_categorical: bool, lines: pd.Index) -> RawColumn:
    types, stored = pa.types, cells.type
    if types.is_nested(stored) or isinstance(stored, pa.BaseExtensionType):
        return RawColumn(name, pd.Series("", lines), fault="holds lists or records, not single values")
    if types.is_dictionary(stored):
        return RawColumn(name, cells.to_pandas().set_axis(lines), "text")
    if types.is_temporal(stored):
        kind = "duration" if types.is_duration(stored) else "time" if types.is_time(stored) else "date"
        return RawColumn(name, arrow_series(pc.cast(cells, pa.string()), lines), kind, _days(cells))
    if types.is_null(stored):
        cells = pc.cast(cells, pa.float64())
    if is_categorical or not any(test(cells.type) for test in (types.is_integer, types.is_floating, types.is_decimal)):
        return RawColumn(name, arrow_series(cells, lines), "text")
    return RawColumn(name, arrow_series(cells, lines), "number", _floats(cells))
