"""Provide the one decorator with which loops are compiled."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import llvmlite.binding as llvm
import numba


def _host_features() -> str:
    try:
        return llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell them on every platform.
        return ""


@cache
def _processor() -> str:
    """Return a short name for the processor that Numba compiles for."""
    host = llvm.get_host_cpu_name(), _host_features()
    overrides = [os.environ.get(f"NUMBA_CPU_{part}") for part in ("NAME", "FEATURES")]
    return hashlib.sha256(f"{host} {overrides}".encode()).hexdigest()[:8]


def _source_digest(modules: Sequence[ModuleType]) -> str:
    sources = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)
    return hashlib.sha256(sources).hexdigest()[:8]


def _with_dispensable_cache(dispatcher: Any) -> Any:
    """Make a damaged or full cache cost a compilation. Numba would raise, and has no public way to prevent that."""
    stored = getattr(dispatcher, "_cache", None)
    load = getattr(stored, "load_overload", None)
    save = getattr(stored, "save_overload", None)
    if stored is None or load is None or save is None:
        return dispatcher

    def load_or_miss(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:  # Unpickling a damaged file can raise any error.
            with suppress(OSError):
                stored.flush()
            return None

    def save_if_possible(*arguments: Any) -> None:
        with suppress(Exception):
            save(*arguments)

    stored.load_overload = load_or_miss
    stored.save_overload = save_if_possible
    return dispatcher


def compiled(
    *, reorder_sums: bool = False, checked: bool = False, inline: bool = False, calls: Sequence[ModuleType] = ()
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile with Numba, free of the GIL, with NaN and infinity intact.

    Call such a loop with one set of argument types only: parallel jobs that fill the cache at once then write the same
    file. A loop that calls into other files names them in `calls`, or the cache would miss their edits. One whose
    indices come from a model file must be `checked`. An `inline` one is compiled only as a part of its callers.
    """
    fastmath = {"contract", "reassoc", "nsz"} if reorder_sums else {"contract"}
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "boundscheck": checked}

    def compile_function(function: Callable[..., Any]) -> Callable[..., Any]:
        if inline:
            return numba.njit(inline="always", **options)(function)

        # Numba names its cache files after the function. Two kinds of processor that wrote one file at once could
        # leave each with the other's code.
        function.__qualname__ += f"_{_processor()}"
        if calls:
            function.__qualname__ += f"_{_source_digest(calls)}"
        try:
            return _with_dispensable_cache(numba.njit(cache=True, **options)(function))
        except RuntimeError:  # Neither the install nor the user's cache folder is writable.
            return numba.njit(**options)(function)

    return compile_function
