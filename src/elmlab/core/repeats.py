"""Find repeated rows, and say whether a repeat is a copy of a row or a new observation.

A duplicate group is all rows with the same inputs. It is mixed if it holds more than one target. A weight of 2 is the
row given twice, so everything here follows from the distinct rows and their summed weights.

Validation must leave out what a new row would not have. Copies go out together, or each would predict the other, and
the fit would interpolate. But where inputs recur, as in a table of fees or of counts, a new row will fall into a known
group. There one observation goes out, and the rest of its group stays.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.layers.hidden import row_tiles

_MIXED_SHARE = 0.2  # If so many groups are mixed, the same inputs have been observed again and again.
_CHANCE_MATCHES = 0.1  # other groups that a group would equal if its columns were independent; then inputs are coarse
_HEAVY = 5  # Rows are seldom copied that often by accident.
_FEW_GROUPS = 50  # So few heavy groups are all that there are, whatever their inputs.
_MANY = 10  # groups or targets. Fewer say nothing about their kind.
_SPARSE_SHARE = 0.25  # If so many groups have one target only, groups hold few observations.
_NOISY_SHARE = 0.1  # of the groups that hold repeats. If fewer are mixed, the inputs all but determine the target.
_ROUNDING = 1e-6  # A ratio of weights that is this near to a whole number is one.


class Repeats(NamedTuple):
    """The distinct rows, one duplicate group after another. Their order does not depend on that of the table."""

    firsts: np.ndarray  # the position in the table of each one's first copy
    weights: Array  # of all its copies
    groups: np.ndarray  # numbered from 0

    @property
    def group_starts(self) -> np.ndarray:
        """Return the index of each group's first distinct row."""
        return np.flatnonzero(np.diff(self.groups, prepend=-1))

    @property
    def is_mixed(self) -> np.ndarray:
        """Return whether each group holds more than one target."""
        return np.bincount(self.groups) > 1


class Merged(NamedTuple):
    """A weight and a count for each row of the table, with which a fit sees no row twice."""

    weights: Array | None  # A row's first copy carries all its copies. None if there are no repeats and no weights.
    counts: Array | None  # of the observations that each row stands for; None if every row is one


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


def row_hashes(*blocks: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each row of the blocks side by side, so that finding repeats needs no sorted copy."""
    n_columns = sum(block.shape[1] for block in blocks)
    hashes = np.empty(len(blocks[0]), dtype=np.uint64)
    for rows in row_tiles(len(hashes), n_columns):
        tile = np.ascontiguousarray(np.concatenate([block[rows] for block in blocks], axis=1, dtype=np.float64))
        _hash_rows(tile, _multipliers(n_columns), hashes[rows])
    return hashes


def _starts_run(keys: np.ndarray) -> np.ndarray:
    """Return whether each key differs from the one before it."""
    return np.r_[True, keys[1:] != keys[:-1]]


def find_repeats(input_keys: np.ndarray, target_keys: np.ndarray, weights: Array) -> Repeats:
    """Return the distinct rows of positive weight, given a key for each row's inputs and one for its target."""
    order = np.lexsort([target_keys, input_keys])
    order = order[weights[order] > 0]
    starts_group = _starts_run(input_keys[order])
    starts = np.flatnonzero(starts_group | _starts_run(target_keys[order]))
    return Repeats(
        firsts=order[starts], weights=np.add.reduceat(weights[order], starts), groups=starts_group[starts].cumsum() - 1
    )


def _are_coarse(X: Array, rows: np.ndarray) -> bool:
    """Say whether these distinct rows of X take so few values that a new row may well equal one of them."""
    n_others = len(rows) - 1.0
    matches = n_others
    for column in X.T:
        _, ties = np.unique(column[rows], return_counts=True)
        matches *= float(ties @ (ties - 1)) / len(rows) / n_others
        if matches < _CHANCE_MATCHES:
            return False
    return True


def inputs_recur(X: Array, repeats: Repeats) -> bool:
    """Say whether a new row is likely to have the inputs of a row of X, whose repeats are given."""
    group_weights = np.bincount(repeats.groups, repeats.weights)
    if repeats.is_mixed.mean() >= _MIXED_SHARE or len(group_weights) == 1:
        return True
    if len(group_weights) <= _FEW_GROUPS and np.median(group_weights) >= _HEAVY:
        return True
    return _are_coarse(X, repeats.firsts[repeats.group_starts])


def count_observations(repeats: Repeats, target_keys: np.ndarray) -> Array:
    """Return how many observations each distinct row stands for, if its inputs recur.

    As a rule that is its weight. But where groups hold few observations, or targets seldom tie, the lightest row of a
    mixed group is one observation, and shows that the weights are something else. Each row then counts once.
    """
    weights = repeats.weights
    is_mixed = repeats.is_mixed
    if not is_mixed.any():
        return np.maximum(weights.round(), 1)

    is_sparse = np.count_nonzero(~is_mixed) >= max(_MANY, _SPARSE_SHARE * len(is_mixed))
    seldom_tie = len(np.unique(target_keys[repeats.firsts])) > max(_MANY, len(weights) / 2)
    if not (is_sparse or seldom_tie):
        return (weights / min(weights.min(), 1)).round()

    counts = weights / weights.min()
    if np.abs(counts - counts.round()).max() > _ROUNDING:  # They are a survey's weights, or exposures.
        return np.ones(len(weights))

    lightest_in_group = np.minimum.reduceat(counts, repeats.group_starts)
    one_observation = np.median(lightest_in_group[is_mixed])
    n_groups_with_repeats = np.count_nonzero(np.bincount(repeats.groups, counts) > 1)
    is_noisy = is_mixed.sum() >= _NOISY_SHARE * n_groups_with_repeats
    may_be_copies = counts[counts < _HEAVY * one_observation].sum() > counts.sum() / 2
    if is_noisy and may_be_copies:
        return np.ones(len(weights))
    return counts.round()


def _are_distinct(values: np.ndarray) -> bool:
    in_order = np.sort(values)
    return bool((in_order[1:] != in_order[:-1]).all())


def merge_repeats(X: Array, Y: Array, weights: Array | None = None) -> Merged:
    """Return the weights and counts with which to leave rows out."""
    if weights is None:
        if _are_distinct(Y[:, 0]) or _are_distinct(row_hashes(X, Y)):
            return Merged(weights=None, counts=None)
        weights = np.ones(len(X))

    target_keys = row_hashes(Y)
    repeats = find_repeats(row_hashes(X), target_keys, weights)
    merged_weights = np.zeros(len(X))
    merged_weights[repeats.firsts] = repeats.weights

    counts = np.ones(len(X))
    if inputs_recur(X, repeats):
        counts[repeats.firsts] = count_observations(repeats, target_keys)
    return Merged(merged_weights, counts if counts.max() > 1 else None)
