"""Merge the rows of each cell into one. A cell is all rows with the same inputs, and the same group.

The members are fitted to the cells' mean targets, and leave out a whole cell. So they learn to predict new inputs, and
no copy of a row can flatter them. `seen_cells.py` adds what a cell's own rows say about it.
"""

from typing import NamedTuple

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.near_copies import near_copy_labels
from elmlab.auto.training_rows import MIN_ROWS, TrainingRows
from elmlab.core import Array
from elmlab.core.repeats import Repeats, count_observations, find_repeats, inputs_recur, row_hashes
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers

_REPEATED_SHARE = 0.1  # of the observations. If so many repeat another's inputs, new rows are taken to do so too.


class Observations(NamedTuple):
    """This tuple holds the distinct training rows, and says how they were merged."""

    y: Array
    weights: Array
    counts: Array  # of the observations that each stands for
    cells: Integers
    row_of_cell: Integers  # the merged row. Cells that are near-copies share one.
    recurring: EncodedInputs | None  # each cell's inputs, if new rows are likely to have them

    @property
    def rows(self) -> Integers:
        return self.row_of_cell[self.cells]

    def take(self, rows: np.ndarray) -> "Observations":
        return self._replace(
            y=self.y[rows], weights=self.weights[rows], counts=self.counts[rows], cells=self.cells[rows]
        )

    def merged(self, values: Array) -> Array:
        """Return the weighted mean of `values` in each merged row."""
        return _means(values, self.weights, self.rows)


def cell_keys(inputs: EncodedInputs, groups: Integers | None = None) -> np.ndarray:
    numbers = inputs.numbers
    if (gaps := np.isnan(numbers)).any():
        numbers = np.where(gaps, np.inf, numbers)  # NaN has many bit patterns.
    return row_hashes(numbers, inputs.codes, np.zeros((len(numbers), 1)) if groups is None else groups[:, None])


def distinct_rows(sample: TrainingRows) -> Repeats:
    return find_repeats(
        cell_keys(sample.inputs, sample.groups if sample.has_groups else None), sample.y, sample.weights
    )


def _means(values: Array, weights: Array, labels: Integers) -> Array:
    """Return the weighted mean for each label, which is exact where the values are equal."""
    firsts = values[np.unique(labels, return_index=True)[1]]
    return firsts + np.bincount(labels, weights * (values - firsts[labels])) / np.bincount(labels, weights)


def _merge_near_copies(cells: TrainingRows, labels: Integers) -> TrainingRows:
    merged = cells.take(np.unique(labels, return_index=True)[1])
    for values, kept in [(cells.y, merged.y), *zip(cells.inputs.numbers.T, merged.inputs.numbers.T, strict=True)]:
        kept[:] = _means(values, cells.weights, labels)
    return merged._replace(weights=np.bincount(labels, cells.weights).astype(np.float64))


def _counts_if_recurring(sample: TrainingRows, repeats: Repeats) -> Array | None:
    """Return the observations in each distinct row, or None if new rows will hardly fall into known cells.

    Knowing a cell costs other rows nothing. So it is enough that some rows are repeated and others are not, although
    those repeats may be copies.
    """
    counts = count_observations(repeats, sample.y)
    if sample.has_groups or counts.sum() * (1 - _REPEATED_SHARE) < len(repeats.cell_starts):
        return None
    are_partly_repeated = repeats.weights.min() == 1 and (repeats.weights % 1 == 0).all()
    return counts if are_partly_repeated or inputs_recur(np.hstack(sample.inputs), repeats) else None


def merge_cells(
    sample: TrainingRows, rng: np.random.Generator, workers: Workers, are_classes: bool = False
) -> tuple[TrainingRows, Observations]:
    """Return a row for each cell or set of near-copies, with the groups numbered from 0, and the rows behind them.

    The order depends on the rows' values alone, so a weight of 2 is the same as a row given twice.
    """
    repeats = distinct_rows(sample)
    y, counts = sample.y[repeats.firsts], _counts_if_recurring(sample, repeats)
    cells = sample.take(repeats.firsts[repeats.cell_starts])._replace(
        y=_means(y, repeats.weights, repeats.cells), weights=np.add.reduceat(repeats.weights, repeats.cell_starts)
    )
    groups = cells.groups if sample.has_groups else np.zeros(cells.n_rows, int)
    compared = cells.y if are_classes else standard_scaling(cells.y[:, None]).apply(cells.y)
    labels = near_copy_labels(cells, groups, compared, rng, workers)
    if MIN_ROWS <= labels.max() + 1 < cells.n_rows:
        merged = _merge_near_copies(cells, labels)
    else:
        merged, labels = cells, np.arange(cells.n_rows)
    numbered = np.unique(merged.groups, return_inverse=True)[1] if sample.has_groups else np.arange(merged.n_rows)
    recurring, counts = (None, np.ones(len(y))) if counts is None else (cells.inputs, counts)
    return merged._replace(groups=numbered), Observations(y, repeats.weights, counts, repeats.cells, labels, recurring)
