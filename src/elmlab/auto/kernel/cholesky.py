"""Invert a Cholesky factor, in single precision and free of the GIL. Most of a fit's time goes here.

With C = L L' split in halves, and M = L^-1, the recursion computes:

    L21 = C21 M11'        M22 from C22 - L21 L21'        M21 = -M22 L21 M11

These are matrix products alone, and take half the time of LAPACK's potrf and trtri. Only lower triangles are read and
written. To BLAS, which reads by columns, they are upper triangles, and each product is transposed.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np
from numba import types

from elmlab.auto import Floats, Integers
from elmlab.common.compiled import compiled
from elmlab.core.blas import INTEGER, routine_address

_DIRECT_ROWS = 40  # Up to here LAPACK is faster.
_VECTOR = 16  # values in the widest register

# The recursion's operations
_DIRECT = 0  # Factorise and invert a small block, by LAPACK.
_ELIMINATE = 1  # Compute L21, and take L21 L21' from C22.
_JOIN = 2  # Compute M21.


def _routine(name: str, n_arguments: int) -> Any:
    """Make a BLAS or LAPACK routine callable from compiled loops. They find it by name, so they can be cached."""
    llvm.add_symbol(f"elmlab_{name}", routine_address(name))
    return types.ExternalFunction(f"elmlab_{name}", types.void(*[types.voidptr] * n_arguments))


_trmm = _routine("strmm", n_arguments=11)  # a product with a triangular matrix
_syrk = _routine("ssyrk", n_arguments=10)  # a symmetric update
_potrf = _routine("spotrf", n_arguments=5)  # the Cholesky factor
_trtri = _routine("strtri", n_arguments=6)  # the inverse of a triangular matrix
_lauum = _routine("slauum", n_arguments=5)  # a triangular matrix times its transpose

# Fortran takes every argument by address.
_LEFT = np.array([ord("L")], np.uint8)
_RIGHT = np.array([ord("R")], np.uint8)
_PLAIN = np.array([ord("N")], np.uint8)  # not transposed, or with no unit diagonal
_TRANSPOSED = np.array([ord("T")], np.uint8)
_UPPER = np.array([ord("U")], np.uint8)
_ONE = np.array([1], np.float32)
_MINUS_ONE = np.array([-1], np.float32)


def _operations(start: int, n_rows: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield the recursion's operations in order: what to do, the block's start, and the rows of its two halves."""
    if n_rows <= _DIRECT_ROWS:
        yield _DIRECT, start, n_rows, 0
        return
    n_first = math.ceil(n_rows / 2 / _VECTOR) * _VECTOR
    yield from _operations(start, n_first)
    yield _ELIMINATE, start, n_first, n_rows - n_first
    yield from _operations(start + n_first, n_rows - n_first)
    yield _JOIN, start, n_first, n_rows - n_first


@lru_cache(maxsize=1024)
def _schedule(n_rows: int) -> Integers:
    return np.array(list(_operations(0, n_rows)), INTEGER)


@compiled()
def _invert(matrix: Floats, schedule: Integers, n_rows: Integers, failure: Integers) -> None:
    left = _LEFT.ctypes
    right = _RIGHT.ctypes
    plain = _PLAIN.ctypes
    transposed = _TRANSPOSED.ctypes
    upper = _UPPER.ctypes
    one = _ONE.ctypes
    minus_one = _MINUS_ONE.ctypes
    stride = n_rows.ctypes

    for operation in schedule:
        start = operation[1]
        middle = start + operation[2]
        n_first = operation[2:].ctypes
        n_second = operation[3:].ctypes
        m11 = matrix[start, start:].ctypes
        if operation[0] == _DIRECT:
            _potrf(upper, n_first, m11, stride, failure.ctypes)
            if failure[0]:
                return
            _trtri(upper, plain, n_first, m11, stride, failure.ctypes)
            continue

        m21 = matrix[middle, start:].ctypes
        m22 = matrix[middle, middle:].ctypes
        if operation[0] == _ELIMINATE:
            _trmm(left, upper, transposed, plain, n_first, n_second, one, m11, stride, m21, stride)
            _syrk(upper, transposed, n_second, n_first, minus_one, m21, stride, one, m22, stride)
        else:
            _trmm(left, upper, plain, plain, n_first, n_second, one, m11, stride, m21, stride)
            _trmm(right, upper, plain, plain, n_first, n_second, minus_one, m22, stride, m21, stride)


@compiled()
def _square(factor: Floats, n_rows: Integers, failure: Integers) -> None:
    _lauum(_UPPER.ctypes, n_rows.ctypes, factor.ctypes, n_rows.ctypes, failure.ctypes)


def _checked_size(matrix: Floats) -> Integers:
    if matrix.shape != (len(matrix), len(matrix)) or matrix.dtype != np.float32 or not matrix.flags.c_contiguous:
        raise ValueError(f"BLAS needs a square, C-ordered float32 array, got {matrix.dtype} {matrix.shape}.")
    return np.array([len(matrix)], INTEGER)


def invert_factor(matrix: Floats) -> bool:
    """Replace C by L^-1. Return False, and leave the matrix spoiled, if C is not positive definite in float32."""
    failure = np.zeros(1, INTEGER)
    _invert(matrix, _schedule(len(matrix)), _checked_size(matrix), failure)
    return not failure[0] and bool(np.isfinite(matrix.diagonal()).all())


def to_inverse(factor: Floats) -> None:
    """Replace L^-1 by C^-1."""
    _square(factor, _checked_size(factor), np.zeros(1, INTEGER))


@compiled(reorder_sums=True)
def solve(factor: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Return C^-1 y for each row y of `targets`, and the diagonal of C^-1, given the factor L^-1."""
    solutions = np.zeros_like(targets)
    diagonal = np.zeros(len(factor), np.float32)
    for i in range(len(factor)):
        row = factor[i]
        for k in range(i + 1):
            diagonal[k] += row[k] * row[k]

        for t in range(len(targets)):
            target = targets[t]
            solution = solutions[t]
            whitened = np.float32(0)
            for k in range(i + 1):
                whitened += row[k] * target[k]
            for k in range(i + 1):
                solution[k] += whitened * row[k]
    return solutions, diagonal
