"""The one way in which loops are compiled."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import codegen


@cache
def _processor() -> str:
    """A short name for the processor that Numba compiles for."""
    host = llvm.get_host_cpu_name(), codegen.get_host_cpu_features()
    overrides = [os.environ.get(f"NUMBA_CPU_{part}") for part in ("NAME", "FEATURES")]
    return hashlib.sha256(f"{host} {overrides}".encode()).hexdigest()[:8]


def kernel(*, reorder_sums: bool = False, checked: bool = False) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile with Numba, free of the GIL, with NaN and infinity intact.

    Call a kernel with one set of argument types only: parallel jobs that fill the cache at once
    then write the same file. A kernel must not call one of another file, whose edits the cache
    would miss. A kernel whose indices come from a model file must be `checked`.
    """
    fastmath = {"contract", "reassoc", "nsz"} if reorder_sums else {"contract"}
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "boundscheck": checked}

    def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
        # Numba names its cache files after the function. Two kinds of processor that wrote one file at once could
        # leave each with the other's code.
        function.__qualname__ += f"_{_processor()}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            return numba.njit(**options)(function)

    return compile_function
