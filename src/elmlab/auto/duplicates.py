"""Merge the rows of each duplicate group into one. A duplicate group is all rows with the same inputs.

The members are fitted to the duplicate groups' mean targets, and leave out a whole one. So they learn to predict new
inputs, and no copy of a row can flatter them. `seen_inputs.py` adds what a duplicate group's own rows say about it.

A plain "group" is one of the user's `groups`. Rows of different groups are never merged.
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
    """The distinct training rows, before they are merged. Two of them differ in an input or in the target."""

    y: Array
    weights: Array
    counts: Array  # of the observations that each stands for
    rows: Integers  # the merged row that each went into. Near-copies share one.

    def take(self, which: np.ndarray) -> "Observations":
        return Observations(self.y[which], self.weights[which], self.counts[which], self.rows[which])

    def merged(self, values: Array) -> Array:
        """Return the weighted mean of `values` in each merged row."""
        return _means(values, self.weights, self.rows)


class Recurring(NamedTuple):
    """The duplicate groups into which new rows are likely to fall."""

    columns: Integers  # that are compared, among the numbers and then the codes: all, or one that determines the target
    inputs: Array  # duplicate groups x those columns
    labels: Integers  # the duplicate group of each of the `Observations`


def input_keys(*blocks: np.ndarray) -> np.ndarray:
    """Return a hash of each row of the blocks side by side. Missing values are alike, whatever their NaN's bits."""
    comparable = []
    for block in blocks:
        is_missing = np.isnan(block)
        comparable.append(np.where(is_missing, np.inf, block) if is_missing.any() else block)
    return row_hashes(*comparable)


def distinct_rows(sample: TrainingRows) -> Repeats:
    keys = input_keys(sample.inputs.numbers, sample.inputs.codes, sample.shared_groups[:, None])
    return find_repeats(keys, sample.y, sample.weights)


def first_of_each(labels: Integers) -> Integers:
    """Return the index at which each label first occurs, in the order of the labels."""
    return np.unique(labels, return_index=True)[1]


def _means(values: Array, weights: Array, labels: Integers) -> Array:
    """Return the weighted mean for each label, which is exact where the values are equal."""
    firsts = values[first_of_each(labels)]
    return firsts + np.bincount(labels, weights * (values - firsts[labels])) / np.bincount(labels, weights)


def _merge_near_copies(sample: TrainingRows, labels: Integers) -> TrainingRows:
    merged = sample.take(first_of_each(labels))
    for values, means in zip(sample.inputs.numbers.T, merged.inputs.numbers.T, strict=True):
        means[:] = _means(values, sample.weights, labels)
    return merged._replace(
        y=_means(sample.y, sample.weights, labels), weights=np.bincount(labels, sample.weights).astype(np.float64)
    )


def _could_be_repeat_counts(weights: Array) -> bool:
    """Say whether the weights could come from rows that recur by chance: some once, some twice, and ever fewer often.

    One row alone may also recur most. Months of exposure, or a weight of 10 on one class, do not look so.
    """
    values, n_rows = np.unique(weights, return_counts=True)
    if values[0] != 1 or (values % 1).any():
        return False
    thins_out = 2 in values and (values[-1] <= _FEW_TIMES or n_rows[-1] <= n_rows.mean() / 2)
    return bool(thins_out or n_rows[-1] == 1)


def _whole_rows_recur(sample: TrainingRows, repeats: Repeats, counts: Array) -> bool:
    """Say whether new rows are likely to have all the inputs of a training row.

    Knowing a duplicate group costs other rows nothing. So it is enough that some rows are repeated and others are not,
    although those repeats may be copies.
    """
    if counts.sum() * (1 - _REPEATED_SHARE) < len(repeats.group_starts):
        return False
    return _could_be_repeat_counts(repeats.weights) or inputs_recur(sample.inputs.side_by_side(), repeats)


def _key_column(merged: TrainingRows) -> int | None:
    """Return the column whose value alone determines the target, as a product's code does its price, if there is one.

    The members would blur such a table, since they shrink rare categories and learn slowly what to ignore.
    """
    target_shares = np.unique(merged.y, return_counts=True)[1] / merged.n_rows
    surprise = -float(np.log(target_shares @ target_shares))  # that two rows have one target
    least_repeats = max(_KEY_SURPRISE / max(surprise, EPS), _REPEATED_SHARE * merged.n_rows)
    fewest_values = merged.n_rows - least_repeats
    if len(target_shares) >= fewest_values:  # A key has at least as many values as the target.
        return None

    key_column = None
    for column, values in enumerate([*merged.inputs.numbers.T, *merged.inputs.codes.T]):
        by_value = find_repeats(input_keys(values[:, None]), merged.y, merged.weights)
        if len(by_value.firsts) < fewest_values and not by_value.is_mixed.any():
            key_column = column
            fewest_values = len(by_value.firsts)
    return key_column


def _find_recurring(sample: TrainingRows, merged: TrainingRows, repeats: Repeats, counts: Array) -> Recurring | None:
    key_column = None if repeats.is_mixed.any() else _key_column(merged)
    if key_column is not None:
        values = merged.inputs.side_by_side()[:, [key_column]]
        _, firsts, labels = np.unique(input_keys(values), return_index=True, return_inverse=True)
        return Recurring(np.array([key_column]), values[firsts], labels)
    if _whole_rows_recur(sample, repeats, counts):
        inputs = merged.inputs.side_by_side()
        return Recurring(np.arange(inputs.shape[1]), inputs, repeats.groups)
    return None


def merge_duplicates(
    sample: TrainingRows, rng: np.random.Generator, workers: Workers, are_classes: bool = False
) -> tuple[TrainingRows, Observations, Recurring | None]:
    """Return a row for each duplicate group or set of near-copies, the rows behind them, and what is likely to recur.

    The groups are numbered from 0 again. The order depends on the rows' values alone, so a weight of 2 is the same as
    a row given twice.
    """
    repeats = distinct_rows(sample)
    y = sample.y[repeats.firsts]
    counts = count_observations(repeats, sample.y)
    firsts = repeats.firsts[repeats.group_starts]
    merged = sample.take(firsts)._replace(
        y=_means(y, repeats.weights, repeats.groups), weights=np.add.reduceat(repeats.weights, repeats.group_starts)
    )

    # Rows of new groups are validated on the duplicates in other groups, so the members learn how far to trust those.
    recurring = None if sample.has_groups else _find_recurring(sample, merged, repeats, counts)
    if recurring and _MANY_ROWS < sample.n_rows < counts.sum() * (1 - _REPEATED_SHARE):
        warn_in_python([DataWarning(WarningKind.WEIGHTS, _WEIGHTS_AS_COUNTS)])
    if not recurring and not repeats.is_mixed.any():  # A repeat is then a copy, or its weight no count.
        counts = np.ones(len(y))

    compared_y = merged.y if are_classes else standard_scaling(merged.y[:, None]).apply(merged.y)
    labels = near_copy_labels(merged, sample.shared_groups[firsts], compared_y, rng, workers)
    if MIN_ROWS <= labels.max() + 1 < merged.n_rows:
        merged = _merge_near_copies(merged, labels)
    else:
        labels = np.arange(merged.n_rows)

    groups = np.unique(merged.groups, return_inverse=True)[1] if sample.has_groups else np.arange(merged.n_rows)
    observations = Observations(y, repeats.weights, counts, rows=labels[repeats.groups])
    return merged._replace(groups=groups), observations, recurring
