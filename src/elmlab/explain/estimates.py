"""Turn the predictions for held-out rows into the numbers that a model's card keeps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from elmlab.common.errors import InputError
from elmlab.core import Array
from elmlab.data.dataset import LAST_VALUE, Dataset
from elmlab.explain.folds import draw_folds
from elmlab.explain.held_out import COVERAGES, HeldOut, predict_held_out
from elmlab.explain.sentences import score_cell
from elmlab.models.card import Card, Score, TargetEstimate
from elmlab.models.fitting import MethodFitter
from elmlab.study.folds import RowRoles
from elmlab.study.metrics import Undefined, built_in, pinball_losses, poisson_deviances
from elmlab.study.seeds import seed_of
from elmlab.study.traits import COVERAGE

_CHANCE_AUC = 0.5
_FEWEST_NEW_ROWS = 20  # The error of fewer would say little.
_MANY_COPIES = 0.05  # Fewer would move the RMSE by under 3%.


def _row_losses(held_out: HeldOut, target: int) -> Array:
    """Return each row's part in the headline metric, or in its square if that is the RMSE."""
    metric = built_in(held_out.headline_metric)
    y, predictions = held_out.truth[:, target], held_out.predictions[:, target]
    match metric.name:
        case "error_rate":
            return 1.0 * (y != predictions)
        case "rmse":
            return np.square(y - predictions)
        case "mae":
            return np.abs(y - predictions)
        case "poisson_deviance":
            return poisson_deviances(y, predictions)
    return pinball_losses(y, predictions, metric.quantile or 0)


def _standard_error(dataset: Dataset, held_out: HeldOut, target: int) -> float | None:
    """Return the standard error of the headline metric, from how the rows' losses vary.

    A group's rows count as one draw. Rows that follow each other in time are not independent draws, so they give None.
    """
    groups = RowRoles.of(dataset).groups
    draws = held_out.rows if groups is None else groups[held_out.rows]
    if dataset.order_by or (n_draws := len(np.unique(draws))) < 2:
        return None
    losses = _row_losses(held_out, target)
    weights = np.ones(len(losses)) if held_out.weights is None else held_out.weights
    mean = float(np.average(losses, weights=weights))
    deviations = np.bincount(draws, weights * (losses - mean))
    of_mean = float(np.sqrt(np.square(deviations).sum() * n_draws / (n_draws - 1)) / weights.sum())
    return of_mean / (2 * mean**0.5 or 1) if held_out.headline_metric == "rmse" else of_mean


def _scores(dataset: Dataset, held_out: HeldOut, target: int) -> list[Score]:
    is_forecast, scores = LAST_VALUE in dataset.table.names, []
    if dataset.classes:
        has_probabilities = held_out.probabilities is not None
        others = ["log_loss", "balanced_accuracy", "roc_auc"] if has_probabilities else ["balanced_accuracy"]
    else:  # The other metrics would count a quantile's distance from the mean as an error.
        others = [] if built_in(held_out.headline_metric).quantile else ["rmse", "mae", *["r2"] * (not is_forecast)]
    for metric in dict.fromkeys([held_out.headline_metric, *others]):
        with suppress(Undefined):
            # The classes' shares differ a little between folds, which would pass for a ranking.
            baseline = _CHANCE_AUC if metric == "roc_auc" else held_out.score(metric, target, of_baseline=True)
            scores.append(Score(metric, held_out.score(metric, target), baseline, is_of_forecasts=is_forecast))
    if not scores or scores[0].metric != held_out.headline_metric:
        raise InputError(f"The {built_in(held_out.headline_metric).title} is undefined on the held-out rows.")
    error = _standard_error(dataset, held_out, target)
    return [replace(scores[0], standard_error=error), *scores[1:]]


def _estimate(dataset: Dataset, held_out: HeldOut, target: int) -> TargetEstimate:
    coverage = share_below = None
    if (is_covered := held_out.is_covered(target)) is not None:
        coverage = float(np.average(is_covered[:, COVERAGES.index(COVERAGE)], weights=held_out.weights))
    if built_in(held_out.headline_metric).quantile:
        is_below = held_out.truth[:, target] <= held_out.predictions[:, target]
        share_below = float(np.average(is_below, weights=held_out.weights))
    scores = _scores(dataset, held_out, target)
    return TargetEstimate(dataset.targets[target], scores, held_out.importance_metric, {}, coverage, share_below)


def _remark_on_copies(dataset: Dataset, held_out: HeldOut) -> str:
    """Return a remark if many held-out rows are copies of training rows, and otherwise an empty string.

    In a table of few levels new rows repeat old ones too, so the copies are not left out. Rows that differ from a
    training row in the target alone are no fair sample: among rare claims, they are the claims.
    """
    if (share := held_out.is_copy.mean()) < _MANY_COPIES:
        return ""
    remark = (
        f" But {share:.0%} of them are copies of rows that it had seen, which flatters it unless new rows will be too."
    )
    if (is_new := held_out.has_new_inputs).sum() < _FEWEST_NEW_ROWS or dataset.other_targets:
        return remark
    metric = built_in(held_out.headline_metric)
    value = score_cell(metric.name, held_out.score(metric.name, 0, rows=is_new))
    return f"{remark} On the {is_new.sum()} whose inputs were new, the {metric.title} is {value.text}."


def _worst_stretch(dataset: Dataset, stretches: list[HeldOut]) -> tuple[HeldOut, str]:
    """Return the stretch of time with the highest error on the first target, and a remark that lists each error."""
    scores = [_scores(dataset, stretch, 0)[0] for stretch in stretches]
    worst, order = stretches[int(np.argmax([own.value for own in scores]))], dataset.table[dataset.order_by or ""]
    listed = " and ".join(
        f"{score_cell(own.metric, own.value).text} from {order.spelled(order.values[stretch.rows].min())} on"
        for own, stretch in zip(scores, stretches, strict=True)
    )
    which = "; the worse one is the estimate" if len(stretches) > 1 else ""
    return worst, f" The {built_in(scores[0].metric).title} was {listed}{which}. Rows further ahead may be worse still."


def with_estimates(card: Card, dataset: Dataset, fitter: MethodFitter, n_folds: int | None) -> tuple[Card, HeldOut]:
    """Return the card with error estimates from held-out rows, and the predictions for those rows."""
    folds = draw_folds(dataset, n_folds, seed_of(fitter.seed))
    if folds.keeps_the_worst:
        stretches = [predict_held_out(dataset, fitter, [split]) for split in folds.splits]
        held_out, remark = _worst_stretch(dataset, stretches)
    else:
        held_out, remark = predict_held_out(dataset, fitter, folds.splits), ""
    how = (
        f"Estimated by {folds.in_words}: each of {len(held_out.rows)} rows was predicted by a fit that had not seen it."
    )
    estimates = [_estimate(dataset, held_out, target) for target in range(len(dataset.targets))]
    how += _remark_on_copies(dataset, held_out) + remark
    return replace(card, how_estimated=how, estimates=estimates), held_out
