"""Read Parquet files, whose columns have declared types."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from elmlab.common.errors import InputError
from elmlab.io import limits
from elmlab.tables.arrow import arrow_column
from elmlab.tables.raw import RawColumn, RawTable

_UNNAMED_INDEX = "__index_level_"  # as pandas calls it


def _period_starts(cells: pa.ChunkedArray, period_type: str) -> pa.ChunkedArray:
    ordinals = pc.fill_null(cells.cast(pa.int64()), pd.NaT.value).to_numpy()
    periods = pd.PeriodIndex.from_ordinals(ordinals, freq=pd.PeriodDtype(period_type).freq)
    return pa.chunked_array([pa.array(periods.to_timestamp())])


def _columns(table: pa.Table, pandas_metadata: dict[str, Any]) -> list[RawColumn]:
    """Return the columns, using pandas' notes: they give its own types, and are all that is stored of a range index."""
    notes = {note["field_name"]: note for note in pandas_metadata.get("columns", [])}
    lines = pd.RangeIndex(1, table.num_rows + 1)

    columns = []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        note = notes.get(name, {})
        if note.get("numpy_type", "").startswith("period["):
            cells = _period_starts(cells, note["numpy_type"])
        if name.startswith(_UNNAMED_INDEX):
            if pa.types.is_integer(cells.type):  # mere row numbers
                continue
            name = "index"
        column = arrow_column(name, cells, lines, is_categorical=note.get("pandas_type") == "categorical")
        columns.append(replace(column, stored=cells))

    for index in pandas_metadata.get("index_columns", []):
        is_named_range = isinstance(index, dict) and index["name"]
        if is_named_range:
            numbers = index["start"] + index["step"] * np.arange(table.num_rows)
            columns.append(arrow_column(str(index["name"]), pa.chunked_array([numbers]), lines))
    return columns


def read_parquet(content: bytes) -> RawTable:
    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        row_groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        limits.check_size(sum(group.total_byte_size for group in row_groups), unpacked=True)

        text_columns = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
        file = pq.ParquetFile(
            pa.BufferReader(content),
            read_dictionary=text_columns,  # so that repeated long text does not multiply
            coerce_int96_timestamp_unit="us",  # Spark's dates would overflow as nanoseconds.
        )
        table = file.read(use_threads=False)
        columns = _columns(table, file.schema_arrow.pandas_metadata or {})
    except (pa.ArrowException, OSError, KeyError, UnicodeDecodeError, json.JSONDecodeError) as error:
        raise InputError(f"it is a damaged Parquet file ({error}).") from error
    return RawTable(columns, "Parquet")
