"""The numerics work on arrays, and know nothing of tables or estimators."""

from functools import singledispatch
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
EPS = float(np.finfo(np.float64).eps)


@singledispatch
def look_up(positions: Any, table: Any) -> Any:
    """Return the table's entries at these positions of its first axis.

    The ONNX export can follow this call, and cannot follow NumPy's own indexing of a table of constants.
    """
    return table[positions]
