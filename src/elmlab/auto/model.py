"""A fitted AutoELM for one output, and its predictions."""

from typing import Any, NamedTuple, TypedDict

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Features, Rows, feature_values, place
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.intervals import Calibration, reach
from elmlab.auto.kernel_members import predict_kernel_member
from elmlab.auto.levels import look_up
from elmlab.auto.linear import Trend, follow_trend, predict_linear
from elmlab.auto.steps import StepMember, predict_steps
from elmlab.core import Array


class Model(TypedDict):
    mean: float  # of the target, which the members see standardized
    unit: float
    never_negative: bool
    features: Features
    positions: Floats  # of the training rows, which are the centres of every kernel member
    codes: Integers
    members: list[Any]
    weights: Array
    cross_fitted: bool
    offsets: list[Array]  # for the levels of each text column
    correction: StepMember | None
    trend: Trend | None  # if the target is linear
    log_spread: StepMember
    typical_error: float  # in the target's units, as are the errors
    calibration: Calibration
    errors: Array


class Prediction(NamedTuple):
    values: Array
    spreads: Array
    floors: Array


def predict(model: Model, inputs: EncodedInputs) -> Prediction:
    values = feature_values(model["features"], inputs)
    rows, centres = place(model["features"], values, inputs.codes), Rows(model["positions"], model["codes"])
    for_steps = np.hstack(rows, dtype=np.float32)
    predictions: Array = np.zeros(len(values))
    for member, weight in zip(model["members"], model["weights"], strict=True):
        if member["unit"] == "kernel":
            predictions += weight * predict_kernel_member(member, centres, rows)
        elif member["unit"] == "step":
            predictions += weight * predict_steps(member, for_steps)
        else:
            predictions += weight * predict_linear(member, values, rows.codes)[0]
    if model["correction"]:
        for offsets, codes in zip(model["offsets"], rows.codes.T, strict=True):
            predictions += look_up(offsets, codes)
        predictions += predict_steps(model["correction"], np.column_stack([for_steps, predictions]))
    log_spreads = predict_steps(model["log_spread"], np.column_stack([for_steps, predictions]))
    floors = np.full(len(values), 0.0 if model["never_negative"] else -np.inf)
    if model["trend"]:
        predictions, is_beyond = follow_trend(model["trend"], predictions, values, rows.codes)
        floors[is_beyond] = -np.inf
    in_units = np.maximum(model["mean"] + model["unit"] * predictions, floors)
    return Prediction(in_units, model["typical_error"] * np.exp(log_spreads), floors)


def bounds(model: Model, inputs: EncodedInputs, coverage: float) -> Array:
    """Rows x 2."""
    values, spreads, floors = (part[:, None] for part in predict(model, inputs))
    return np.maximum(values + spreads * reach(model["calibration"], coverage), floors)
