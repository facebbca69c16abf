"""All of a fitted AutoELM's predictions are made here: first each kind of member's, and then the stack's.

The ONNX export runs `predict` and `predict_logs` on the symbols of one row, in place of arrays. So these neither branch
on a row's values nor assign to part of an array.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy import special

from elmlab.auto import Integers
from elmlab.auto.conformal import ConformalScores, deviation, reach
from elmlab.auto.drift import drift_values
from elmlab.auto.features import Rows, excess, feature_values
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.kernel.variance import widening
from elmlab.auto.linear import LinearMember, Trend
from elmlab.auto.logistic import predict_logistic
from elmlab.auto.losses import loss_of
from elmlab.auto.prepared import PreparedModel
from elmlab.auto.stored import ClassModel, RegressionModel
from elmlab.auto.target_encoding import look_up_columns
from elmlab.auto.target_scales import from_scales
from elmlab.common.look_up import look_up
from elmlab.core import Array
from elmlab.core.calibration import log_softmax, logits, score_terms

_TINY = float(np.finfo(float).tiny)


class Prediction(NamedTuple):
    values: Array  # as the loss asks for them
    means: Array
    spreads: Array
    floors: Array
    is_seen: np.ndarray  # whether the row has the inputs of a known cell


def predict_linear(member: LinearMember, values: Array, codes: Integers) -> tuple[Array, Array]:
    """Return the prediction with each feature held within its training range, and what the excess would add."""
    within = values.clip(member["low"], member["high"])
    levels = look_up_columns(member["level_coef"], codes).sum(axis=1)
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


def _predict_stack(prepared: PreparedModel, values: Array, rows: Rows) -> Array:
    """Return the members' weighted prediction with its corrections, in standard deviations of the target."""
    model, for_trees = prepared.model, np.hstack(rows, dtype=np.float32)
    kernel_scores, predictions = iter(prepared.kernel_scores(rows)), np.zeros(len(values))
    for member, weight in zip(model["members"], model["weights"], strict=True):
        if member["unit"] == "kernel":
            predictions += weight * (from_scales(member["scales"], next(kernel_scores)) @ member["shares"])
        elif member["unit"] == "step":  # boosted trees
            predictions += weight * prepared.sum_trees(member, for_trees)
        else:
            predictions += weight * predict_linear(member, values, rows.codes)[0]
    if model["correction"]:
        predictions += look_up_columns(model["offsets"], rows.codes).sum(axis=1)
        predictions += prepared.sum_trees(model["correction"], np.column_stack([for_trees, predictions]))
    return predictions


def _noise_sizes(prepared: PreparedModel, rows: Rows, of_stack: Array) -> Array:
    log_sizes = prepared.sum_trees(prepared.model["log_spread"], np.column_stack([*rows, of_stack]))
    return prepared.model["typical_error"] * np.exp(log_sizes)


def _spreads(prepared: PreparedModel, values: Array, rows: Rows, of_stack: Array) -> Array:
    """Return each row's typical error, which grows where the row is unlike the training rows."""
    model: RegressionModel = prepared.model
    spreads = _noise_sizes(prepared, rows, of_stack)
    if process := model.get("variance"):
        spreads *= widening(process, prepared.training_rows, rows, excess(model["features"], values))
    if (trend := model["trend"]) and "coef_errors" in (line := trend["line"]):  # Far out, the slopes' errors count.
        of_slopes = np.linalg.norm((values - values.clip(line["low"], line["high"])) * line["coef_errors"], axis=1)
        spreads = np.hypot(spreads, model["typical_error"] * of_slopes)
    return spreads


