"""Compute the distances between rows, the kernels' values, and the gradient of both, in single precision.

    kernel                  distance r          value
    manhattan (Laplace)     sum |a - b|         exp(-r)
    matern (Matérn 3/2)     sum (a - b)^2       (1 + sqrt r) exp(-sqrt r)

A text column adds the lengths of the two rows' levels to r, if these differ. That is the distance between their scaled
indicators, at a cost that does not grow with the levels. With `lower`, only the lower triangle of a result is valid.
"""

from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.common.compiled import compiled
from elmlab.core.layers import decay as decay_module
from elmlab.core.layers.decay import decay

# A plain Python number would turn a loop's arithmetic into double precision.
_ZERO = np.float32(0)
_HALF = np.float32(0.5)
_ONE = np.float32(1)

_STRIDE = 32  # Loops over a multiple of this have no scalar remainder.


class Points(NamedTuple):
    """Points are rows as a metric sees them. A row is a column here, so that loops over rows vectorise."""

    coordinates: Floats  # features x rows
    codes: Integers  # text columns x rows
    level_lengths: Floats  # text columns x rows


@compiled()
def _row_length(i: int, n_columns: int, lower: bool) -> int:
    """Return how many entries of row i to compute: all, or the lower triangle's, rounded up to the stride."""
    return min(n_columns, (i // _STRIDE + 1) * _STRIDE) if lower else n_columns


@compiled()
def _part(difference: np.float32, manhattan: bool) -> np.float32:
    """Return what one coordinate adds to the distance r."""
    return abs(difference) if manhattan else difference * difference


@compiled()
def distances(rows: Points, centres: Points, manhattan: bool, lower: bool) -> Floats:
    """Return the distance r from each row to each centre (rows x centres)."""
    A = rows.coordinates
    B = centres.coordinates
    result = np.empty((A.shape[1], B.shape[1]), np.float32)
    n_in_fours = len(A) // 4 * 4  # Four features a pass, since storing the sums costs more than computing them.
    for i in range(len(result)):
        total = result[i]
        length = _row_length(i, B.shape[1], lower)
        total[:length] = 0

        for j in range(0, n_in_fours, 4):
            a0 = A[j, i]
            a1 = A[j + 1, i]
            a2 = A[j + 2, i]
            a3 = A[j + 3, i]
            b0 = B[j]
            b1 = B[j + 1]
            b2 = B[j + 2]
            b3 = B[j + 3]
            for k in range(length):
                first = _part(a0 - b0[k], manhattan) + _part(a1 - b1[k], manhattan)
                total[k] += first + _part(a2 - b2[k], manhattan) + _part(a3 - b3[k], manhattan)
        for j in range(n_in_fours, len(A)):
            a0 = A[j, i]
            b0 = B[j]
            for k in range(length):
                total[k] += _part(a0 - b0[k], manhattan)

        for j in range(len(rows.codes)):
            code = rows.codes[j, i]
            level_length = rows.level_lengths[j, i]
            centre_codes = centres.codes[j]
            centre_lengths = centres.level_lengths[j]
            for k in range(length):
                total[k] += (level_length + centre_lengths[k]) * np.float32(centre_codes[k] != code)
    return result


@compiled(calls=[decay_module])
def _value_and_slope(r: np.float32, manhattan: bool) -> tuple[np.float32, np.float32]:
    """Return the kernel's value at r, and its slope, which is minus the derivative in r."""
    if manhattan:
        return decay(r), decay(r)
    root = np.sqrt(r)
    return (_ONE + root) * decay(root), _HALF * decay(root)


@compiled(calls=[decay_module])
def add_kernel_values(distance: Floats, manhattan: bool, amplitude: np.float32, lower: bool, values: Floats) -> None:
    """Add the amplitude times the kernel's value at each distance to `values`."""
    for i in range(len(distance)):
        r = distance[i]
        total = values[i]
        length = _row_length(i, distance.shape[1], lower)
        if manhattan:  # Each loop vectorises only without the other's branch.
            for k in range(length):
                total[k] += amplitude * _value_and_slope(r[k], True)[0]
        else:
            for k in range(length):
                total[k] += amplitude * _value_and_slope(r[k], False)[0]


@compiled(reorder_sums=True, calls=[decay_module])
def _pulls(r: Floats, weights: Floats, n_pairs: int, manhattan: bool, pulls: Floats) -> np.float32:
    """Fill `pulls` with weight x slope, and zeros past the pairs. Return the sum of weight x kernel value."""
    total = _ZERO
    if manhattan:
        for k in range(len(pulls)):
            value, slope = _value_and_slope(r[k], True)
            weight = weights[k] if k < n_pairs else _ZERO
            pulls[k] = weight * slope
            total += weight * value
    else:
        for k in range(len(pulls)):
            value, slope = _value_and_slope(r[k], False)
            weight = weights[k] if k < n_pairs else _ZERO
            pulls[k] = weight * slope
            total += weight * value
    return total


@compiled(reorder_sums=True, calls=[decay_module])
def gradients(points: Points, distance: Floats, weights: Floats, manhattan: bool) -> tuple[float, Floats, Floats]:
    """Return the sum of weights[i, k] x kernel[i, k] over i > k, and its gradients in the coordinates and lengths."""
    A = points.coordinates
    n_rows = len(distance)
    total = 0.0
    in_coordinates = np.zeros_like(A)
    in_lengths = np.zeros_like(points.level_lengths)
    buffer = np.empty(n_rows, np.float32)
    for i in range(n_rows):
        pulls = buffer[: _row_length(i, n_rows, True)]
        total += _pulls(distance[i], weights[i], i, manhattan, pulls)

        for j in range(len(A)):
            a = A[j, i]
            others = A[j]
            gradient = in_coordinates[j]
            total_force = _ZERO
            if manhattan:
                for k in range(len(pulls)):
                    force = (pulls[k] if a > others[k] else _ZERO) - (pulls[k] if a < others[k] else _ZERO)
                    gradient[k] += force
                    total_force += force
            else:
                for k in range(len(pulls)):
                    force = (pulls[k] + pulls[k]) * (a - others[k])
                    gradient[k] += force
                    total_force += force
            gradient[i] -= total_force

        for j in range(len(points.codes)):
            code = points.codes[j, i]
            codes = points.codes[j]
            gradient = in_lengths[j]
            total_force = _ZERO
            for k in range(len(pulls)):
                force = pulls[k] * np.float32(codes[k] != code)
                gradient[k] -= force
                total_force += force
            gradient[i] -= total_force
    return total, in_coordinates, in_lengths
