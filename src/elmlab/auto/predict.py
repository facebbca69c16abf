"""All of a fitted AutoELM's predictions are made here: first each kind of member's, and then the stack's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from elmlab.auto import Floats, Integers
from elmlab.auto.boosting.trees import BoostedTrees
from elmlab.auto.conformal import ConformalScores, deviation, reach
from elmlab.auto.drift import drift_values
from elmlab.auto.features import Rows, excess, feature_values, place
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.kernel.experts import Partition
from elmlab.auto.kernel.functions import weighted_sums
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.metric import LearnedMetric, joint_layout, kernel_matrix
from elmlab.auto.kernel.partition import leaves_and_visitors
from elmlab.auto.kernel.variance import widening
from elmlab.auto.linear import LinearMember, Trend
from elmlab.auto.logistic import predict_logistic
from elmlab.auto.seen_cells import find_cells
from elmlab.auto.stored import ClassModel, RegressionModel
from elmlab.auto.target_encoding import look_up
from elmlab.auto.target_scales import from_scales
from elmlab.common.compiled import compiled
from elmlab.core import Array
from elmlab.core.calibration import logits, score_terms

_ROWS_AT_ONCE = 512  # Their kernel matrix with one leaf stays in the cache.


class Prediction(NamedTuple):
    values: Array
    spreads: Array
    floors: Array
    is_seen: np.ndarray  # whether the row has the inputs of a known cell


def predict_experts(
    partition: Partition, metrics: list[LearnedMetric], centres: Rows, rows: Rows, layout: Floats
) -> Array:
    """Return one partition's predictions (rows x targets), each by the expert of the row's leaf.

    `centres` are the training rows, and `layout` is that of `rows`.
    """
    predictions = np.empty((len(layout), len(partition["coef"])))
    for leaf, visitors in leaves_and_visitors(partition["tree"], layout):
        own = np.arange(partition["starts"][leaf], partition["starts"][leaf + 1])
        own_centres, coef = centres.take(partition["rows"][own]), partition["coef"].take(own, axis=1)
        for batch in np.split(visitors, range(_ROWS_AT_ONCE, len(visitors), _ROWS_AT_ONCE)):
            predictions[batch] = weighted_sums(kernel_matrix(metrics, rows.take(batch), own_centres), coef)
    return predictions


def predict_targets(member: KernelMember, centres: Rows, rows: Rows) -> Array:
    """Return the mean prediction of the member's partitions for each target that it solved (rows x targets)."""
    metrics = member["metrics"]
    layout = joint_layout(metrics, member["spreads"], rows)
    return np.mean([predict_experts(part, metrics, centres, rows, layout) for part in member["partitions"]], axis=0)


def predict_kernel_member(member: KernelMember, centres: Rows, rows: Rows) -> Array:
    return (from_scales(member["scales"], predict_targets(member, centres, rows)) * member["shares"]).sum(axis=1)


@compiled(checked=True)
def _sum_trees(values: Floats, features: Integers, thresholds: Floats, coef: Floats) -> Array:
    sums = np.zeros(len(values))
    for i in range(len(values)):
        row, total = values[i], 0.0
        for tree in range(len(coef)):
            leaf = 0
            for level in range(features.shape[1]):
                leaf |= int(row[features[tree, level]] > thresholds[tree, level]) << level
            total += coef[tree, leaf]
        sums[i] = total
    return sums


def predict_trees(member: BoostedTrees, values: Array) -> Array:
    """Return the sum of the trees' predictions. `values` (rows x features) holds the features that were binned."""
    values = np.ascontiguousarray(values, np.float32)
    return _sum_trees(values, member["features"], member["thresholds"], member["coef"])


def predict_linear(member: LinearMember, values: Array, codes: Integers) -> tuple[Array, Array]:
    """Return the prediction with each feature held within its training range, and what the excess would add."""
    within, n_indicated = values.clip(member["low"], member["high"]), member["level_coef"].shape[1] - 1
    levels = np.take_along_axis(member["level_coef"].T, np.minimum(codes, n_indicated), axis=0).sum(axis=1)
    return member["intercept"] + within @ member["coef"] + levels, (values - within) @ member["coef"]


def follow_trend(trend: Trend, predictions: Array, values: Array, codes: Integers) -> tuple[Array, np.ndarray]:
    """Return the predictions carried on beyond the training range, and the rows in which the line takes over.

    For a linear target, it does so wholly once its excess is as large as its error.
    """
    line = trend["line"]
    farthest = trend.get("reach", np.inf) * (line["high"] - line["low"])
    within, beyond = predict_linear(line, values.clip(line["low"] - farthest, line["high"] + farthest), codes)
    if "slope_share" in trend:
        return predictions + trend["slope_share"] * beyond, np.zeros(len(beyond), bool)
    share = np.minimum(np.abs(beyond) / trend["error"], 1)
    return predictions + share * (within + beyond - predictions), share > 0


def _predict_stack(model: RegressionModel, values: Array, rows: Rows) -> Array:
    """Return the members' weighted prediction with its corrections, in standard deviations of the target."""
    centres, for_trees = Rows(model["positions"], model["codes"]), np.hstack(rows, dtype=np.float32)
    predictions: Array = np.zeros(len(values))
    for member, weight in zip(model["members"], model["weights"], strict=True):
        if member["unit"] == "kernel":
            predictions += weight * predict_kernel_member(member, centres, rows)
        elif member["unit"] == "step":  # boosted trees
            predictions += weight * predict_trees(member, for_trees)
        else:
            predictions += weight * predict_linear(member, values, rows.codes)[0]
    if model["correction"]:
        for offsets, codes in zip(model["offsets"], rows.codes.T, strict=True):
            predictions += look_up(offsets, codes)
        predictions += predict_trees(model["correction"], np.column_stack([for_trees, predictions]))
    return predictions


