"""Find out what a study needs to know of an estimator, beyond `fit` and `predict`. `hooks.py` declares the hooks.

The answers go by what the estimator has, never by its name, so a user's class is treated like ours.
docs/own-data.md lists the same for users.
"""

import inspect
import warnings
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from elmlab.evaluation.held_out import are_covered
from elmlab.evaluation.parts import Part
from elmlab.study.estimator_spec import EstimatorSpec

COVERAGE = 0.9  # of the intervals that a study checks
_WARM_UP_ROWS = 64
_HORIZONS_A_STRETCH, _FEWEST_STRETCHES = 4, 20
# For an estimator that states no cost. A forest of 200 full trees is the largest that we ship.
_FIT_SECONDS, _SECONDS_A_VALUE, _VALUES_A_ROW = 0.2, 5e-5, 4500


def takes_width(spec: EstimatorSpec) -> bool:
    """Return whether the study's `n_hidden` applies. A width among the arguments wins, and so does a layer's own."""
    has_own_layer = spec.arguments.get(getattr(spec.factory, "_width_is_set_by", "")) is not None
    return (
        "n_hidden" not in spec.arguments
        and not has_own_layer
        and (spec.takes("n_hidden") or len(spec.nested_widths) == 1)
    )


def has_automatic_width(spec: EstimatorSpec) -> bool:
    return hasattr(spec.factory, "_automatic_width")


def needed_key(spec: EstimatorSpec) -> str | None:
    """Return the key that a data set must have for the estimator, such as `season`, if there is one."""
    return getattr(spec.factory, "_needed_key", None)


def has_random_layer(spec: EstimatorSpec) -> bool:
    return getattr(spec.factory, "_has_random_layer", False)


def resists_rounding(spec: EstimatorSpec) -> bool:
    """Return whether rounding barely moves the result, as in a closed-form fit or a class that draws nothing random."""
    return has_random_layer(spec) or (inspect.isclass(spec.factory) and not spec.takes("random_state"))


def _declares(spec: EstimatorSpec, name: str) -> bool:
    """Return whether the estimator's class defines the attribute itself.

    Inheriting it does not count: a subclass may have its own `fit` or `predict`, which cached members would bypass.
    """
    return name in getattr(spec.factory, "__dict__", {})


def has_members_stage(spec: EstimatorSpec) -> bool:
    return _declares(spec, "_stages")


def can_be_first_member(spec: EstimatorSpec) -> bool:
    return _declares(spec, "_as_first_member")


def asks_for_table(model: Any) -> bool:
    """Return whether the model's scikit-learn tags say that it takes text."""
    try:
        return bool(model.__sklearn_tags__().input_tags.string)
    except AttributeError:  # A class with a mixin but no BaseEstimator has half of the method.
        return False


def takes_typed_table(estimator_class: Any) -> bool:
    """Return whether the class takes a `Table`. A subclass gets a DataFrame, which its own `fit` would expect."""
    return "_takes_typed_table" in getattr(estimator_class, "__dict__", {})


def classifier_of(spec: EstimatorSpec) -> str | None:
    """Return the import path of the matching classifier. A subclass has none, as that would lack its changes."""
    return spec.factory._classifier if _declares(spec, "_classifier") else None


def is_regressor(model: Any) -> bool:
    try:
        return bool(model.__sklearn_tags__().estimator_type == "regressor")
    except AttributeError:
        return False


def check_arguments(model: Any) -> None:
    if hasattr(model, "_check_arguments"):
        model._check_arguments()
    elif hasattr(model, "_parameter_constraints"):  # scikit-learn's own estimators
        model._validate_params()
    for value in model.get_params().values() if hasattr(model, "get_params") else ():
        if hasattr(value, "fit") and not isinstance(value, type):
            check_arguments(value)


def estimated_cost(model: Any, n_rows: int, n_inputs: int) -> tuple[float, float]:
    """Estimate a fit's seconds, and how many floats it holds."""
    with suppress(AttributeError, NotImplementedError, TypeError):  # It states none, or inherits an unfit one.
        return model._estimated_cost(n_rows, n_inputs)
    return _FIT_SECONDS + _SECONDS_A_VALUE * n_rows * n_inputs, _VALUES_A_ROW * n_rows


