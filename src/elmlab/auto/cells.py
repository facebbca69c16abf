"""Merge the rows of each cell into one. A cell is all rows with the same inputs, and the same group.

The members are fitted to the cells' mean targets, and leave out a whole cell. So they learn to predict new inputs, and
no copy of a row can flatter them. `seen_inputs.py` adds what a cell's own rows say about it.
"""

from typing import NamedTuple

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.near_copies import near_copy_labels
from elmlab.auto.training_rows import MIN_ROWS, TrainingRows
from elmlab.common.in_python import warn_in_python
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.core import EPS, Array
from elmlab.core.repeats import Repeats, count_observations, find_repeats, inputs_recur, row_hashes
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers

_REPEATED_SHARE = 0.1  # of the observations. If so many repeat another's inputs, new rows are taken to do so too.
_FEW_TIMES = 4  # Up to here, any share of the rows may recur by chance.
_MANY_ROWS = 50  # Fewer rows with whole weights are plainly a table of counts.
_KEY_SURPRISE = 25  # The rows of each value of a key agree in their target by a chance of less than exp(-25).
_WEIGHTS_AS_COUNTS = (
    "AutoELM takes these whole weights for counts of rows, so it may predict a training row by that row's own target. "
    "If they are exposures or corrections, divide them by their mean."
)


class Observations(NamedTuple):
    """This tuple holds the distinct training rows."""

    y: Array
    weights: Array
    counts: Array  # of the observations that each stands for
    rows: Integers  # the merged row that each went into. Cells that are near-copies share one.

    def take(self, which: np.ndarray) -> "Observations":
        return Observations(self.y[which], self.weights[which], self.counts[which], self.rows[which])

    def merged(self, values: Array) -> Array:
        """Return the weighted mean of `values` in each merged row."""
        return _means(values, self.weights, self.rows)


class Recurring(NamedTuple):
    """This tuple holds the cells into which new rows are likely to fall."""

    columns: Integers  # that make a cell, among the numbers and then the codes: all, or one that determines the target
    inputs: Array  # cells x those columns
    cells: Integers  # of each of the `Observations`


def cell_keys(*blocks: np.ndarray) -> np.ndarray:
    """Return a hash of each row of the blocks side by side. All gaps are alike, although NaN has many bit patterns."""
    return row_hashes(
        *(np.where(gaps, np.inf, block) if (gaps := np.isnan(block)).any() else block for block in blocks)
    )


def distinct_rows(sample: TrainingRows) -> Repeats:
    return find_repeats(cell_keys(*sample.inputs, sample.shared_groups[:, None]), sample.y, sample.weights)


def _means(values: Array, weights: Array, labels: Integers) -> Array:
    """Return the weighted mean for each label, which is exact where the values are equal."""
    firsts = values[np.unique(labels, return_index=True)[1]]
    return firsts + np.bincount(labels, weights * (values - firsts[labels])) / np.bincount(labels, weights)


def _merge_near_copies(cells: TrainingRows, labels: Integers) -> TrainingRows:
    merged = cells.take(np.unique(labels, return_index=True)[1])
    for values, kept in [(cells.y, merged.y), *zip(cells.inputs.numbers.T, merged.inputs.numbers.T, strict=True)]:
        kept[:] = _means(values, cells.weights, labels)
    return merged._replace(weights=np.bincount(labels, cells.weights).astype(np.float64))


def _could_be_repeat_counts(weights: Array) -> bool:
    """Say whether the weights could come from rows that recur by chance: some once, some twice, and ever fewer often.

    One row alone may also recur most. Months of exposure, or a weight of 10 on one class, do not look so.
    """
    values, n_rows = np.unique(weights, return_counts=True)
    thins_out = 2 in values and (values[-1] <= _FEW_TIMES or n_rows[-1] <= n_rows.mean() / 2)
    return bool(values[0] == 1 and not (values % 1).any() and (thins_out or n_rows[-1] == 1))


