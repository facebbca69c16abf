"""Read columns that hold nothing but plain numbers through Arrow, without a Python object for each cell."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmlab.tables.byte_counts import count_bytes
from elmlab.tables.inference.missing import MissingMarks

SAMPLE_CELLS = 300
_OTHER_MARK = {".": ",", ",": "."}


def _floats(cells: pa.Array, decimal: str) -> np.ndarray | None:
    try:
        with_points = cells if decimal == "." else pc.replace_substring(cells, decimal, ".")
        return np.asarray(pc.cast(with_points, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _floats_or_gaps(cells: pa.Array, decimal: str, marks: MissingMarks) -> tuple[pa.Array, np.ndarray | None]:
    """Return the cells, with nulls for missing values, and their floats or None.

    Looking for marks costs more than parsing, so it is done only where parsing fails, or could take one for a number.
    """
    if not marks.has_own and (values := _floats(cells, decimal)) is not None:
        return cells, values
    is_mark = pc.is_in(pc.ascii_lower(cells), pa.array(list(marks.among_values), cells.type))
    cells = pc.if_else(is_mark, pa.nulls(len(cells), cells.type), cells)  # With None, Arrow 17 garbles a slice.
    return cells, _floats(cells, decimal)


def _has(cells: pa.Array, mark: str) -> bool:
    def in_cells(part: pa.Array) -> bool:
        return bool(pc.any(pc.match_substring(part, mark)).as_py())

    def in_buffer(chunk: pa.Array) -> bool:
        """Search the chunk's bytes, which rules the mark out far quicker, but also sees cells that were sliced off."""
        return count_bytes(chunk.buffers()[2] or b"", mark.encode()) != [0]

    chunks = getattr(cells, "chunks", [cells])
    return in_cells(cells[:SAMPLE_CELLS]) or any(in_buffer(chunk) and in_cells(chunk) for chunk in chunks)


def _could_be_thousands(cells: pa.Array, mark: str) -> bool:
    pattern = rf"^[-+]?([1-9]\d{{0,2}}[{mark}]\d{{3}}|\d+)$"
    parts = cells[:SAMPLE_CELLS], cells
    return all(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py() for part in parts)


def plain_readings(column: pd.Series, marks: MissingMarks) -> dict[str, np.ndarray]:
    """Return the values under each decimal mark that explains every cell, or {} if the column needs a closer look."""
    if not (isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_string(column.dtype.pyarrow_dtype)):
        return {}
    cells = pa.array(column)
    decimal = "," if pc.any(pc.match_substring(cells[:SAMPLE_CELLS], ",")).as_py() else "."
    if _floats_or_gaps(cells[:SAMPLE_CELLS], decimal, marks)[1] is None:
        return {}
    cells, values = _floats_or_gaps(cells, decimal, marks)
    if values is None or np.isinf(values).any() or (decimal == "," and _has(cells, ".")):
        return {}
    if not _has(cells, decimal):
        return dict.fromkeys(_OTHER_MARK, values)
    if _could_be_thousands(cells, decimal):
        without_mark = np.asarray(pc.cast(pc.replace_substring(cells, decimal, ""), pa.float64()))
        return {decimal: values, _OTHER_MARK[decimal]: without_mark}
    return {decimal: values}
