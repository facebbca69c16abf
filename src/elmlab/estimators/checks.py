"""Check the estimators' arguments and data."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from elmlab.core import Array

_FLOATS = (np.float64, np.float32)  # float32 inputs are widened a tile at a time.
_FEW_VALUES = 8192  # A dot product of so few is too small to wake BLAS's threads.
_INTEGERS = (int, np.integer)
_FLAGS = (bool, np.bool_)
_NUMBERS = (float, int, Real)  # The built-in types come first, since a test against `Real` is slow.


def check_count(name: str, value: Any, least: int = 1) -> None:
    if not isinstance(value, _INTEGERS) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}.")


def check_number(name: str, value: Any, low: float, high: float = math.inf, alternative: str = "") -> None:
    """Require a finite number from `low` to `high`, both included. `alternative` names what else is allowed."""
    if not isinstance(value, _NUMBERS) or not math.isfinite(value) or not low <= float(value) <= high:
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be a number {bounds}{alternative}, got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str], alternative: str = "") -> None:
    if not isinstance(value, str) or value not in choices:
        nearest = get_close_matches(str(value), choices, n=1, cutoff=0)[0]
        listed = ", ".join(choices) + alternative
        raise ValueError(f"{name} must be one of {listed}, got {value!r}; did you mean {nearest!r}?")


def check_choice_or_function(name: str, value: Any, choices: Collection[str]) -> None:
    if not callable(value):
        check_choice(name, value, choices, alternative=", or a function")


def check_estimator_argument(name: str, value: Any, method: str) -> None:
    """Require an instance that has `fit` and the given method."""
    if isinstance(value, type):
        raise ValueError(f"{name} must be an instance, such as {value.__name__}(), not the class.")
    if not (hasattr(value, "fit") and hasattr(value, method)):
        raise ValueError(f"{name} must have the methods fit and {method}, got {value!r}.")


def check_flags(estimator: object, *names: str) -> None:
    for name in names:
        value = getattr(estimator, name)
        if not isinstance(value, _FLAGS):
            raise ValueError(f"{name} must be True or False, got {value!r}.")


def check_ridge(ridge: Any, name: str = "ridge") -> None:
    if not (isinstance(ridge, str) and ridge == "loo"):
        check_number(name, ridge, 0, alternative=" or 'loo'")


def check_jobs(n_jobs: Any) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None, a number of threads, or -1 for all; got {n_jobs!r}.")


def make_generator(random_state: Any) -> np.random.Generator:
    """Return a Generator for `random_state`. None draws fresh entropy, and leaves NumPy's global generator alone."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**32, size=4, dtype=np.uint32))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_count("random_state", random_state, least=0)
    return np.random.default_rng(random_state)


def _is_clean(values: Any, ndim: int) -> bool:
    """Say whether the values are a finite float64 array of that many dimensions, which needs no more validation."""
    if type(values) is not np.ndarray or values.dtype != np.float64 or values.ndim != ndim or not values.size:
        return False

    # One NaN or infinity spoils a sum, and neither of these warns. The first is the quicker call, but may copy, or
    # wake BLAS's threads.
    if values.size < _FEW_VALUES:
        return math.isfinite(np.vdot(values, values))
    return math.isfinite(np.einsum(values, range(ndim), []))


def training_data(estimator: BaseEstimator, X: Any, y: Any, reset: bool = True) -> tuple[Array, Array]:
    """Return X and y, validated. Clean arrays skip scikit-learn's validation, which costs more than a small fit."""
    has_clean_y = _is_clean(y, 1) or (isinstance(estimator, MultiOutputMixin) and _is_clean(y, 2))
    if _is_clean(X, 2) and has_clean_y and len(X) == len(y):
        if not reset:
            return prediction_data(estimator, X), y
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        return X, y

    multi_output = estimator.__sklearn_tags__().target_tags.multi_output
    X, y = validate_data(estimator, X, y, reset=reset, dtype=_FLOATS, y_numeric=True, multi_output=multi_output)
    return X, check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")


def prediction_data(estimator: BaseEstimator, X: Any) -> Array:
    """Return X, validated against the columns of the fit."""
    if _is_clean(X, 2) and X.shape[1] == estimator.n_features_in_ and not hasattr(estimator, "feature_names_in_"):
        return X
    return validate_data(estimator, X, reset=False, dtype=_FLOATS)


def row_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """Return a validated weight for each row, or None if none are given. A single number stands for all rows."""
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)

    weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, expected {(n_rows,)}.")
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative.")
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight.")
    return weights