def _groups(train: Part) -> np.ndarray | None:
    """Return the rows' groups or, for forecasts whose horizons overlap, stretches of time.

    Neighbouring forecasts share most of their error, so a method must not validate one on the next.
    """
    if train.groups is not None or train.order is None or train.origins is None:
        return train.groups
    times, ranks = np.unique(train.order, return_inverse=True)
    horizon = int(np.median(ranks + 1 - np.searchsorted(times, train.origins, side="right")))
    length = min(_HORIZONS_A_STRETCH * horizon, len(times) // _FEWEST_STRETCHES)
    return ranks // length if horizon > 1 and length > 1 else None


def weight_argument(model: Any) -> str | None:
    """Return the argument under which `fit` takes row weights, or None. A pipeline or a wrapper hands them on."""
    parameters = inspect.signature(model.fit).parameters
    if "sample_weight" in parameters:
        return "sample_weight" if getattr(model, "_can_weigh", True) else None
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        return None
    if steps := getattr(model, "steps", None):
        return (own := weight_argument(steps[-1][1])) and f"{steps[-1][0]}__{own}"
    inner = next((own for name in ("estimator", "regressor") if (own := getattr(model, name, None)) is not None), None)
    return None if inner is None else weight_argument(inner)


def weight_arguments(model: Any, rows: Part) -> dict[str, Any]:
    return {} if rows.weights is None else {weight_argument(model) or "sample_weight": rows.weights}


def fit_arguments(model: Any, train: Part) -> dict[str, Any]:
    """Return the arguments that `fit` takes beside X and y. A scikit-learn search takes groups for its `cv`."""
    parameters, arguments = inspect.signature(model.fit).parameters, weight_arguments(model, train)
    for name, values in (("groups", _groups(train)), ("order_by", train.order)):
        if (parameter := parameters.get(name)) and (values is not None or parameter.default is parameter.empty):
            arguments[name] = values
    routing = getattr(getattr(model, "cv", None), "get_metadata_routing", None)
    if "groups" not in parameters and routing and routing().consumes("split", ["groups"]):
        arguments["groups"] = train.groups
    return arguments


def call_warm_up(model: Any) -> None:
    if hasattr(model, "_warm_up"):
        model._warm_up()


def _package_that_defines(model: Any, method: str) -> str | None:
    return next((cls.__module__.partition(".")[0] for cls in type(model).__mro__ if method in vars(cls)), None)


def try_fit(model: Any, train: Part) -> None:
    """Pay for late imports and compilation before a clock starts, unless the model's `_warm_up` has.

    A `_warm_up` inherited from another package knows nothing of this `fit`. Discard the model afterwards.
    """
    if "_warm_up" in vars(type(model)) or _package_that_defines(model, "_warm_up") == _package_that_defines(
        model, "fit"
    ):
        return
    few = train.take(np.linspace(0, len(train) - 1, min(len(train), _WARM_UP_ROWS)).astype(int))
    with warnings.catch_warnings(action="ignore"):
        model.fit(few.X, few.y, **fit_arguments(model, few))
        model.predict(few.X)


def _count(model: Any, *names: str) -> int | None:
    values = (getattr(model, name, None) for name in names)
    return next((int(value) for value in values if isinstance(value, Integral)), None)


def nodes(model: Any) -> int | None:
    """Return the number of hidden nodes of a fitted model."""
    return _count(model, "n_hidden_", "n_hidden")


def members(model: Any) -> int | None:
    """Return how many members the model fitted, whether it kept them or not."""
    return _count(model, "n_members")


def members_kept(model: Any) -> int | None:
    listed = getattr(model, "members_", None)
    n_members = len(listed) if isinstance(listed, list | tuple) else members(model)
    weights = getattr(model, "weights_", None)
    has_a_weight_each = isinstance(weights, np.ndarray) and weights.shape == (n_members,)
    return int(np.count_nonzero(np.asarray(weights))) if has_a_weight_each else n_members


def coverage(model: Any, test: Part) -> float | None:
    """Return the share of the test rows inside the model's prediction intervals, or None if it gives none."""
    if not hasattr(model, "predict_interval") or "coverage" not in inspect.signature(model.predict_interval).parameters:
        return None
    bounds = model.predict_interval(test.X, coverage=COVERAGE)
    is_pair = isinstance(bounds, tuple | list) and len(bounds) == 2  # of the lower and the upper bounds
    bounds = np.reshape(bounds, (2, len(test))).T if is_pair else np.reshape(bounds, (len(test), 2))
    return float(np.average(are_covered(test.y, bounds), weights=test.weights))
