"""Fit AutoELM to one output: grow the members, stack them, correct what is left, and calibrate the intervals.

Each stage hands on out-of-fold predictions for the training rows: ones that were made without the row and its group.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from elmlab.auto import Integers
from elmlab.auto.boosting.binning import Binned, to_bins
from elmlab.auto.boosting.losses import spread_loss
from elmlab.auto.boosting.trees import BoostedTrees, Boosting, fit_trees
from elmlab.auto.cells import Observations, distinct_rows, merge_cells
from elmlab.auto.conformal import calibrate, error_sizes, evenly_ranked
from elmlab.auto.drift import find_clock, fit_drift
from elmlab.auto.features import Rows, learn_features
from elmlab.auto.fitted import Member, Prediction, RegressionModel
from elmlab.auto.kernel.members import fit_kernel_candidates, needs_cross_fitting
from elmlab.auto.kernel.parameters import first_lengths
from elmlab.auto.kernel.variance import VarianceProcess, fit_variance_process
from elmlab.auto.linear import Trend, find_trend, fit_linear
from elmlab.auto.losses import Loss, LossStage, PoissonLoss, PoissonStage
from elmlab.auto.recipe import Recipe
from elmlab.auto.seen_inputs import fit_seen_numbers
from elmlab.auto.stacking import stack_weights
from elmlab.auto.target_encoding import fit_offsets
from elmlab.auto.target_scales import learn_scale
from elmlab.auto.training_rows import MIN_ROWS, TrainingRows
from elmlab.common.in_python import warn_in_python
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.core import Array
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import Workers
from elmlab.data.far_targets import far_targets

_MEMBER_BOOSTING = Boosting("Boosting trees", depth=6, rate=0.2, ridge=3)
_CORRECTION_BOOSTING = Boosting("Correcting", depth=4, rate=0.15, ridge=30)
_SPREAD_BOOSTING = Boosting("Measuring the noise", depth=2, rate=0.2, ridge=20, loss=spread_loss)
_FEATURES_A_PREDICTION = 5  # Among the features tried for a split, the prediction stands once for so many features.
# of the target's variance. A flatter leave-one-out prediction betrays its row's target, by being lower if that is high.
_LEAST_EXPLAINED = 0.1
_TREE_PREFERENCE, _LINEAR_PREFERENCE = 0.3, 0.01  # prior weights in the stack, beside 1 for all kernel members
_FLOOR_SHARE = 0.5  # of the lowest target. A positive target is not predicted below it: new ones seldom are that low.
_MAX_ERRORS_KEPT = 10_000
_EARLIER_SHARE = 2 / 3


class _Fit(NamedTuple):
    """This tuple holds what the stages of a fit share."""

    sample: TrainingRows
    rows: Rows
    binned: list[Binned]
    recipe: Recipe
    rng: np.random.Generator
    workers: Workers

    def boost(
        self, y: Array, boosting: Boosting, prediction: Array | None = None, start: Array | None = None
    ) -> tuple[BoostedTrees, Array]:
        """Fit boosted trees to y on the features, with `prediction` as one more feature if it is given."""
        binned, pool = self.binned, np.arange(len(self.binned))
        if prediction is not None and (prediction.var() > _LEAST_EXPLAINED or not binned):
            binned = [*binned, to_bins(prediction)]
            pool = np.r_[pool, np.full(1 + len(pool) // _FEATURES_A_PREDICTION, len(pool))]
        sample, n_rounds = self.sample._replace(y=y), self.recipe.boosting_rounds
        return fit_trees(binned, pool, sample, boosting, n_rounds, self.rng, self.workers, start)


class _Stack(NamedTuple):
    members: list[Member]
    weights: Array
    out_of_fold: Array
    trend: Trend | None = None
    variance: VarianceProcess | None = None
    widening: Array | float = 1.0  # of each training row's spread, out of fold


def _stack(fit: _Fit, values: Array, lengths: Array, cross_fitted: bool) -> _Stack:
    sample, recipe = fit.sample, fit.recipe
    of_kernels = fit_kernel_candidates(sample, fit.rows, lengths, cross_fitted, recipe, fit.rng, fit.workers)
    n_kernel = len(of_kernels) * len(recipe.scales)
    others: list[tuple[Any, Array]] = []
    preferences = [1 / n_kernel] * n_kernel
    if recipe.tree_member:
        others.append(fit.boost(sample.y, _MEMBER_BOOSTING))
        preferences.append(_TREE_PREFERENCE)
    if recipe.linear_member:
        others.append(fit_linear(sample, values, fit.rng))
        preferences.append(_LINEAR_PREFERENCE)
    candidates = np.column_stack(
        [*(candidate.out_of_fold for candidate in of_kernels), *(out_of_fold for _, out_of_fold in others)]
    )
    weights = stack_weights(candidates, sample.y, sample.weights, np.array(preferences))

    weighed: list[tuple[Member, float]] = []
    for candidate, on_scales in zip(of_kernels, weights[:n_kernel].reshape(len(of_kernels), -1), strict=True):
        if total := on_scales.sum():
            weighed += [
                (replace(member, shares=on_scales / total), total / len(candidate.members))
                for member in candidate.members
            ]
    weighed += [(member, weight) for (member, _), weight in zip(others, weights[n_kernel:], strict=True) if weight]
    members, member_weights = zip(*weighed, strict=True)
    out_of_fold = candidates @ weights
    trend = find_trend(*others[-1], out_of_fold, sample) if recipe.linear_member else None
    first = of_kernels[0].members[0]
    variance, widening = fit_variance_process(
        first.metrics, first.spreads, of_kernels[0].noise, fit.rows, sample.groups
    )
    return _Stack(list(members), np.array(member_weights), out_of_fold, trend, variance, widening)


def _correct(fit: _Fit, out_of_fold: Array) -> tuple[list[Array], BoostedTrees, Array]:
    """Fit what the stack's residuals still show: first an offset for each level of text, then boosted trees.

    Return the offsets, the trees, and the corrected out-of-fold predictions.
    """
    sample, offsets = fit.sample, []
    for codes in fit.rows.codes.T:
        own, left_out = fit_offsets(codes, sample.y - out_of_fold, sample.weights, sample.groups)
        offsets.append(own)
        out_of_fold = out_of_fold + left_out
    correction, left_out = fit.boost(sample.y - out_of_fold, _CORRECTION_BOOSTING, out_of_fold)
    return offsets, correction, out_of_fold + left_out


def _fit_loss(fit: _Fit, loss: Loss, seen: Observations, of_stack: Array, means: Array, spreads: Array) -> LossStage:
    """Fit the loss's stage to the observations themselves, since a merged row's mean target hides their spread."""
    binned = [Binned(own.bins[seen.rows], own.thresholds) for own in fit.binned]

    def boost(y: Array, factors: Array, start: Array, boosting: Boosting) -> tuple[BoostedTrees, Array]:
        sample = fit.sample.take(seen.rows)._replace(weights=seen.weights * factors).with_relative_weights()
        return fit._replace(sample=sample, binned=binned).boost(y, boosting, of_stack[seen.rows], start)

    return loss.fit(seen.y, seen.weights, means, spreads, boost)


def _kept_errors(residuals: Array, counts: Array) -> Array:
    return evenly_ranked(np.abs(residuals), counts, _MAX_ERRORS_KEPT)


def _level_target(sample: TrainingRows) -> Array:
    """Return the target that encodes levels of text: the mean of its plain and log scales, as the members use both."""
    return np.mean([learn_scale(kind, sample.y, sample.weights)[1] for kind in ("plain", "log")], axis=0)


def _without_far_targets(sample: TrainingRows, recipe: Recipe) -> tuple[TrainingRows, Integers]:
    """Return the rows whose target does not look mistyped, and their positions. A mistyped target spoils the fit."""
    distinct = sample.take(distinct_rows(sample).firsts)
    far = distinct.y[far_targets(distinct.y, list(distinct.inputs.numbers.T))]
    is_far = np.isin(sample.y, far)
    leaves_no_count = isinstance(recipe.loss, PoissonLoss) and not sample.y[~is_far].any()
    if not is_far.any() or len(np.unique(sample.groups[~is_far])) < 2 or leaves_no_count:
        return sample, np.arange(sample.n_rows)
    listed = ", ".join(f"{value:.10g}" for value in np.sort(far))
    but = " They still count in the total, which raises every prediction." * isinstance(recipe.loss, PoissonLoss)
    message = f"AutoELM leaves out the rows whose target is {listed}, since that is far from all others.{but}"
    warn_in_python([DataWarning(WarningKind.ROWS_LEFT_OUT, message)])
    kept = sample.take(positions := np.flatnonzero(~is_far))
    return kept._replace(groups=np.unique(kept.groups, return_inverse=True)[1]), positions


def _with_the_total(model: RegressionModel, sample: TrainingRows) -> RegressionModel:
    """Give a Poisson model's training rows their own total. Far targets count too, as large claims must."""
    if not isinstance(model.loss, PoissonStage):
        return model
    shortfall = float(np.log((sample.weights @ sample.y) / (sample.weights @ model.predict(sample.inputs))))
    return replace(model, loss=replace(model.loss, offset=model.loss.offset + shortfall))