def _whole_rows_recur(sample: TrainingRows, repeats: Repeats, counts: Array) -> bool:
    """Say whether new rows are likely to have all the inputs of a training row.

    Knowing a cell costs other rows nothing. So it is enough that some rows are repeated and others are not, although
    those repeats may be copies.
    """
    if counts.sum() * (1 - _REPEATED_SHARE) < len(repeats.cell_starts):
        return False
    return _could_be_repeat_counts(repeats.weights) or inputs_recur(sample.inputs.side_by_side(), repeats)


def _key_column(cells: TrainingRows) -> int | None:
    """Return the column whose value alone determines the target, as a product's code does its price, if there is one.

    The members would blur such a table, since they shrink rare categories and learn slowly what to ignore.
    """
    shares = np.unique(cells.y, return_counts=True)[1] / cells.n_rows
    surprise = -float(np.log(shares @ shares))  # that two rows have one target
    found, fewest = None, cells.n_rows - max(_KEY_SURPRISE / max(surprise, EPS), _REPEATED_SHARE * cells.n_rows)
    for column, values in enumerate([*cells.inputs.numbers.T, *cells.inputs.codes.T] if len(shares) < fewest else []):
        levels = find_repeats(cell_keys(values[:, None]), cells.y, cells.weights)
        if len(levels.cells) < fewest and not levels.is_mixed.any():
            found, fewest = column, len(levels.cells)
    return found


def _find_recurring(sample: TrainingRows, cells: TrainingRows, repeats: Repeats, counts: Array) -> Recurring | None:
    if not repeats.is_mixed.any() and (column := _key_column(cells)) is not None:
        values = cells.inputs.side_by_side()[:, [column]]
        _, firsts, levels = np.unique(cell_keys(values), return_index=True, return_inverse=True)
        return Recurring(np.array([column]), values[firsts], levels)
    if _whole_rows_recur(sample, repeats, counts):
        inputs = cells.inputs.side_by_side()
        return Recurring(np.arange(inputs.shape[1]), inputs, repeats.cells)
    return None


def merge_cells(
    sample: TrainingRows, rng: np.random.Generator, workers: Workers, are_classes: bool = False
) -> tuple[TrainingRows, Observations, Recurring | None]:
    """Return a row for each cell or set of near-copies, the rows behind them, and the cells that are likely to recur.

    The groups are numbered from 0 again. The order depends on the rows' values alone, so a weight of 2 is the same as
    a row given twice.
    """
    repeats = distinct_rows(sample)
    y, counts = sample.y[repeats.firsts], count_observations(repeats, sample.y)
    firsts = repeats.firsts[repeats.cell_starts]
    cells = sample.take(firsts)._replace(
        y=_means(y, repeats.weights, repeats.cells), weights=np.add.reduceat(repeats.weights, repeats.cell_starts)
    )
    # Rows of new groups are validated on the cells of other groups, so the members learn how far to trust those.
    recurring = None if sample.has_groups else _find_recurring(sample, cells, repeats, counts)
    if recurring and _MANY_ROWS < sample.n_rows < counts.sum() * (1 - _REPEATED_SHARE):
        warn_in_python([DataWarning(WarningKind.WEIGHTS, _WEIGHTS_AS_COUNTS)])
    compared = cells.y if are_classes else standard_scaling(cells.y[:, None]).apply(cells.y)
    labels = near_copy_labels(cells, sample.shared_groups[firsts], compared, rng, workers)
    if MIN_ROWS <= labels.max() + 1 < cells.n_rows:
        merged = _merge_near_copies(cells, labels)
    else:
        merged, labels = cells, np.arange(cells.n_rows)
    numbered = np.unique(merged.groups, return_inverse=True)[1] if sample.has_groups else np.arange(merged.n_rows)
    are_counted = recurring or repeats.is_mixed.any()  # Otherwise a repeat is a copy, or its weight no count.
    observations = Observations(y, repeats.weights, counts if are_counted else np.ones(len(y)), labels[repeats.cells])
    return merged._replace(groups=numbered), observations, recurring