def predict(prepared: PreparedModel, inputs: EncodedInputs, with_spreads: bool = False) -> Prediction:
    """Return the predictions in the target's units. The spreads take time, and are valid only if asked for."""
    model: RegressionModel = prepared.model
    values = feature_values(model["features"], inputs)
    rows = prepared.place(values, inputs.codes)
    predictions = of_stack = _predict_stack(prepared, values, rows)
    spreads = _spreads(prepared, values, rows, of_stack) if with_spreads else np.zeros(len(values))
    floors = np.full(len(values), model.get("floor", 0.0) if model["never_negative"] else -np.inf)
    if model["trend"]:
        predictions, is_beyond = follow_trend(model["trend"], predictions, values, rows.codes)
        floors = np.where(is_beyond, -np.inf, floors)
    in_units, is_seen = model["mean"] + model["unit"] * predictions, np.zeros(len(values), bool)
    if seen := model.get("seen_cells"):
        is_seen, cells = prepared.find_cells(inputs)
        in_units = np.where(is_seen, look_up(cells, seen["values"][:, 0]), in_units)
        spreads = np.where(is_seen, look_up(cells, seen["spreads"]), spreads)
    drift = drift_values(model["drift"], inputs) if "drift" in model else 0
    means = np.maximum(in_units + drift, floors)
    for_the_loss = means
    if stage := model.get("loss"):
        sizes = _noise_sizes(prepared, rows, of_stack)
        sizes = np.where(is_seen, spreads, sizes) if seen else sizes
        steps = prepared.sum_trees(stage["trees"], np.column_stack([*rows, of_stack]))
        for_the_loss = loss_of(stage).predict(stage, means - drift, sizes, steps) + drift
    return Prediction(np.maximum(for_the_loss, floors), means, spreads, floors, is_seen)


def _by_calibration(model: RegressionModel, is_seen: np.ndarray) -> Iterator[tuple[np.ndarray, ConformalScores]]:
    """Yield the rows with new inputs and then those in known cells, each with the scores that hold for them."""
    if not is_seen.all():
        yield ~is_seen, model["calibration"]
    if is_seen.any():
        yield is_seen, model["seen_cells"]["calibration"]


def bounds(prepared: PreparedModel, inputs: EncodedInputs, coverage: float) -> Array:
    """Return the lower and upper bound of each row's prediction interval (rows x 2)."""
    _, means, spreads, floors, is_seen = predict(prepared, inputs, with_spreads=True)
    offsets = np.empty((len(means), 2))
    for rows, calibration in _by_calibration(prepared.model, is_seen):
        offsets[rows] = spreads[rows, None] * reach(calibration, coverage)
    return np.maximum(means[:, None] + offsets, floors[:, None])


def with_deviations(prepared: PreparedModel, inputs: EncodedInputs) -> Array:
    """Return each row's prediction and the standard deviation of a new observation (rows x 2)."""
    values, _, spreads, _, is_seen = predict(prepared, inputs, with_spreads=True)
    for rows, calibration in _by_calibration(prepared.model, is_seen):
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


def predict_logs(prepared: PreparedModel, inputs: EncodedInputs) -> Array:
    """Return the logarithms of the probabilities (rows x classes)."""
    model: ClassModel = prepared.model
    values = feature_values(model["features"], inputs)
    rows = prepared.place(values, inputs.codes)
    constant = np.zeros(len(values))  # It stands in if no feature varies.
    for_trees = np.column_stack([*rows, constant]).astype(np.float32)
    tree_logits = np.column_stack([prepared.sum_trees(member, for_trees) for member in model["steps"]])
    each = prepared.kernel_scores(rows) or [np.zeros(tree_logits.shape)]
    terms = stack_terms(model["shares"], reduce(np.add, each) / len(each), tree_logits)
    if logistic := model.get("logistic"):
        terms = np.concatenate([terms, predict_logistic(logistic, values)[None]])
    logs = log_softmax(logits(model["stack"], terms))
    if seen := model.get("seen_cells"):
        is_seen, cells = prepared.find_cells(inputs)
        logs = np.where(is_seen[:, None], np.log(np.maximum(look_up(cells, seen["values"]), _TINY)), logs)
    return logs
