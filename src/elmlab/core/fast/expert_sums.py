"""Predict with one Gaussian-process expert, a few rows at a time, so that no kernel matrix leaves the cache.

    prediction = sum over the centres of coef x (a exp(-r) + b (1 + sqrt s) exp(-sqrt s))

Here r is a Manhattan distance and s a squared one, as `auto/kernel/functions.py` defines them. The terms are large and
nearly cancel, above all the second, whose amplitude b is often 100 times a. In single precision they leave a noise of
up to 1e-4 in a prediction, so s and its kernel are in double precision here, with s = |x|^2 + |c|^2 - 2 x . c.

A vector's lanes hold neighbouring centres. No row's arithmetic depends on the other rows.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.blas import aligned
from elmlab.core.fast import lanes
from elmlab.core.fast.lanes import LANES, SINGLE_LANES, absolute, if_unequal, load, spread, store
from elmlab.core.layers import decay as decay_module
from elmlab.core.layers.decay import decay, precise_decay

_TOGETHER = 4  # rows, which share each load of a centre, and whose steps overlap
_TILE_ROWS = 6 * _TOGETHER  # Their distances to 1,000 centres take 400 kB.


class _Points(NamedTuple):
    """These are rows (rows x features), or centres (vectors x features x lanes). All are float32, the codes too."""

    coordinates: Array
    codes: Array
    level_lengths: Array


@compiled(calls=[lanes])
def _manhattan(rows: _Points, centres: _Points, n_features: int, out: Array) -> None:
    """Write the distances in the first features and in all text columns into `out` (rows x vectors x lanes)."""
    X, codes, lengths = rows
    C, centre_codes, centre_lengths = centres
    for k in range(len(C)):
        for i in range(0, len(X), _TOGETHER):
            r0 = r1 = r2 = r3 = spread(np.float32(0))
            for j in range(n_features):
                c = load(C, k, j)
                r0 = r0 + absolute(load(X, i, j) - c)
                r1 = r1 + absolute(load(X, i + 1, j) - c)
                r2 = r2 + absolute(load(X, i + 2, j) - c)
                r3 = r3 + absolute(load(X, i + 3, j) - c)
            for j in range(codes.shape[1]):
                code = load(centre_codes, k, j)
                length = load(centre_lengths, k, j)
                r0 = r0 + if_unequal(load(codes, i, j), code, load(lengths, i, j) + length)
                r1 = r1 + if_unequal(load(codes, i + 1, j), code, load(lengths, i + 1, j) + length)
                r2 = r2 + if_unequal(load(codes, i + 2, j), code, load(lengths, i + 2, j) + length)
                r3 = r3 + if_unequal(load(codes, i + 3, j), code, load(lengths, i + 3, j) + length)
            for row, r in enumerate((r0, r1, r2, r3)):
                store(out, i + row, k, r)


@compiled(calls=[lanes])
def _products(X: Array, C: Array, out: Array) -> None:
    """Write each row's product with each centre into `out` (rows x vectors x lanes)."""
    for k in range(0, len(C), 2):
        for i in range(0, len(X), _TOGETHER):
            p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = spread(0.0)
            for j in range(X.shape[1]):
                c = load(C, k, j)
                d = load(C, k + 1, j)
                x0 = load(X, i, j)
                x1 = load(X, i + 1, j)
                x2 = load(X, i + 2, j)
                x3 = load(X, i + 3, j)

                p0 = p0 + x0 * c
                p1 = p1 + x1 * c
                p2 = p2 + x2 * c
                p3 = p3 + x3 * c

                q0 = q0 + x0 * d
                q1 = q1 + x1 * d
                q2 = q2 + x2 * d
                q3 = q3 + x3 * d
            for row, (p, q) in enumerate(((p0, q0), (p1, q1), (p2, q2), (p3, q3))):
                store(out, i + row, k, p)
                store(out, i + row, k + 1, q)


@compiled(calls=[decay_module])
def _matern(s: float) -> float:
    root = np.sqrt(abs(s))  # Rounding can make a distance of zero negative.
    return (1 + root) * precise_decay(root)


@compiled(calls=[decay_module])
def _kernel_values(r: Array, s: Array, a: float, b: float) -> None:
    """Replace s by the kernels' sum, for four rows. One row alone would mostly wait for its last step's result."""
    r0 = r[0]
    r1 = r[1]
    r2 = r[2]
    r3 = r[3]
    s0 = s[0]
    s1 = s[1]
    s2 = s[2]
    s3 = s[3]

    # Each loop reads all four rows before it writes any. The compiler cannot know that the rows do not overlap, and
    # would otherwise keep their steps in turn.
    for k in range(len(r0)):
        e0 = decay(r0[k])
        e1 = decay(r1[k])
        e2 = decay(r2[k])
        e3 = decay(r3[k])

        r0[k] = e0
        r1[k] = e1
        r2[k] = e2
        r3[k] = e3

    for k in range(len(s0)):
        m0 = _matern(s0[k])
        m1 = _matern(s1[k])
        m2 = _matern(s2[k])
        m3 = _matern(s3[k])

        sum0 = a * r0[k] + b * m0
        sum1 = a * r1[k] + b * m1
        sum2 = a * r2[k] + b * m2
        sum3 = a * r3[k] + b * m3

        s0[k] = sum0
        s1[k] = sum1
        s2[k] = sum2
        s3[k] = sum3


