"""Find repeated rows, and say whether a repeat is a copy of a row or a new observation.

A cell is all rows with the same inputs. A weight of 2 is the row given twice, so everything here follows from the
distinct rows and their summed weights.

Validation must leave out what a new row would not have. Copies go out together, or each would predict the other, and
the fit would interpolate. But where inputs recur, as in a table of fees or of counts, a new row will fall into a known
cell. There one observation goes out, and the rest of its cell stays.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.layers.hidden import row_tiles

_MIXED_SHARE = 0.2  # If so many cells hold several targets, the same inputs have been observed again and again.
_CHANCE_MATCHES = 0.1  # other cells that a cell would equal if its columns were independent; then the inputs are coarse
_HEAVY = 5  # Rows are seldom copied that often by accident.
_FEW_CELLS = 50  # So few heavy cells are all that there are, whatever their inputs.
_MANY = 10  # cells or targets. Fewer say nothing about their kind.
_SPARSE_SHARE = 0.25  # If so many cells have one target only, cells hold few observations.
_NOISY_SHARE = 0.1  # of the cells that hold repeats. If fewer are mixed, the inputs all but determine the target.
_ROUNDING = 1e-6


class Repeats(NamedTuple):
    """This tuple describes the distinct rows, cell after cell. Their order does not depend on that of the table."""

    firsts: np.ndarray  # where each first stands in the table
    weights: Array  # of all its copies
    cells: np.ndarray  # numbered from 0

    @property
    def cell_starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.cells, prepend=-1))

    @property
    def is_mixed(self) -> np.ndarray:
        """Return whether each cell holds more than one target."""
        return np.bincount(self.cells) > 1


class Merged(NamedTuple):
    weights: Array | None  # A row's first copy carries all its copies.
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
    n_columns, hashes = sum(block.shape[1] for block in blocks), np.empty(len(blocks[0]), dtype=np.uint64)
    for rows in row_tiles(len(hashes), n_columns):
        tile = np.ascontiguousarray(np.concatenate([block[rows] for block in blocks], axis=1, dtype=np.float64))
        _hash_rows(tile, _multipliers(n_columns), hashes[rows])
    return hashes


def find_repeats(cell_keys: np.ndarray, target_keys: np.ndarray, weights: Array) -> Repeats:
    """Return the distinct rows of positive weight, given a key for each row's inputs and one for its target."""
    order = np.lexsort([target_keys, cell_keys])
    order = order[weights[order] > 0]
    starts_cell, starts_target = (np.r_[True, keys[order[1:]] != keys[order[:-1]]] for keys in (cell_keys, target_keys))
    starts = np.flatnonzero(starts_cell | starts_target)
    return Repeats(order[starts], np.add.reduceat(weights[order], starts), starts_cell[starts].cumsum() - 1)


def _are_coarse(X: Array, rows: np.ndarray) -> bool:
    """Say whether these distinct rows of X take so few values that a new row may well equal one of them."""
    matches = n_others = len(rows) - 1.0
    for column in X.T:
        ties = np.unique(column[rows], return_counts=True)[1]
        matches *= float(ties @ (ties - 1)) / len(rows) / n_others
        if matches < _CHANCE_MATCHES:
            return False
    return True


def inputs_recur(X: Array, repeats: Repeats) -> bool:
    """Say whether a new row is likely to have the inputs of a row of X, whose repeats are given."""
    cell_weights = np.bincount(repeats.cells, repeats.weights)
    if repeats.is_mixed.mean() >= _MIXED_SHARE or len(cell_weights) == 1:
        return True
    if len(cell_weights) <= _FEW_CELLS and np.median(cell_weights) >= _HEAVY:
        return True
    return _are_coarse(X, repeats.firsts[repeats.cell_starts])


def count_observations(repeats: Repeats, target_keys: np.ndarray) -> Array:
    """Return how many observations each distinct row stands for, if its inputs recur.

    As a rule that is its weight. But where cells hold few observations, or targets seldom tie, the lightest row of a
    mixed cell is one observation, and shows that the weights are something else. Each row then counts once.
    """
    weights, is_mixed, once = repeats.weights, repeats.is_mixed, np.ones(len(repeats.weights))
    is_sparse = np.count_nonzero(~is_mixed) >= max(_MANY, _SPARSE_SHARE * len(is_mixed))
    seldom_tie = len(np.unique(target_keys[repeats.firsts])) > max(_MANY, len(weights) / 2)
    if not is_mixed.any():
        return np.maximum(weights.round(), 1)
    if not (is_sparse or seldom_tie):
        return (weights / min(weights.min(), 1)).round()
    counts = weights / weights.min()
    if np.abs(counts - counts.round()).max() > _ROUNDING:  # They are a survey's weights, or exposures.
        return once
    of_one = np.median(np.minimum.reduceat(counts, repeats.cell_starts)[is_mixed])
    is_noisy = is_mixed.sum() >= _NOISY_SHARE * np.count_nonzero(np.bincount(repeats.cells, counts) > 1)
    may_be_copies = counts[counts < _HEAVY * of_one].sum() > counts.sum() / 2
    return once if is_noisy and may_be_copies else counts.round()


def _are_distinct(values: np.ndarray) -> bool:
    in_order = np.sort(values)
    return bool((in_order[1:] != in_order[:-1]).all())


def merge_repeats(X: Array, Y: Array, weights: Array | None = None) -> Merged:
    """Return the weights and counts with which to leave rows out."""
    if weights is None and (_are_distinct(Y[:, 0]) or _are_distinct(row_hashes(X, Y))):
        return Merged(None, None)
    target_keys = row_hashes(Y)
    repeats = find_repeats(row_hashes(X), target_keys, np.ones(len(X)) if weights is None else weights)
    merged, counts = np.zeros(len(X)), np.ones(len(X))
    merged[repeats.firsts] = repeats.weights
    if inputs_recur(X, repeats):
        counts[repeats.firsts] = count_observations(repeats, target_keys)
    return Merged(merged, counts if counts.max() > 1 else None)
