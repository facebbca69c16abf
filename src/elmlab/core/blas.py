"""The BLAS and LAPACK calls of the hot path, on C-ordered float64 arrays.

SciPy's Python wrappers hold the GIL, which serialises a committee's threads. NumPy's products cannot
accumulate in place, and run on a second OpenBLAS whose idle threads spin against SciPy's. So these
call SciPy's BLAS through its public Cython table.
"""

import ctypes
from typing import Any

import numpy as np
from scipy.linalg import cython_blas, cython_lapack

from elmlab.core import Array

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def routine_address(name: str) -> int:
    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    return _capsule_pointer(capsule, _capsule_name(capsule))


def _routine(name: str, n_arguments: int) -> Any:
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(routine_address(name))


_dgemm, _dsyrk, _dposv = _routine("dgemm", 13), _routine("dsyrk", 10), _routine("dposv", 8)
_ZERO, _ONE = ctypes.byref(ctypes.c_double(0)), ctypes.byref(ctypes.c_double(1))
_Integer = ctypes.c_int if b" int *" in _capsule_name(cython_blas.__pyx_capi__["dsyrk"]) else ctypes.c_int64
INTEGER = np.dtype(_Integer)


def _size(value: int) -> Any:
    return ctypes.byref(_Integer(value))


def _address(array: Array, shape: tuple[int, int]) -> int:
    if array.shape != shape or array.dtype != np.float64 or not array.flags.c_contiguous:
        raise ValueError(f"BLAS needs a C-ordered float64 array of shape {shape}, got {array.shape}.")
    return array.ctypes.data


def product(left: Array, right: Array, out: Array | None = None) -> Array:
    """left @ right."""
    (rows, inner), columns = left.shape, right.shape[1]
    if out is None:
        out = np.empty((rows, columns))
    if not left.size or not right.size:
        out[:] = 0
        return out
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    m, n, k = _size(columns), _size(rows), _size(inner)
    a, b = _address(right, (inner, columns)), _address(left, (rows, inner))
    _dgemm(b"N", b"N", m, n, k, _ONE, a, m, b, k, _ZERO, _address(out, (rows, columns)), m)
    return out


def add_gram(tile: Array, gram: Array) -> None:
    """Add tile @ tile.T to the upper triangle of gram."""
    side, length = tile.shape
    n, k = _size(side), _size(length)
    a, c = _address(tile, (side, length)), _address(gram, (side, side))
    _dsyrk(b"L", b"T", n, k, _ONE, a, k, _ONE, c, n)


def solve_positive(upper: Array, right_sides: Array) -> tuple[Array, Array, bool]:
    """For a symmetric matrix given by its upper triangle: its lower Cholesky factor, the solutions, and failure."""
    (side, count), info = right_sides.shape, _Integer(0)
    factor, solved, n = np.array(upper, order="C"), np.array(right_sides.T, order="C"), _size(side)
    _dposv(
        b"L", n, _size(count), _address(factor, (side, side)), n, _address(solved, (count, side)), n, ctypes.byref(info)
    )
    return factor.T, solved.T, info.value != 0


def aligned(size: int) -> Array:
    """Empty values that start on a cache line, where wide vector loads are a third faster."""
    padded = np.empty(size + 7)
    start = -padded.ctypes.data % 64 // 8
    return padded[start : start + size]
