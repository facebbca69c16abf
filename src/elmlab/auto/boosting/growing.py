"""Grow one oblivious tree: all the nodes of a level share one split, so a leaf is a string of bits."""

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.common.compiled import compiled


@compiled(reorder_sums=True)
def _gains(
    bins: Integers, n_bins: int, leaves: Integers, n_leaves: int, pairs: np.ndarray, ridge: np.float32
) -> Floats:
    """Return by how much a split above each bin would lower the penalised squared error, up to a constant."""
    sums = np.zeros((n_bins, n_leaves), np.complex64)
    for i in range(len(bins)):
        sums[bins[i], leaves[i]] += pairs[i]
    for b in range(1, n_bins):
        earlier, own = sums[b - 1], sums[b]
        for leaf in range(n_leaves):
            own[leaf] += earlier[leaf]
    gains, whole = np.empty(n_bins, np.float32), sums[n_bins - 1]
    for b in range(n_bins):
        gain, own = np.float32(0), sums[b]
        for leaf in range(n_leaves):
            below, above = own[leaf], whole[leaf] - own[leaf]
            gain += below.real * below.real / (below.imag + ridge) + above.real * above.real / (above.imag + ridge)
        gains[b] = gain
    return gains


@compiled()
def grow_tree(
    bins: Integers,
    n_bins: Integers,
    candidates: Integers,
    window: tuple[int, int],
    residuals: Floats,
    weights: Floats,
    ridge: np.float32,
) -> tuple[Integers, Integers, Floats, Integers]:
    """Return the feature and the bin of each level's split, the leaf values, and each row's leaf.

    `candidates` holds the features to try at each level (depth x features). The rows in the `window` choose the splits,
    and all rows set the leaf values.
    """
    depth, n_rows, (start, stop) = len(candidates), len(residuals), window
    features, splits, leaves = np.zeros(depth, np.int32), np.zeros(depth, np.int32), np.zeros(n_rows, np.uint8)
    pairs = np.empty(n_rows, np.complex64)  # A weighted residual and its weight, so that one addition sums both.
    for i in range(n_rows):
        pairs[i] = complex(weights[i] * residuals[i], weights[i])
    for level in range(depth):
        best = -1.0
        for j in candidates[level]:
            gains = _gains(bins[j][start:stop], n_bins[j], leaves[start:stop], 1 << level, pairs[start:stop], ridge)
            for b in range(len(gains)):
                if gains[b] > best:
                    best, features[level], splits[level] = gains[b], j, b
        chosen, split, bit = bins[features[level]], np.uint8(splits[level]), np.uint8(1 << level)
        for i in range(n_rows):
            leaves[i] |= bit if chosen[i] > split else np.uint8(0)
    sums, coef = np.zeros(1 << depth, np.complex128), np.empty(1 << depth, np.float32)
    for i in range(n_rows):
        sums[leaves[i]] += pairs[i]
    for leaf in range(len(sums)):
        coef[leaf] = sums[leaf].real / (sums[leaf].imag + ridge)
    return features, splits, coef, leaves
