"""Convert Arrow's columns, whose types declare their kinds. Parquet files and all DataFrames come this way."""

import uuid
from dataclasses import replace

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
    ticks = _floats(pc.cast(cells, pa.int32() if cells.type.bit_width == 32 else pa.int64()))
    if pa.types.is_date32(cells.type):
        return ticks * SECONDS_A_DAY
    return ticks / _TICKS_A_SECOND[getattr(cells.type, "unit", "ms")]


def _temporal_column(name: str, cells: pa.ChunkedArray, lines: pd.Index) -> RawColumn:
    seconds, kind = _seconds(cells), "time" if pa.types.is_time(cells.type) else "date"
    if pa.types.is_duration(cells.type):
        # pandas holds times of day as durations. The kind decides whether a later "8:30" is hours or minutes.
        present = seconds[~np.isnan(seconds)]
        kind = "time" if ((present % 60 == 0) & (present >= 0) & (present <= SECONDS_A_DAY)).all() else "duration"
    spelled, zone = arrow_series(pc.cast(cells, pa.string()), lines), getattr(cells.type, "tz", None) or ""
    return RawColumn(name, spelled, kind, seconds / SECONDS_A_DAY, zone)


def without_extension_type(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return UUIDs as text, and any other extension type as what it is stored in."""
    if not isinstance(cells.type, pa.BaseExtensionType):
        return cells
    stored = pa.chunked_array([chunk.storage for chunk in cells.chunks], cells.type.storage_type)
    if cells.type.extension_name != "arrow.uuid":
        return stored
    return pa.chunked_array([[cell and str(uuid.UUID(bytes=cell)) for cell in stored.to_pylist()]], pa.string())


def arrow_column(name: str, cells: pa.ChunkedArray, lines: pd.Index, is_categorical: bool = False) -> RawColumn:
    """Return the column with the kind that its type declares. Strings, flags and dictionaries are text."""
    cells = without_extension_type(cells)
    types, stored = pa.types, cells.type
    if types.is_nested(stored):
        return RawColumn(name, pd.Series("", lines), fault=NOT_SINGLE_VALUES)
    if types.is_dictionary(stored):
        return RawColumn(name, cells.to_pandas().set_axis(lines), "text")
    if types.is_temporal(stored):
        return _temporal_column(name, cells, lines)
    if types.is_null(stored):
        cells = pc.cast(cells, pa.float64())
    text = RawColumn(name, arrow_series(cells, lines), "text")
    is_number = any(test(cells.type) for test in (types.is_integer, types.is_floating, types.is_decimal))
    return replace(text, kind="number", values=_floats(cells)) if is_number and not is_categorical else text