def fit_model(sample: TrainingRows, recipe: Recipe, rng: np.random.Generator, workers: Workers) -> RegressionModel:
    return _with_the_total(_fit_rows(_without_far_targets(sample, recipe)[0], recipe, rng, workers), sample)


def _fit_rows(sample: TrainingRows, recipe: Recipe, rng: np.random.Generator, workers: Workers) -> RegressionModel:
    sample, seen, recurring = merge_cells(sample, rng, workers)
    lowest = float(seen.y.min())
    floor = _FLOOR_SHARE * lowest if lowest >= 0 else -np.inf
    target = standard_scaling(sample.y[:, None], sample.weights)
    mean, target_std = float(target.offset[0]), float(target.unit[0])
    sample = sample._replace(y=target.apply(sample.y)).with_relative_weights()
    features, values = learn_features(
        sample, (_level_target(sample) if target_std else sample.y)[:, None], rng, workers
    )
    rows = features.locate(values, sample.inputs.codes, workers)
    fit = _Fit(sample, rows, workers.map(to_bins, [*rows.positions.T, *rows.codes.T]), recipe, rng, workers)

    stack, cross_fitted = _Stack([], np.zeros(0), np.zeros(sample.n_rows)), False
    if target_std and values.shape[1]:
        cross_fitted = recipe.cross_fits and needs_cross_fitting(sample, rows)
        stack = _stack(fit, values, first_lengths(features, values, rows, recipe.standardizes), cross_fitted)
    offsets, correction, out_of_fold = (
        _correct(fit, stack.out_of_fold) if recipe.corrects else ([], None, stack.out_of_fold)
    )

    predictions = np.maximum(mean + target_std * out_of_fold, floor)
    residuals = seen.y - predictions[seen.rows]
    typical_error = float(np.abs(residuals).mean()) or 1.0
    sizes = error_sizes(seen.merged(np.abs(residuals)) / stack.widening)
    log_spread, log_spreads = fit.boost(sizes, _SPREAD_BOOSTING, out_of_fold)
    noise_sizes = typical_error * np.exp(log_spreads)
    spreads = noise_sizes * stack.widening
    calibration = calibrate(residuals / spreads[seen.rows], seen.counts, sample.n_groups, lopsided=True)
    row_sizes = noise_sizes[seen.rows]
    seen_targets = None
    if recurring:
        seen_targets, residuals, in_cells = fit_seen_numbers(seen, recurring, predictions, spreads)
        row_sizes = np.where(np.isnan(in_cells), row_sizes, in_cells)
    loss = _fit_loss(fit, recipe.loss, seen, out_of_fold, seen.y - residuals, row_sizes) if recipe.loss else None
    return RegressionModel(
        features=features,
        positions=rows.positions,
        codes=rows.codes,
        members=stack.members,
        weights=stack.weights,
        cross_fitted=cross_fitted,
        level_offsets=offsets,
        correction=correction,
        trend=stack.trend,
        target_mean=mean,
        target_std=target_std,
        seen=seen_targets,
        drift=None,
        floor=floor if lowest >= 0 else None,
        loss=loss,
        typical_error=typical_error,
        log_spread=log_spread,
        variance=stack.variance,
        calibration=calibration,
        errors=_kept_errors(residuals, seen.counts),
    )


