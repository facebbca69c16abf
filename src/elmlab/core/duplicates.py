"""Repeated rows. Left out one at a time, each would be predicted by its twin, and LOO would favour interpolation."""

import numpy as np

from elmlab.core import Array
from elmlab.core.hidden import row_tiles


def row_hashes(X: Array, Y: Array) -> np.ndarray:
    """64 bits a row, so that no sorted copy of the data is needed."""
    n_columns, hashes = X.shape[1] + Y.shape[1], np.empty(len(X), dtype=np.uint64)
    multipliers = np.random.default_rng(0).integers(2**64, size=(2, n_columns), dtype=np.uint64) | np.uint64(1)
    for rows in row_tiles(len(X), n_columns):
        bits = (np.hstack([X[rows], Y[rows]], dtype=np.float64) + 0.0).view(np.uint64)  # Adding turns -0 into 0.
        for multiplier in multipliers:
            bits = (bits ^ (bits >> np.uint64(32))) * multiplier
        hashes[rows] = bits.sum(axis=1)
    return hashes


def merged_weights(X: Array, Y: Array, weights: Array | None = None) -> Array | None:
    """Row weights in which the first copy of a row has those of all its copies; `weights` itself if none repeats."""
    if np.diff(np.sort(Y[:, 0])).all():
        return weights
    _, firsts, groups = np.unique(row_hashes(X, Y), return_index=True, return_inverse=True)
    if len(firsts) == len(X):
        return weights
    return np.bincount(firsts[groups], weights, minlength=len(X)).astype(np.float64)


def merged_class_weights(X: Array, classes: np.ndarray, weights: Array | None) -> Array | None:
    """As `merged_weights`, but rows with the same inputs stay apart if their classes differ.

    Such rows show the noise. Leaving out all of one class's would leave only the other classes to predict it.
    """
    _, firsts, cells = np.unique(row_hashes(X, X[:, :0]), return_index=True, return_inverse=True)
    if len(firsts) == len(X):
        return weights
    is_mixed = np.bincount(cells, classes != classes[firsts][cells]) > 0
    merged_into = np.where(is_mixed[cells], np.arange(len(X)), firsts[cells])
    return np.bincount(merged_into, weights, minlength=len(X)).astype(np.float64)
