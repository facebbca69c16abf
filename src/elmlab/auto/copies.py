"""Merge the copies of a row into one, with their summed weight.

Left out one at a time, each copy would be predicted by the others, so the fit would interpolate and its intervals
would be far too narrow. Rows that share their inputs but not their target are no copies: they show the noise.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from elmlab.auto import Floats, Integers
from elmlab.auto.kernel.functions import Points, distances
from elmlab.auto.kernel.partition import grow_partition
from elmlab.auto.training_rows import MIN_ROWS, TrainingRows
from elmlab.core import Array
from elmlab.core.ridge.duplicates import row_hashes
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers

# Near-copies are close in standard deviations, and far closer to each other than to any other row.
_INPUT_TOLERANCE, _TARGET_TOLERANCE, _GAP = 0.05, 0.1, 0.2
_LEAF_ROWS, _SEARCHES = 256, 2  # They are sought among neighbours; a cut may part them, but hardly in both searches.
_OUTSIDE = 1e3  # standard deviations: where a gap lies, and how far apart the levels of a text column are


def _merge(sample: TrainingRows, labels: Integers) -> TrainingRows:
    """Merge the rows of each label into one, at their mean, in the order of the labels."""
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    merged = sample.take(firsts)._replace(weights=np.bincount(labels, sample.weights).astype(np.float64))
    if len(firsts) < sample.n_rows:
        for values, kept in [(sample.y, merged.y), *zip(sample.inputs.numbers.T, merged.inputs.numbers.T, strict=True)]:
            kept += np.bincount(labels, sample.weights * (values - kept[labels])) / merged.weights
    return merged


def _without_exact_copies(sample: TrainingRows, groups: Integers) -> tuple[TrainingRows, Integers]:
    """Return the rows with exact copies merged, and their groups.

    The order depends on the rows' values alone, so a weight of 2 is the same as a row given twice.
    """
    numbers = sample.inputs.numbers
    if (gaps := np.isnan(numbers)).any():
        numbers = np.where(gaps, np.inf, numbers)  # NaN has many bit patterns.
    cells = row_hashes(numbers, np.column_stack([sample.inputs.codes, groups]))
    order = np.lexsort([sample.y, cells])
    y, starts_cell = sample.y[order], np.r_[True, np.diff(cells[order]) != 0]
    firsts = np.flatnonzero(starts_cell)
    disagrees = y[firsts] != y[np.r_[firsts[1:], len(y)] - 1]
    starts_row = starts_cell | disagrees[starts_cell.cumsum() - 1]
    if np.count_nonzero(starts_row) < MIN_ROWS:
        starts_row[:] = True
    labels = np.empty(len(y), int)
    labels[order] = starts_row.cumsum()
    return _merge(sample, labels), groups[order[starts_row]]


def first_copies(squares: Floats, y: Array, limit: float) -> Integers:
    """Return the first near-copy of each row, which may be the row itself, given the rows' squared distances."""
    firsts = np.arange(len(y))
    rows = np.flatnonzero(np.count_nonzero(squares <= limit, axis=1) > 1)
    nearest = np.argsort(squares[rows], axis=1)
    ordered = squares[rows[:, None], nearest]
    agrees = (ordered <= limit) & (np.abs(y[nearest] - y[rows, None]) <= _TARGET_TOLERANCE)
    all_agree = np.logical_and.accumulate(agrees, axis=1)
    is_last_copy = all_agree[:, :-1] & (ordered[:, :-1] < _GAP**2 * ordered[:, 1:])
    is_copy = np.logical_or.accumulate(is_last_copy[:, ::-1], axis=1)[:, ::-1]
    firsts[rows] = np.where(is_copy, nearest[:, :-1], rows[:, None]).min(axis=1, initial=len(y))
    return firsts


def _near_copy_labels(
    sample: TrainingRows, groups: Integers, y: Array, rng: np.random.Generator, workers: Workers
) -> Integers:
    numbers, n_rows = sample.inputs.numbers, sample.n_rows
    codes = np.column_stack([sample.inputs.codes, groups]).astype(np.int32)
    layout = np.zeros((n_rows, numbers.shape[1] + codes.shape[1]), np.float32)
    for column, values in zip(layout.T, [*numbers.T, *codes.T], strict=True):
        present = ~np.isnan(values)
        if present.any():
            column[present] = standard_scaling(values[present, None]).apply(values[present])
    limit = _INPUT_TOLERANCE**2 * np.count_nonzero(layout[:, : numbers.shape[1]].any(axis=0))

    def search(own: np.random.Generator) -> Integers:
        firsts = np.empty(n_rows, int)
        for leaf in grow_partition(layout, _LEAF_ROWS, own)[1]:
            coordinates = np.where(np.isnan(numbers[leaf]), np.float32(_OUTSIDE), layout[leaf, : numbers.shape[1]])
            leaf_codes = np.ascontiguousarray(codes[leaf].T)
            points = Points(coordinates.T.copy(), leaf_codes, np.full(leaf_codes.shape, _OUTSIDE, np.float32))
            firsts[leaf] = leaf[first_copies(distances(points, points, False, False), y[leaf], limit)]
        return firsts

    firsts = np.concatenate(workers.map(search, rng.spawn(_SEARCHES)))
    links = coo_array((np.ones(len(firsts)), (np.tile(np.arange(n_rows), _SEARCHES), firsts)), shape=(n_rows, n_rows))
    return connected_components(links, directed=False)[1]


def merge_copies(
    sample: TrainingRows, rng: np.random.Generator, workers: Workers, are_classes: bool = False
) -> TrainingRows:
    """Merge exact and near copies, and number the groups from 0 again. Rows of different groups are never merged."""
    has_groups = sample.n_groups < sample.n_rows
    sample, groups = _without_exact_copies(sample, sample.groups if has_groups else np.zeros(sample.n_rows, int))
    y = sample.y if are_classes else standard_scaling(sample.y[:, None]).apply(sample.y)
    labels = _near_copy_labels(sample, groups, y, rng, workers)
    if MIN_ROWS <= labels.max() + 1 < sample.n_rows:
        sample = _merge(sample, labels)
    numbered = np.unique(sample.groups, return_inverse=True)[1] if has_groups else np.arange(sample.n_rows)
    return sample._replace(groups=numbered)
