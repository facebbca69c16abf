"""Resolve the metrics that a study lists, and find out of a user's function what it takes and which way is better."""

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.common.importing import imported, is_import_path, split_path
from elmlab.evaluation.metrics import CLASS_METRICS, METRICS, REGRESSION_METRICS, Metric, built_in, is_built_in

_SCORE_NAMES = re.compile("prob|score")  # in the name of a function's second parameter, as in scikit-learn


def named_metrics(names: Sequence[str], for_classes: bool = False) -> list[Metric]:
    """Return the metrics, given the names of built-in ones and the import paths of a user's.

    A user's metric takes its function's name, if that name is free.
    """
    short_names = [name if is_built_in(name) else split_path(name)[1] for name in names]
    metrics = []
    for name in names:
        metric = built_in(name) if is_built_in(name) else _users_metric(name, for_classes)
        if bool(metric.takes) != for_classes:
            kind = "classes" if for_classes else "numbers"
            others = CLASS_METRICS if for_classes else REGRESSION_METRICS
            raise InputError(f"{name} is no metric for a target of {kind}; these are: {', '.join(others)}.")
        if not is_built_in(name) and (metric.name in METRICS or short_names.count(metric.name) > 1):
            metric = replace(metric, name=re.sub(r"\W", "_", name), title=name)
        metrics.append(metric)
    return metrics


@cache
def _users_metric(path: str, for_classes: bool) -> Metric:
    if not is_import_path(path):
        raise InputError(f"{path!r} is no metric or import path; {nearest(path, [*METRICS, 'pinball_0.9'])}")
    try:
        function = imported(path)
    except Exception as error:
        raise InputError(f"cannot import {path!r} ({type(error).__name__}: {error}).") from error

    name = split_path(path)[1]
    second_parameter = _second_parameter(function, path)
    takes = ""
    if for_classes:
        # In scikit-learn 1.7, the log losses call their probabilities y_pred.
        takes = "scores" if "log_loss" in name or _SCORE_NAMES.search(second_parameter) else "labels"

    exact, poor = _trial_scores(function, takes)
    exact_is_highest = bool((exact >= poor).all())
    exact_is_lowest = bool((exact <= poor).all())
    if exact_is_highest == exact_is_lowest and not hasattr(function, "higher_is_better"):
        raise InputError(
            f"trial predictions do not show whether a higher {path} is better. Say so after the function: "
            f"{name}.higher_is_better = True, or False."
        )
    higher_is_better = bool(getattr(function, "higher_is_better", exact_is_highest))
    exact_is_best = exact_is_highest if higher_is_better else exact_is_lowest
    perfect = float(exact[0]) if exact_is_best and len(set(exact)) == 1 else None
    return Metric(name, name, path, higher_is_better, perfect=perfect, takes=takes)


def _second_parameter(function: Callable[..., float], path: str) -> str:
    """Return the name under which the function takes the predictions, or "" if it does not tell."""
    try:
        with suppress(ValueError):  # A compiled function may have no signature.
            return list(inspect.signature(function).bind("y_true", "y_pred").arguments)[-1]
    except TypeError as error:
        raise InputError(f"{path!r} must be a function of (y_true, y_pred), but: {error}.") from error
    return ""


def _trials(takes: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return true values, each with poor predictions of them."""
    if takes:
        n_classes = (2, 3) if takes == "labels" else (2,)  # Of two classes, labels are probabilities too.
        labels = [np.arange(10 * n) // 10 for n in n_classes]
        return [(y, np.roll(y, 5)) for y in labels]
    positive = np.geomspace(1, 100, 20)
    of_both_signs = np.linspace(-1, 1, 20)
    large = np.geomspace(10, 1e7, 20)
    return [(y, poor) for y in (positive, of_both_signs, large) for poor in (y[::-1], y / 3, 3 * y)]


def _trial_scores(function: Callable[..., float], takes: str) -> tuple[np.ndarray, np.ndarray]:
    """Return paired scores of exact predictions and of poor ones, which show in which direction the metric improves.

    A trial that fails, as a logarithm may, is left out.
    """

    def score(y: np.ndarray, predictions: np.ndarray) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(function(y.copy(), predictions.copy()))
        except Exception:
            return np.nan

    pairs = np.array([(score(y, y), score(y, poor)) for y, poor in _trials(takes)])
    exact, poor = pairs[np.isfinite(pairs).all(axis=1)].T
    return exact, poor