@compiled(calls=[lanes])
def _weighted_sums(values: Array, coef: Array, sums: Array) -> None:
    """Write four rows' sums, for each target and lane, into `sums` (rows x targets x lanes)."""
    for t in range(len(coef)):
        v0 = v1 = v2 = v3 = spread(0.0)
        for k in range(coef.shape[1]):
            weight = load(coef, t, k)
            v0 = v0 + weight * load(values, 0, k)
            v1 = v1 + weight * load(values, 1, k)
            v2 = v2 + weight * load(values, 2, k)
            v3 = v3 + weight * load(values, 3, k)
        for row, total in enumerate((v0, v1, v2, v3)):
            store(sums, row, t, total)


@compiled()
def _take(points: Any, rows: np.ndarray) -> _Points:
    """Return some of the points, which come with a column for each, as rows."""
    coordinates, codes, lengths = points
    return _Points(coordinates.T[rows], codes.T[rows].astype(np.float32), lengths.T[rows])


@compiled(calls=[lanes, decay_module])
def _predict(
    in_laplace: Any,
    in_matern: Any,
    visitors: np.ndarray,
    laplace: _Points,
    matern: _Points,
    extended: Array,
    coef: Array,
    amplitudes: tuple[float, float],
) -> Array:
    n_rows = len(visitors)
    n_features = laplace.coordinates.shape[1]
    n_vectors = len(laplace.codes)

    # Copies of the last row fill the last group of four.
    n_padded = (n_rows + _TOGETHER - 1) // _TOGETHER * _TOGETHER
    padded = visitors[np.minimum(np.arange(n_padded), n_rows - 1)]

    n_tile_rows = min(_TILE_ROWS, len(padded))
    sums = np.empty((len(padded), len(coef), LANES))
    r = np.empty((n_tile_rows, n_vectors, SINGLE_LANES), np.float32)
    s = np.empty((n_tile_rows, len(extended), LANES))
    for start in range(0, len(padded), _TILE_ROWS):
        rows = padded[start : start + _TILE_ROWS]

        matern_rows = _take(in_matern, rows)
        X = np.ones((len(rows), n_features + 2))  # [x, |x|^2, 1]
        X[:, :n_features] = matern_rows.coordinates
        X[:, n_features] = np.square(X[:, :n_features]).sum(axis=1)
        _products(X, extended, s)
        if matern_rows.codes.size:  # The text columns add to s, and borrow r for that.
            _manhattan(matern_rows, matern, 0, r)
            squared = s[: len(rows)].reshape(-1)
            of_text = r.reshape(-1)
            for k in range(len(squared)):
                squared[k] += of_text[k]

        _manhattan(_take(in_laplace, rows), laplace, n_features, r)
        for i in range(0, len(rows), _TOGETHER):
            four = slice(i, i + _TOGETHER)
            _kernel_values(r[four].reshape(_TOGETHER, -1), s[four].reshape(_TOGETHER, -1), *amplitudes)
            _weighted_sums(s[four], coef, sums[start + i :])
    return sums[:n_rows].sum(axis=2)


def _in_vectors(values: np.ndarray, dtype: type) -> Array:
    """Lay out features x centres as vectors x features x lanes. Centres of zeros fill the last vector."""
    n_features, n_centres = values.shape
    n_padded = math.ceil(n_centres / SINGLE_LANES) * SINGLE_LANES  # the same for both precisions
    padded = np.zeros((n_features, n_padded), dtype)
    padded[:, :n_centres] = values

    n_lanes = LANES if dtype is np.float64 else SINGLE_LANES
    n_vectors = n_padded // n_lanes
    vectors: Array = aligned(padded.nbytes // 8).view(dtype).reshape(n_vectors, n_features, n_lanes)
    vectors[:] = padded.reshape(n_features, n_vectors, n_lanes).swapaxes(0, 1)
    return vectors


class QuickExpert:
    """A quick expert holds its centres as the loops read them.

    Centres and rows come as each kernel sees them: coordinates, codes and level lengths, with a column for each.
    """

    def __init__(self, in_laplace: Any, in_matern: Any, coef: Array, amplitudes: tuple[float, float]) -> None:
        coordinates, codes, level_lengths = in_laplace
        self._laplace = _Points(
            coordinates=_in_vectors(coordinates, np.float32),
            codes=_in_vectors(codes, np.float32),
            level_lengths=_in_vectors(level_lengths, np.float32),
        )

        # The Matérn kernel reads only the text from its points. Its coordinates are in `_extended`, whose product with
        # [x, |x|^2, 1] is the squared distance.
        coordinates, _, level_lengths = in_matern
        self._matern = self._laplace._replace(level_lengths=_in_vectors(level_lengths, np.float32))
        C = coordinates.astype(np.float64)
        self._extended = _in_vectors(np.vstack([-2 * C, np.ones(C.shape[1]), np.square(C).sum(axis=0)]), np.float64)

        self._coef = _in_vectors(coef, np.float64).swapaxes(0, 1).copy()
        self._amplitudes = amplitudes

    def predict(self, in_laplace: Any, in_matern: Any, visitors: np.ndarray) -> Array:
        """Return the predictions (visitors x targets) for some of the rows."""
        return _predict(
            in_laplace, in_matern, visitors, self._laplace, self._matern, self._extended, self._coef, self._amplitudes
        )
