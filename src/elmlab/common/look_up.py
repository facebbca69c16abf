"""Index a table of constants in a way that the ONNX export can follow, which NumPy's own indexing does not allow."""

from functools import singledispatch
from typing import Any


@singledispatch
def look_up(positions: Any, table: Any) -> Any:
    """Return the table's entries at these positions of its first axis."""
    return table[positions]
