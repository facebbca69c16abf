"""Convert Arrow's columns, whose types declare their kinds. Parquet files and all DataFrames come this way."""

import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmlab.tables.cells.dates import SECONDS_A_DAY
from elmlab.tables.raw import RawColumn, arrow_series

NOT_SINGLE_VALUES = "holds lists or records, not single values"
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def _floats(cells: pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.cast(cells, pa.float64(), safe=False))


def _seconds(cells: pa.ChunkedArray) -> np.ndarray:
    """Return seconds, computed from the stored whole numbers, since Python's dates end in the year 9999."""
    integer_type = pa.int32() if cells.type.bit_width == 32 else pa.int64()
    ticks = _floats(pc.cast(cells, integer_type))
    if pa.types.is_date32(cells.type):
        return ticks * SECONDS_A_DAY
    unit = getattr(cells.type, "unit", "ms")  # date64 names none.
    return ticks / _TICKS_A_SECOND[unit]


def _temporal_kind(arrow_type: pa.DataType, seconds: np.ndarray) -> str:
    if pa.types.is_time(arrow_type):
        return "time"
    if not pa.types.is_duration(arrow_type):
        return "date"
    # pandas holds times of day as durations. The kind decides whether a later "8:30" is hours or minutes.
    present = seconds[~np.isnan(seconds)]
    is_minute_of_a_day = (present % 60 == 0) & (present >= 0) & (present <= SECONDS_A_DAY)
    return "time" if is_minute_of_a_day.all() else "duration"


def _temporal_column(name: str, cells: pa.ChunkedArray, lines: pd.Index) -> RawColumn:
    seconds = _seconds(cells)
    return RawColumn(
        name,
        arrow_series(pc.cast(cells, pa.string()), lines),
        kind=_temporal_kind(cells.type, seconds),
        values=seconds / SECONDS_A_DAY,
        zone=getattr(cells.type, "tz", None) or "",
    )


def without_extension_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return UUIDs as text, and any other extension type as what it is stored in."""
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    stored = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    if cells.type.extension_name != "arrow.uuid":
        return stored
    texts = [None if cell is None else str(uuid.UUID(bytes=cell)) for cell in stored.to_pylist()]
    return pa.chunked_array([texts], pa.string())


def _is_number(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type))


def arrow_column(name: str, cells: pa.ChunkedArray, lines: pd.Index, is_categorical: bool = False) -> RawColumn:
    """Return the column with the kind that its type declares. Strings, flags and dictionaries are text."""
    cells = without_extension_type(cells)
    if pa.types.is_nested(cells.type):
        return RawColumn(name, pd.Series("", lines), fault=NOT_SINGLE_VALUES)
    if pa.types.is_dictionary(cells.type):
        return RawColumn(name, cells.to_pandas().set_axis(lines), "text")
    if pa.types.is_temporal(cells.type):
        return _temporal_column(name, cells, lines)

    if pa.types.is_null(cells.type):
        cells = pc.cast(cells, pa.float64())
    if _is_number(cells.type) and not is_categorical:
        return RawColumn(name, arrow_series(cells, lines), "number", values=_floats(cells))
    return RawColumn(name, arrow_series(cells, lines), "text")
