"""Turn the predictions for held-out rows into the numbers that a model's card keeps."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from elmlab.data.dataset import LAST_VALUE, Dataset
from elmlab.explain.folds import draw_folds
from elmlab.explain.held_out import COVERAGES, HeldOut, predict_held_out, score
from elmlab.explain.sentences import score_cell
from elmlab.models.card import Card, Score, TargetEstimate
from elmlab.models.method_fitter import MethodFitter
from elmlab.study.folds import RowRoles
from elmlab.study.metrics import METRICS, Undefined
from elmlab.study.seeds import seed_of
from elmlab.study.traits import COVERAGE

_MANY_COPIES = 0.05  # Fewer would move the RMSE by under 3%.


def _standard_error(dataset: Dataset, held_out: HeldOut, target: int) -> float | None:
    """Return the standard error of the RMSE or the error rate, from how the rows' losses vary.

    A group's rows count as one draw. Rows that follow each other in time are not independent draws, so they give None.
    """
    groups = RowRoles.of(dataset).groups
    draws = held_out.rows if groups is None else groups[held_out.rows]
    if dataset.order_by or (n_draws := len(np.unique(draws))) < 2:
        return None
    differences = held_out.predictions[:, target] - held_out.truth[:, target]
    losses = differences != 0 if dataset.classes else np.square(differences)
    deviations = np.bincount(draws, losses - losses.mean())
    of_mean_loss = float(np.sqrt(np.square(deviations).sum() * n_draws / (n_draws - 1)) / len(losses))
    return of_mean_loss if dataset.classes else of_mean_loss / (2 * float(np.sqrt(losses.mean())) or 1)


def _scores(dataset: Dataset, held_out: HeldOut, target: int) -> list[Score]:
    is_forecast = LAST_VALUE in dataset.table.names
    metrics, scores = ["rmse", "mae", *([] if is_forecast else ["r2"])], []
    if dataset.classes:
        metrics = ["error_rate", *([] if held_out.probabilities is None else ["log_loss"]), "balanced_accuracy"]
    for metric in metrics:
        with suppress(Undefined):
            both = (held_out.predictions, held_out.baseline)
            value, baseline = (score(metric, held_out.truth, own, target) for own in both)
            scores.append(Score(metric, value, baseline, is_of_forecasts=is_forecast))
    error = _standard_error(dataset, held_out, target)
    return [replace(scores[0], standard_error=error), *scores[1:]]


def _estimate(dataset: Dataset, held_out: HeldOut, target: int) -> TargetEstimate:
    importances, is_covered = held_out.importances[target], held_out.is_covered(target)
    ranked = {dataset.inputs[place]: float(importances[place]) for place in np.argsort(-importances, kind="stable")}
    coverage = None if is_covered is None else float(is_covered[:, COVERAGES.index(COVERAGE)].mean())
    scores = _scores(dataset, held_out, target)
    return TargetEstimate(dataset.targets[target], scores, held_out.importance_metric, ranked, coverage)


def _remark_on_copies(dataset: Dataset, held_out: HeldOut) -> str:
    """Return a remark if many held-out rows are copies of training rows, and otherwise an empty string.

    In a table of few levels new rows repeat old ones too, so the copies are not left out.
    """
    if (share := held_out.is_copy.mean()) < _MANY_COPIES:
        return ""
    remark = (
        f" But {share:.0%} of them are copies of rows that it had seen, which flatters it unless new rows will be too."
    )
    if not (is_new := ~held_out.is_copy).any() or dataset.other_targets:
        return remark
    metric = METRICS["error_rate" if dataset.classes else "rmse"]
    value = score_cell(metric.name, score(metric.name, held_out.truth[is_new], held_out.predictions[is_new], 0))
    return f"{remark} On the other {is_new.sum()}, the {metric.title} is {value.text}."


def _worst_stretch(dataset: Dataset, stretches: list[HeldOut]) -> tuple[HeldOut, str]:
    """Return the stretch of time with the highest error on the first target, and a remark that lists each error."""
    scores = [_scores(dataset, stretch, 0)[0] for stretch in stretches]
    worst, order = stretches[int(np.argmax([own.value for own in scores]))], dataset.table[dataset.order_by or ""]
    listed = " and ".join(
        f"{score_cell(own.metric, own.value).text} from {order.spelled(order.values[stretch.rows].min())} on"
        for own, stretch in zip(scores, stretches, strict=True)
    )
    which = "; the worse one is the estimate" if len(stretches) > 1 else ""
    return worst, f" The {METRICS[scores[0].metric].title} was {listed}{which}. Rows further ahead may be worse still."


def with_estimates(card: Card, dataset: Dataset, fitter: MethodFitter, n_folds: int | None) -> tuple[Card, HeldOut]:
    """Return the card with error estimates from held-out rows, and the predictions for those rows."""
    seed = seed_of(fitter.seed)
    folds = draw_folds(dataset, n_folds, seed)
    if folds.keeps_the_worst:
        stretches = [predict_held_out(dataset, fitter, [split], seed) for split in folds.splits]
        held_out, remark = _worst_stretch(dataset, stretches)
    else:
        held_out, remark = predict_held_out(dataset, fitter, folds.splits, seed), ""
    how = (
        f"Estimated by {folds.in_words}: each of {len(held_out.rows)} rows was predicted by a fit that had not seen it."
    )
    estimates = [_estimate(dataset, held_out, target) for target in range(len(dataset.targets))]
    how += _remark_on_copies(dataset, held_out) + remark
    return replace(card, how_estimated=how, estimates=estimates), held_out