def _spreads(model: RegressionModel, values: Array, rows: Rows, of_stack: Array) -> Array:
    """Return each row's typical error, which grows where the row is unlike the training rows."""
    log_spreads = predict_trees(model["log_spread"], np.column_stack([*rows, of_stack]))
    spreads = model["typical_error"] * np.exp(log_spreads)
    if process := model.get("variance"):
        spreads *= widening(process, Rows(model["positions"], model["codes"]), rows, excess(model["features"], values))
    if (trend := model["trend"]) and "coef_errors" in (line := trend["line"]):  # Far out, the slopes' errors count.
        of_slopes = np.linalg.norm((values - values.clip(line["low"], line["high"])) * line["coef_errors"], axis=1)
        spreads = np.hypot(spreads, model["typical_error"] * of_slopes)
    return spreads


def predict(model: RegressionModel, inputs: EncodedInputs, with_spreads: bool = False) -> Prediction:
    """Return the predictions in the target's units. The spreads take time, and are valid only if asked for."""
    values = feature_values(model["features"], inputs)
    rows = place(model["features"], values, inputs.codes)
    predictions = _predict_stack(model, values, rows)
    spreads = _spreads(model, values, rows, predictions) if with_spreads else np.zeros(len(values))
    floors = np.full(len(values), model.get("floor", 0.0) if model["never_negative"] else -np.inf)
    if model["trend"]:
        predictions, is_beyond = follow_trend(model["trend"], predictions, values, rows.codes)
        floors[is_beyond] = -np.inf
    in_units = model["mean"] + model["unit"] * predictions
    is_seen = np.zeros(len(values), bool)
    if seen := model.get("seen_cells"):
        found, cells = find_cells(seen, inputs)
        in_units[found], spreads[found], is_seen[found] = seen["values"][cells, 0], seen["spreads"][cells], True
    if drift := model.get("drift"):
        in_units += drift_values(drift, inputs)
    return Prediction(np.maximum(in_units, floors), spreads, floors, is_seen)


def _by_calibration(model: RegressionModel, is_seen: np.ndarray) -> Iterator[tuple[np.ndarray, ConformalScores]]:
    """Yield the rows with new inputs and then those in known cells, each with the scores that hold for them."""
    if not is_seen.all():
        yield ~is_seen, model["calibration"]
    if is_seen.any():
        yield is_seen, model["seen_cells"]["calibration"]


def bounds(model: RegressionModel, inputs: EncodedInputs, coverage: float) -> Array:
    """Return the lower and upper bound of each row's prediction interval (rows x 2)."""
    values, spreads, floors, is_seen = predict(model, inputs, with_spreads=True)
    offsets = np.empty((len(values), 2))
    for rows, calibration in _by_calibration(model, is_seen):
        offsets[rows] = spreads[rows, None] * reach(calibration, coverage)
    return np.maximum(values[:, None] + offsets, floors[:, None])


def with_deviations(model: RegressionModel, inputs: EncodedInputs) -> Array:
    """Return each row's prediction and the standard deviation of a new observation (rows x 2)."""
    values, spreads, _, is_seen = predict(model, inputs, with_spreads=True)
    for rows, calibration in _by_calibration(model, is_seen):
        spreads[rows] *= deviation(calibration)
    return np.column_stack([values, spreads])


def modelled_classes(by_class: Array) -> Array:
    """Return the columns of the classes that are modelled: all of them, or only the second of two."""
    return by_class[..., by_class.shape[-1] == 2 :]


def _with_first_class(modelled: Array, first: Array) -> Array:
    return np.column_stack([first, modelled]) if modelled.shape[1] == 1 else modelled


def stack_terms(shares: Array, kernel_scores: Array, tree_logits: Array) -> Array:
    """Return the terms that the stack weighs, given the members' predictions for the modelled classes.

    Those predictions are differences from predicting the classes' shares.
    """
    scores = shares + _with_first_class(kernel_scores, -kernel_scores)
    odds = special.logit(modelled_classes(shares)) + tree_logits
    return np.concatenate([score_terms(scores), special.log_expit(_with_first_class(odds, -odds))[None]])


def predict_logs(model: ClassModel, inputs: EncodedInputs) -> Array:
    """Return the logarithms of the probabilities (rows x classes)."""
    values = feature_values(model["features"], inputs)
    rows = place(model["features"], values, inputs.codes)
    centres, for_trees = Rows(model["positions"], model["codes"]), np.hstack(rows, dtype=np.float32)
    none = np.zeros((len(for_trees), len(model["steps"])))
    each: list[Any] = [predict_targets(member, centres, rows) for member in model["members"]] or [none]
    with_a_constant = np.column_stack([for_trees, none[:, 0]])  # It stands in if no feature varies.
    tree_logits = np.column_stack([predict_trees(member, with_a_constant) for member in model["steps"]])
    terms = stack_terms(model["shares"], np.mean(each, axis=0), tree_logits)
    if logistic := model.get("logistic"):
        terms = np.concatenate([terms, [predict_logistic(logistic, values)]])
    logs = special.log_softmax(logits(model["stack"], terms), axis=1)
    if seen := model.get("seen_cells"):
        found, cells = find_cells(seen, inputs)
        logs[found] = np.log(np.maximum(seen["values"][cells], np.finfo(float).tiny))
    return logs