def fit_ordered_model(
    all_rows: TrainingRows, ranks: Integers, recipe: Recipe, rng: np.random.Generator, workers: Workers
) -> RegressionModel:
    """Fit to all rows, and calibrate the intervals on the later ones, as a second model predicts them from the rest.

    If the time is an input, those later rows also decide whether a straight trend in it is carried on.
    """
    sample, kept = _without_far_targets(all_rows, recipe)
    ranks = ranks[kept]
    boundary = np.quantile(ranks, _EARLIER_SHARE, method="lower")
    is_later = ranks > boundary if ranks.max() > boundary else ranks == boundary  # Rows of one time stay together.
    earlier, later = sample.take(np.flatnonzero(~is_later)), sample.take(np.flatnonzero(is_later))
    if earlier.n_rows < MIN_ROWS:
        raise ValueError(
            f"order_by leaves {earlier.n_rows} earlier rows to predict later ones from; {MIN_ROWS} are needed."
        )
    if earlier.n_groups == 1:
        earlier = earlier._replace(groups=np.arange(earlier.n_rows))

    def fit(rows: TrainingRows, clock: int | None) -> RegressionModel:
        if clock is None:
            return _fit_rows(rows, recipe, rng, workers)
        drift = fit_drift(rows, clock)
        model = fit(rows._replace(y=rows.y - drift.predict(rows.inputs)), None)
        return replace(model, drift=drift, floor=0.0 if rows.y.min() >= 0 else None)

    def predict_later(clock: int | None) -> Prediction:
        model = fit(earlier, clock)
        return model.evaluate(later.inputs, model.prepared, with_spreads=True)

    # What a straight trend leaves of a count may be negative.
    time_input = None if isinstance(recipe.loss, PoissonLoss) else find_clock(sample.inputs, ranks)
    clocks = [None] if time_input is None else [None, time_input]  # without a trend in time, and with one
    trials = [predict_later(clock) for clock in clocks]
    best = int(np.argmin([later.weights @ np.square(later.y - trial.means) for trial in trials]))
    residuals, once = later.y - trials[best].means, np.ones(later.n_rows)
    calibration = calibrate(residuals / trials[best].spreads, once, later.n_groups, lopsided=False)  # A drift may turn.
    model = replace(fit(sample, clocks[best]), calibration=calibration, errors=_kept_errors(residuals, once))
    if model.seen is not None:
        model = replace(model, seen=replace(model.seen, calibration=calibration))
    return _with_the_total(model, all_rows)
