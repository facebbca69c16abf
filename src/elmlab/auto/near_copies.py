"""Find near-copies: rows that differ by little more than rounding, in their inputs and in their target."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from elmlab.auto import Floats, Integers
from elmlab.auto.kernel.functions import Points, distances
from elmlab.auto.kernel.partition import grow_partition
from elmlab.auto.training_rows import TrainingRows
from elmlab.core import Array
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers

# Near-copies are close in standard deviations, and far closer to each other than to any other row.
_INPUT_TOLERANCE, _TARGET_TOLERANCE, _GAP = 0.05, 0.1, 0.2
_LEAF_ROWS, _SEARCHES = 256, 2  # They are sought among neighbours; a cut may part them, but hardly in both searches.
_OUTSIDE = 1e3  # standard deviations: where a gap lies, and how far apart the levels of a text column are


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


def near_copy_labels(
    sample: TrainingRows, groups: Integers, y: Array, rng: np.random.Generator, workers: Workers
) -> Integers:
    """Return a label for each row, which its near-copies share. Rows of different groups are never near-copies."""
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
