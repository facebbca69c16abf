"""Encode each level of a text column by the target's mean in it, shrunk toward zero.

The mean of level l is sum_l(w y) / (sum_l(w) + prior), which is the ridge regression on the levels' indicators.
"""

from collections.abc import Sequence

import numpy as np

from elmlab.auto import Integers
from elmlab.core import Array, look_up

# In rows: the noise's variance over that of the levels' effects. With the last, the levels have none.
_PRIORS = (0.1, 0.3, 1, 2, 4, 8, 16, 32, 64, 128, np.inf)
_NO_WEIGHT = 1e-9  # of a row's own: what rounding leaves of a difference of sums


def level_means(codes: Integers, y: Array, weights: Array, prior: float) -> Array:
    """Return the shrunken mean of y in each level, and a last 0 for any level that is new."""
    return np.r_[np.bincount(codes, weights * y) / (np.bincount(codes, weights) + prior), 0.0]


def look_up_columns(tables: Sequence[Array] | Array, codes: Integers) -> Array:
    """Return each code's entry in its column's table (rows x columns). A table's last entry is for all later codes."""
    lengths = np.array([len(table) for table in tables], np.int32)
    starts = lengths.cumsum() - lengths
    joined = np.concatenate([*tables, []])  # The empty list lets there be no tables.
    return look_up(np.minimum(codes, lengths - 1) + starts, joined)


def sums_elsewhere(codes: Integers, values: Array, folds: Integers) -> Array:
    """Return, for each row, the sum of `values` over the rows of its level that are in other folds."""
    _, level_and_fold = np.unique(codes.astype(np.int64) * (folds.max() + 1) + folds, return_inverse=True)
    in_level = np.bincount(codes, values)[codes]
    in_same_fold = np.bincount(level_and_fold, values)[level_and_fold]
    return np.subtract(in_level, in_same_fold, dtype=np.float64)


def fit_offsets(codes: Integers, residuals: Array, weights: Array, groups: Integers) -> tuple[Array, Array]:
    """Fit a random intercept for each level, with the prior chosen by leaving out each group.

    Return the offsets, and each row's offset as the other groups give it. A level of one group gets none: its
    residual is that of an unknown level, and the members have since learned it.
    """
    totals = sums_elsewhere(codes, weights * residuals, groups)
    counts = sums_elsewhere(codes, weights, groups)

    def squared_error(prior: float) -> float:
        return float(weights @ np.square(residuals - totals / (counts + prior)))

    prior = min(_PRIORS, key=squared_error)
    offsets = level_means(codes, residuals, weights, prior)
    offsets[codes[counts <= _NO_WEIGHT * weights]] = 0
    return offsets, totals / (counts + prior)
