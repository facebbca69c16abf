"""Check what a user's function or estimator returns, and name it if that is wrong."""

from typing import Any

import numpy as np

from elmlab.core import Array


def name_of(code: Any) -> str:
    """Return a function's name, or the name of an object's class, for a message."""
    code = getattr(code, "func", code)  # inside functools.partial
    return getattr(code, "__name__", type(code).__name__)


def checked_result(values: Any, shape: tuple[int, ...], source: str, what: str) -> Array:
    """Return what a user's code gave as float64, or raise a ValueError unless it is real, finite and of this shape."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{source} returned {what} of type {type(values).__name__} ({array.dtype}), not real numbers.")
    if array.shape != shape:
        raise ValueError(f"{source} returned {what} of shape {array.shape}; expected {shape}.")
    if not np.isfinite(array).all():
        fault = "NaN" if np.isnan(array).any() else "infinity"
        raise ValueError(f"{source} returned {what} with {fault}.")
    return array.astype(np.float64, copy=False)
