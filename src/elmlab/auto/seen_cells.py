"""Predict a row that has the inputs of training rows, from those rows' own targets.

A cell's value is the weighted mean of its targets and of a guess, the out-of-fold prediction, whose weight is the
prior. That is chosen by leaving out one observation at a time. It is near 0 for a table of fees, where a cell's rows
agree, and large for noisy counts that the members already explain.
"""

from collections.abc import Callable
from typing import NotRequired, TypedDict

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.boosting.losses import spread_loss
from elmlab.auto.cells import Observations, cell_keys
from elmlab.auto.conformal import ConformalScores, calibrate, error_sizes
from elmlab.auto.inputs import EncodedInputs
from elmlab.core import Array

_PRIORS = np.geomspace(0.01, 1e6, 49)  # in observations. The least keeps every class possible.
_NO_PRIOR = 1e-9  # for numbers that a cell's rows give exactly


class SeenCells(TypedDict):
    numbers: Array  # the cells' inputs
    codes: Integers
    values: Array  # cells x 1 in the target's units, or the probabilities of the classes
    spreads: NotRequired[Array]
    calibration: NotRequired[ConformalScores]


def _squared_loss(targets: Array, predictions: Array) -> Array:
    return np.square(targets - predictions).sum(axis=1)


def _log_loss(indicators: Array, probabilities: Array) -> Array:
    return -np.log(np.maximum((indicators * probabilities).sum(axis=1), np.finfo(float).tiny))


def _pool(
    seen: Observations, targets: Array, guesses: Array, priors: Array, loss: Callable[[Array, Array], Array]
) -> tuple[Array, Array]:
    """Return each cell's value, and each row's prediction with one of its observations left out.

    `targets` has a line for each distinct row, and `guesses` one for each cell.
    """
    cells, residuals = seen.cells, targets - guesses[seen.cells]
    weights, of_one = seen.weights[:, None], (seen.weights / seen.counts)[:, None]
    sums, totals = np.zeros(guesses.shape), np.zeros((len(guesses), 1))
    np.add.at(sums, cells, weights * residuals)
    np.add.at(totals, cells, weights)

    def left_out(prior: float) -> Array:
        return guesses[cells] + (sums[cells] - of_one * residuals) / (totals[cells] - of_one + prior)

    prior = min(priors * np.median(of_one), key=lambda prior: seen.weights @ loss(targets, left_out(prior)))
    return guesses + sums / (totals + prior), left_out(prior)


def fit_seen_classes(seen: Observations, inputs: EncodedInputs, probabilities: Array) -> SeenCells:
    """Return the cells' probabilities, given the out-of-fold ones of the merged rows."""
    indicators = np.eye(probabilities.shape[1])[seen.y.astype(int)]
    values = _pool(seen, indicators, probabilities[seen.row_of_cell], _PRIORS, _log_loss)[0]
    return SeenCells(numbers=inputs.numbers, codes=inputs.codes, values=values)


def fit_seen_numbers(
    seen: Observations, inputs: EncodedInputs, predictions: Array, spreads: Array
) -> tuple[SeenCells, Array]:
    """Return the cells' values and intervals, and each row's residual with one of its observations left out.

    `predictions` and `spreads` are the out-of-fold ones of the merged rows.
    """
    guesses = predictions[seen.row_of_cell, None]
    values, left_out = _pool(seen, seen.y[:, None], guesses, np.r_[_NO_PRIOR, _PRIORS], _squared_loss)
    residuals = seen.y - left_out[:, 0]

    # A cell of one observation is unknown once that is left out, so only the others show the errors in known cells.
    has_company = np.bincount(seen.cells, seen.counts)[seen.cells] > 1
    known, errors = seen.take(has_company), residuals[has_company]
    sizes = error_sizes(errors) * (np.abs(errors).mean() or np.finfo(np.float32).tiny)
    guesses = spreads[seen.row_of_cell, None]
    guesses *= np.average(sizes / guesses[known.cells, 0], weights=known.weights)
    own_spreads, left_out = _pool(known, sizes[:, None], guesses, _PRIORS, _spread_loss)
    calibration = calibrate(errors / left_out[:, 0], known.counts, round(known.counts.sum()), lopsided=True)
    cells = SeenCells(numbers=inputs.numbers, codes=inputs.codes, values=values)
    return cells | {"spreads": own_spreads[:, 0], "calibration": calibration}, residuals


def _spread_loss(sizes: Array, spreads: Array) -> Array:
    return spread_loss(sizes[:, 0], np.log(spreads[:, 0]))[0]


def find_cells(cells: SeenCells, inputs: EncodedInputs) -> tuple[Integers, Integers]:
    """Return the rows that have the inputs of a cell, and their cells."""
    known, keys = cell_keys(EncodedInputs(cells["numbers"], cells["codes"])), cell_keys(inputs)
    order = np.argsort(known)
    nearest = order[np.searchsorted(known, keys, sorter=order).clip(max=len(known) - 1)]
    rows = np.flatnonzero(known[nearest] == keys)
    return rows, nearest[rows]
