"""Fit AutoELM to rows that have an order in time, so that its intervals and any trend hold for later rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.conformal import calibrate
from elmlab.auto.drift import find_clocks, find_time_column, fit_drift
from elmlab.auto.fitted import RegressionModel
from elmlab.auto.losses import PoissonLoss
from elmlab.auto.recipe import Recipe
from elmlab.auto.regression import find_floor, fit_rows, kept_errors, with_the_total
from elmlab.auto.training_rows import MIN_ROWS, TrainingRows
from elmlab.core.threads import Workers

_EARLIER_SHARE = 2 / 3  # of ordered rows, from which the others are predicted


def _earlier_and_later(sample: TrainingRows, ranks: Integers) -> tuple[TrainingRows, TrainingRows]:
    """Split the rows in time. Rows of one time stay together."""
    boundary = np.quantile(ranks, _EARLIER_SHARE, method="lower")
    is_later = ranks > boundary if ranks.max() > boundary else ranks == boundary
    earlier = sample.take(np.flatnonzero(~is_later))
    later = sample.take(np.flatnonzero(is_later))

    if earlier.n_rows < MIN_ROWS:
        raise ValueError(
            f"order_by leaves {earlier.n_rows} earlier rows to predict later ones from; {MIN_ROWS} are needed."
        )
    if earlier.n_groups == 1:
        earlier = earlier._replace(groups=np.arange(earlier.n_rows))
    return earlier, later


def fit_ordered_model(
    sample: TrainingRows,
    ranks: Integers,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
    has_stretches: bool = False,
) -> RegressionModel:
    """Fit to all rows, and calibrate the intervals on the later ones, as a second model predicts them from the rest.

    If the time is an input, those later rows also decide whether its latest effect stays, goes on as a straight trend,
    or is left to the other inputs. With `has_stretches`, the groups only cut the time, so that the intervals are for
    new rows and not for new groups.
    """
    earlier, later = _earlier_and_later(sample, ranks)
    time_column = find_time_column(sample.inputs, ranks)

    def fit_as_given(rows: TrainingRows) -> RegressionModel:
        return fit_rows(rows, recipe, rng, workers)

    def fit_without_time(is_clock: np.ndarray, rows: TrainingRows) -> RegressionModel:
        numbers = np.where(is_clock, np.nan, rows.inputs.numbers)  # A column without values gives no feature.
        inputs = rows.inputs._replace(numbers=numbers)
        return fit_as_given(rows._replace(inputs=inputs))

    def fit_with_drift(time_column: int, rows: TrainingRows) -> RegressionModel:
        drift = fit_drift(rows, time_column, rng)
        model = fit_as_given(rows._replace(y=rows.y - drift.predict(rows.inputs)))
        return replace(model, drift=drift, floor=find_floor(rows.y))

    fits: list[Callable[[TrainingRows], RegressionModel]] = [fit_as_given]
    if time_column is not None:
        is_clock = find_clocks(sample.inputs, time_column)
        fits.append(partial(fit_without_time, is_clock))
        if not isinstance(recipe.loss, PoissonLoss):  # What a straight trend leaves of a count may be negative.
            fits.append(partial(fit_with_drift, time_column))

    trials = []
    for fit in fits:
        model = fit(earlier)
        trials.append(model.evaluate(later.inputs, model.prepared, with_spreads=True))
    best = int(np.argmin([later.weights @ np.square(later.y - trial.means) for trial in trials]))

    residuals = later.y - trials[best].means
    # The intervals are symmetric, since a drift may turn.
    n_draws = later.n_rows if has_stretches else later.n_groups
    calibration = calibrate(residuals / trials[best].spreads, later.weights, n_draws, lopsided=False)

    model = fits[best](sample)
    model = replace(model, calibration=calibration, errors=kept_errors(residuals, later.weights))
    if model.seen is not None:
        model = replace(model, seen=replace(model.seen, calibration=calibration))
    return with_the_total(model, sample)
