"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(*, reorder_sums: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile with Numba, free of the GIL, with NaN and infinity intact.

    Call a kernel with one set of argument types only: parallel jobs that fill the cache at once
    then write the same file. A kernel must not call one of another file, whose edits the cache
    would miss.
    """
    fastmath = {"contract", "reassoc", "nsz"} if reorder_sums else {"contract"}
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}

    def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            return numba.njit(**options)(function)

    return compile_function
