"""Merge repeated rows by adding up their weights.

If they were left out one at a time, each would be predicted by its twin, and leave-one-out would favour interpolation.
"""

from functools import cache

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.layers.hidden import row_tiles


@cache
def _multipliers(n_columns: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2**64, size=(2, n_columns), dtype=np.uint64) | np.uint64(1)


@compiled()
def _hash_rows(rows: Array, multipliers: np.ndarray, hashes: np.ndarray) -> None:
    for i in range(len(rows)):
        total = np.uint64(0)
        for k in range(rows.shape[1]):
            bits = np.float64(rows[i, k] + 0.0).view(np.uint64)  # Adding turns -0 into 0.
            bits = (bits ^ (bits >> np.uint64(32))) * multipliers[0, k]
            total += (bits ^ (bits >> np.uint64(32))) * multipliers[1, k]
        hashes[i] = total


def row_hashes(X: Array, Y: Array) -> np.ndarray:
    """Return a 64-bit hash of each row of [X, Y], so that finding repeats needs no sorted copy of the data."""
    n_columns, hashes = X.shape[1] + Y.shape[1], np.empty(len(X), dtype=np.uint64)
    for rows in row_tiles(len(X), n_columns):
        tile = np.ascontiguousarray(np.concatenate([X[rows], Y[rows]], axis=1, dtype=np.float64))
        _hash_rows(tile, _multipliers(n_columns), hashes[rows])
    return hashes


def _are_distinct(values: np.ndarray) -> bool:
    in_order = np.sort(values)
    return bool((in_order[1:] != in_order[:-1]).all())


def merged_weights(X: Array, Y: Array, weights: Array | None = None) -> Array | None:
    """Return row weights in which a row's first copy carries all its copies, or `weights` itself if no row repeats."""
    if _are_distinct(Y[:, 0]) or _are_distinct(hashes := row_hashes(X, Y)):
        return weights
    _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
    return np.bincount(firsts[groups], weights, minlength=len(X)).astype(np.float64)


def merged_class_weights(X: Array, classes: np.ndarray, weights: Array | None) -> Array | None:
    """Merge weights as `merged_weights` does, but keep rows with the same inputs apart if their classes differ.

    Such rows show the noise. Leaving out all of one class's would leave only the other classes to predict it.
    """
    _, firsts, cells = np.unique(row_hashes(X, X[:, :0]), return_index=True, return_inverse=True)
    if len(firsts) == len(X):
        return weights
    is_mixed = np.bincount(cells, classes != classes[firsts][cells]) > 0
    merged_into = np.where(is_mixed[cells], np.arange(len(X)), firsts[cells])
    return np.bincount(merged_into, weights, minlength=len(X)).astype(np.float64)
