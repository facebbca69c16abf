"""Call the BLAS and LAPACK routines of the hot path, on C-ordered float64 arrays.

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


_sgemm, _dsytrd, _sorgtr = _routine("sgemm", 13), _routine("dsytrd", 10), _routine("sorgtr", 8)
_dgemm, _dsyrk, _dposv = _routine("dgemm", 13), _routine("dsyrk", 10), _routine("dposv", 8)
_ZERO, _ONE = ctypes.byref(ctypes.c_double(0)), ctypes.byref(ctypes.c_double(1))
_SINGLE_ONE = ctypes.byref(ctypes.c_float(1))
_SIDE_OVER_BLOCK = 32  # The workspace sets the width of LAPACK's blocks. Small matrices want narrow ones.
_Integer = ctypes.c_int if b" int *" in _capsule_name(cython_blas.__pyx_capi__["dsyrk"]) else ctypes.c_int64
INTEGER = np.dtype(_Integer)


def _size(value: int) -> Any:
    return ctypes.byref(_Integer(value))


def _address(array: Array, shape: tuple[int, ...], dtype: Any = np.float64) -> int:
    if array.shape != shape or array.dtype != dtype or not array.flags.c_contiguous:
        raise ValueError(f"BLAS needs a C-ordered {dtype.__name__} array of shape {shape}, got {array.shape}.")
    return array.ctypes.data


def product(left: Array, right: Array, out: Array | None = None) -> Array:
    """Return left @ right, in float32 if `out` is float32."""
    (rows, inner), columns = left.shape, right.shape[1]
    if out is None:
        out = np.empty((rows, columns))
    if not left.size or not right.size:
        out[:] = 0
        return out
    left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
    m, n, k = _size(columns), _size(rows), _size(inner)
    gemm, one, dtype = (_sgemm, _SINGLE_ONE, np.float32) if out.dtype == np.float32 else (_dgemm, _ONE, np.float64)
    a, b = _address(right, (inner, columns), dtype), _address(left, (rows, inner), dtype)
    gemm(b"N", b"N", m, n, k, one, a, m, b, k, _ZERO, _address(out, (rows, columns), dtype), m)
    return out


def add_gram(tile: Array, gram: Array) -> None:
    """Add tile @ tile.T to the upper triangle of gram."""
    side, length = tile.shape
    n, k = _size(side), _size(length)
    a, c = _address(tile, (side, length)), _address(gram, (side, side))
    _dsyrk(b"L", b"T", n, k, _ONE, a, k, _ONE, c, n)


def solve_positive(upper: Array, right_sides: Array, ridge: float = 0) -> tuple[Array, Array, bool]:
    """Solve a positive definite system, given by its upper triangle, with `ridge` added to its diagonal.

    Return the lower Cholesky factor, the solutions, and whether the factorisation failed.
    """
    (side, count), info = right_sides.shape, _Integer(0)
    factor, solved, n = np.array(upper, order="C"), np.array(right_sides.T, order="C"), _size(side)
    if ridge:
        factor.reshape(-1)[:: side + 1] += ridge
    _dposv(
        b"L", n, _size(count), _address(factor, (side, side)), n, _address(solved, (count, side)), n, ctypes.byref(info)
    )
    return factor.T, solved.T, info.value != 0


def tridiagonal_form(upper: Array) -> tuple[Array, Array, Array]:
    """Reduce a symmetric matrix, given by its upper triangle, to Q T Q'; return T's two diagonals, and Q' in float32.

    Q leaves the last axis as it is.
    """
    side, info = len(upper), ctypes.byref(_Integer(0))
    n, reflectors = _size(side), np.array(upper.T, order="C")
    (diagonal, beside, scales), work = np.empty((3, side)), np.empty((1 + side // _SIDE_OVER_BLOCK) * side)
    a, workspace = _address(reflectors, (side, side)), (work.ctypes.data, _size(len(work)))
    _dsytrd(b"U", n, a, n, diagonal.ctypes.data, beside.ctypes.data, scales.ctypes.data, *workspace, info)
    with np.errstate(over="ignore"):  # Only T's own entries can be that large, and they are not read.
        transposed, single_scales = reflectors.astype(np.float32), scales[:-1].astype(np.float32)
    _sorgtr(b"U", n, transposed.ctypes.data, n, single_scales.ctypes.data, *workspace, info)
    return diagonal, beside[:-1], transposed


def aligned(size: int) -> Array:
    """Return an uninitialised array that starts on a cache line, where wide vector loads are a third faster."""
    padded = np.empty(size + 7)
    start = -padded.ctypes.data % 64 // 8
    return padded[start : start + size]
