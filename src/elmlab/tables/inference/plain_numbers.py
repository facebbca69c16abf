"""Read columns that hold nothing but plain numbers through Arrow, without a Python object for each cell."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elmlab.tables.inference.missing import MissingTokens
from elmlab.tables.raw import count_bytes

SAMPLE_CELLS = 300  # Each test is tried on so many cells first, since most that fail, fail there.
OTHER_SEPARATOR = {".": ",", ",": "."}


def _floats(cells: pa.Array, decimal: str) -> np.ndarray | None:
    """Return the cells as floats, or None if one of them is no plain number."""
    try:
        with_points = cells if decimal == "." else pc.replace_substring(cells, decimal, ".")
        return np.asarray(pc.cast(with_points, pa.float64()))
    except pa.ArrowInvalid:
        return None


def _floats_with_missing(cells: pa.Array, decimal: str, tokens: MissingTokens) -> tuple[pa.Array, np.ndarray | None]:
    """Return the cells, with nulls for missing values, and their floats or None.

    Looking for tokens costs more than parsing, so it is done only where parsing fails, or could take one for a number.
    """
    if not tokens.has_users_tokens:
        values = _floats(cells, decimal)
        if values is not None:
            return cells, values

    is_missing = pc.is_in(pc.ascii_lower(cells), pa.array(list(tokens.among_values), cells.type))
    cells = pc.if_else(is_missing, pa.nulls(len(cells), cells.type), cells)  # With None, Arrow 17 garbles a slice.
    return cells, _floats(cells, decimal)


def _any_contains(cells: pa.Array, character: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, character)).as_py())


def _has_separator(cells: pa.Array, separator: str) -> bool:
    if _any_contains(cells[:SAMPLE_CELLS], separator):
        return True
    for chunk in getattr(cells, "chunks", [cells]):
        # The chunk's bytes rule the separator out far quicker, but they also have the cells that were sliced off.
        _, _, characters = chunk.buffers()
        [count] = count_bytes(characters or b"", separator.encode())
        if count and _any_contains(chunk, separator):
            return True
    return False


def _could_be_thousands(cells: pa.Array, separator: str) -> bool:
    """Return whether every cell is a whole number, or is like 1.234."""
    pattern = rf"^[-+]?([1-9]\d{{0,2}}[{separator}]\d{{3}}|\d+)$"
    for part in (cells[:SAMPLE_CELLS], cells):
        if not pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py():
            return False
    return True


def plain_readings(column: pd.Series, tokens: MissingTokens) -> dict[str, np.ndarray]:
    """Return the values under each decimal separator that explains every cell, or {} if they need a closer look."""
    if not (isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_string(column.dtype.pyarrow_dtype)):
        return {}

    cells = pa.array(column)
    sample = cells[:SAMPLE_CELLS]
    decimal = "," if _any_contains(sample, ",") else "."
    _, sample_values = _floats_with_missing(sample, decimal, tokens)
    if sample_values is None:
        return {}

    cells, values = _floats_with_missing(cells, decimal, tokens)
    if values is None or np.isinf(values).any():
        return {}
    if decimal == "," and _has_separator(cells, "."):
        return {}

    if not _has_separator(cells, decimal):
        return {".": values, ",": values}
    if _could_be_thousands(cells, decimal):
        as_thousands = np.asarray(pc.cast(pc.replace_substring(cells, decimal, ""), pa.float64()))
        return {decimal: values, OTHER_SEPARATOR[decimal]: as_thousands}
    return {decimal: values}
