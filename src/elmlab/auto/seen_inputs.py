"""Predict a row that has the inputs of training rows, from those rows' own targets.

A cell's value is the weighted mean of its targets and of a guess, the out-of-fold prediction, whose weight is the
prior. That is chosen by leaving out one observation at a time. It is near 0 for a table of fees, where a cell's rows
agree, and large for noisy counts that the members already explain.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.boosting.losses import spread_loss
from elmlab.auto.cells import Observations, Recurring
from elmlab.auto.conformal import ConformalScores, calibrate, error_sizes
from elmlab.common.records import stored
from elmlab.core import Array

_PRIORS = np.geomspace(0.01, 1e6, 49)  # in observations. The least keeps every class possible.
_NO_PRIOR = 1e-9  # for numbers that a cell's rows give exactly
_TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True, eq=False)
class SeenInputs:
    """The inputs of the duplicate groups, by which a new row is matched to one."""

    columns: Integers  # that are compared, among the numbers and then the codes: all, or one that determines the target
    inputs: Array  # duplicate groups x those columns


@stored
@dataclass(frozen=True, eq=False)
class SeenTargets(SeenInputs):
    """What a regressor predicts for each duplicate group, in the target's units."""

    means: Array
    spreads: Array
    calibration: ConformalScores


@stored
@dataclass(frozen=True, eq=False)
class SeenClasses(SeenInputs):
    """What a classifier predicts for each duplicate group."""

    probabilities: Array  # duplicate groups x classes


def _squared_loss(targets: Array, predictions: Array) -> Array:
    return np.square(targets - predictions)[:, 0]


def _spread_loss(sizes: Array, spreads: Array) -> Array:
    return spread_loss(sizes[:, 0], np.log(spreads[:, 0]))[0]


def _log_loss(indicators: Array, probabilities: Array) -> Array:
    return -np.log(np.maximum((indicators * probabilities).sum(axis=1), _TINY))


def _pool(
    seen: Observations,
    cells: Integers,
    targets: Array,
    guesses: Array,
    priors: Array,
    loss: Callable[[Array, Array], Array],
) -> tuple[Array, Array]:
    """Return each cell's value, and each distinct row's prediction with one of its observations left out.

    `cells` and `targets` have a line for each distinct row, and `guesses` one for each cell.
    """
    residuals, weights, of_one = targets - guesses[cells], seen.weights[:, None], (seen.weights / seen.counts)[:, None]
    sums, totals = np.zeros(guesses.shape), np.zeros((len(guesses), 1))
    np.add.at(sums, cells, weights * residuals)
    np.add.at(totals, cells, weights)
    sums_of_others, others = sums[cells] - of_one * residuals, np.maximum(totals[cells] - of_one, 0)

    def left_out(prior: float) -> Array:
        return guesses[cells] + sums_of_others / (others + prior)

    prior = min(priors * np.median(of_one), key=lambda prior: seen.weights @ loss(targets, left_out(prior)))
    return guesses + sums / (totals + prior), left_out(prior)


def _row_of_each_cell(seen: Observations, recurring: Recurring) -> Integers:
    return seen.rows[np.unique(recurring.cells, return_index=True)[1]]


def fit_seen_classes(seen: Observations, recurring: Recurring, probabilities: Array) -> SeenClasses:
    """Return the cells' probabilities, given the out-of-fold ones of the merged rows."""
    indicators = np.eye(probabilities.shape[1])[seen.y.astype(int)]
    guesses = probabilities[_row_of_each_cell(seen, recurring)]
    values = _pool(seen, recurring.cells, indicators, guesses, _PRIORS, _log_loss)[0]
    return SeenClasses(columns=recurring.columns, inputs=recurring.inputs, probabilities=values)


def fit_seen_numbers(
    seen: Observations, recurring: Recurring, predictions: Array, spreads: Array
) -> tuple[SeenTargets, Array, Array]:
    """Return the cells' values and intervals, and each distinct row's residual and spread without one observation.

    `predictions` and `spreads` are the out-of-fold ones of the merged rows. A row's spread is NaN if its cell is
    unknown without it.
    """
    (columns, inputs, cells), rows = recurring, _row_of_each_cell(seen, recurring)
    priors = np.r_[_NO_PRIOR, _PRIORS]
    values, left_out = _pool(seen, cells, seen.y[:, None], predictions[rows, None], priors, _squared_loss)
    residuals = seen.y - left_out[:, 0]

    # A cell of one observation is unknown once that is left out, so only the others show the errors in known cells.
    has_company = np.bincount(cells, seen.counts)[cells] > 1
    known, cells, errors = seen.take(has_company), cells[has_company], residuals[has_company]
    sizes = error_sizes(errors) * max(np.abs(errors).mean(), _NO_PRIOR * spreads.mean())
    guesses = spreads[rows] * np.average(sizes / spreads[rows][cells], weights=known.weights)
    own_spreads, left_out = _pool(known, cells, sizes[:, None], guesses[:, None], _PRIORS, _spread_loss)
    calibration = calibrate(errors / left_out[:, 0], known.counts, round(known.counts.sum()), lopsided=True)
    fitted = SeenTargets(
        columns=columns, inputs=inputs, means=values[:, 0], spreads=own_spreads[:, 0], calibration=calibration
    )
    row_spreads = np.full(len(residuals), np.nan)
    row_spreads[has_company] = left_out[:, 0]
    return fitted, residuals, row_spreads
