"""Predict with an AutoELM that version 0.1.0 stored.

Its members have centres and metrics of their own, in double precision, so today's form cannot give the same numbers.
"""

from typing import Any, TypedDict

import numpy as np
from scipy.spatial.distance import cdist

from elmlab.auto.conformal import warn_if_unsupported
from elmlab.core import Array
from elmlab.core.layers.hidden import row_tiles

_VIEWS = ("linear", "uniform", "normal")
_KEYS = {
    "members_": "members",
    "weights_": "weights",
    "errors_": "errors",
    "cross_fitted_": "cross_fitted",
    "view_knots_": "view_knots",
    "view_values_": "view_values",
    "target_unit_": "unit",
    "intercept_": "mean",
}


class Version1Model(TypedDict):
    members: list[dict[str, Any]]
    weights: Array
    errors: Array
    cross_fitted: bool
    view_knots: Array  # inputs x knots
    view_values: Array  # views x inputs x knots: piecewise linear maps of the inputs
    unit: float  # the target's scale, by which predictions are multiplied
    mean: float


def migrate(state: dict[str, Any]) -> dict[str, Any]:
    """Return a stored estimator's attributes in the current form."""
    if "view_knots_" not in state:
        return state
    model = {key: state[attribute] for attribute, key in _KEYS.items()}
    columns = [{"kind": "number", "levels": []} for _ in model["view_knots"]]
    kept = {name: value for name, value in state.items() if name not in _KEYS}
    return kept | {"columns_": columns, "models_": [model], "single_output_": True}


def is_version_1(model: Any) -> bool:
    """Say whether version 0.1.0 stored the model."""
    return "view_knots" in model


def _predict_member(member: dict[str, Any], inputs: Array) -> Array:
    metric, unit = member["metric"], member["unit"]
    points = inputs * metric if metric.ndim == 1 else inputs @ metric
    r = cdist(points, member["centres"], "cityblock" if unit == "manhattan" else "euclidean")
    values = (np.exp(-r) * (1 + r + r**2 / 3 if unit == "matern" else 1)) @ member["coef"] + member["intercept"]
    if "log_origin" not in member:
        return values
    return member["log_origin"] + member["log_factor"] * np.exp(np.minimum(values, member["log_ceiling"]))


def predict(model: Version1Model, X: Array) -> Array:
    if np.isnan(X).any():
        raise ValueError("Input X contains NaN, which a model from elmlab 0.1.0 cannot take. Fit it again.")
    predictions, widest = np.zeros(len(X)), max(len(member["coef"]) for member in model["members"])
    for rows in row_tiles(len(X), widest):
        views = {
            view: np.column_stack(list(map(np.interp, X[rows].T, model["view_knots"], values)))
            for view, values in zip(_VIEWS, model["view_values"], strict=True)
        }
        for member, weight in zip(model["members"], model["weights"], strict=True):
            predictions[rows] += weight * _predict_member(member, views[member["view"]])
    return model["mean"] + model["unit"] * predictions


def bounds(model: Version1Model, X: Array, coverage: float) -> Array:
    errors = model["errors"]
    warn_if_unsupported(len(errors), coverage)
    half_width = np.interp(coverage * (len(errors) + 1), np.arange(len(errors) + 1), np.r_[0, errors])
    return predict(model, X)[:, None] + [-half_width, half_width]


def with_deviations(model: Version1Model, X: Array) -> Array:
    """Return each row's prediction, and the one standard deviation that such a model has (rows x 2)."""
    return np.column_stack([predict(model, X), np.full(len(X), np.sqrt(np.mean(np.square(model["errors"]))))])
