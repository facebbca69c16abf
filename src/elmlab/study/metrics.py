"""Define the metrics by which a study scores predictions."""

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from elmlab.common.errors import InputError, nearest
from elmlab.study.importing import imported, is_import_path, split_path

Weights = np.ndarray | None


class Undefined(ArithmeticError):
    """A metric has no value on these rows. The message says why."""


@dataclass(frozen=True)
class Metric:
    """A metric is described by plain values, so that the analysis can read it without importing a user's function."""

    name: str  # in the columns of runs.csv
    title: str
    path: str  # the import path of a function of the true values and the predictions
    higher_is_better: bool = False
    has_target_unit: bool = False  # whether it scales with the target and ignores its offset, unlike R2 or the MSE
    perfect: float | None = 0.0  # the score of exact predictions, if it is known
    # For classes: the predicted "numbers" or "labels"; all "probabilities", or "scores" as in scikit-learn
    takes: str = ""
    quantile: float | None = None  # of a pinball loss

    @property
    def function(self) -> Callable[..., float]:
        return imported(self.path) if self.quantile is None else partial(imported(self.path), quantile=self.quantile)

    @property
    def takes_weights(self) -> bool:
        with suppress(ValueError):  # A compiled function may have no signature.
            return "sample_weight" in inspect.signature(self.function).parameters
        return False

    def score(self, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> float:
        return float(self.function(y, predictions, **({} if weights is None else {"sample_weight": weights})))

    def column(self, part: str) -> str:
        """Return the name of the metric's column for a part, such as rmse_test."""
        return f"{self.name}_{part}"

    @property
    def sign(self) -> int:
        """Return the factor, 1 or -1, that turns a score into a loss, where lower is better."""
        return -1 if self.higher_is_better else 1

    @property
    def is_an_error(self) -> bool:
        """Return whether the metric is a loss that is zero at best, so that a ratio of two scores means something."""
        return not self.higher_is_better and self.perfect == 0

    @property
    def best(self) -> str:
        return "highest" if self.higher_is_better else "lowest"


def rmse(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    return float(np.sqrt(np.average(np.square(predictions - y), weights=sample_weight)))


def mae(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    return float(np.average(np.abs(predictions - y), weights=sample_weight))


def r2(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    if not np.ptp(y):
        raise Undefined("the rows have one value of the target")
    variance = np.average(np.square(y - np.average(y, weights=sample_weight)), weights=sample_weight)
    return float(1 - np.average(np.square(predictions - y), weights=sample_weight) / variance)


def mape(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    """Return the mean absolute percentage error as a fraction, as scikit-learn does."""
    if not y.all():
        raise Undefined("a target is zero")
    return float(np.average(np.abs((predictions - y) / y), weights=sample_weight))


def mase(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    """Return the mean absolute scaled error. Both arguments are scaled already, and NaN where a series has no scale."""
    if not (has_scale := ~np.isnan(y)).any():
        raise Undefined("no series changes over a season in the training rows")
    return mae(y[has_scale], predictions[has_scale], None if sample_weight is None else sample_weight[has_scale])


def pinball_losses(y: np.ndarray, predictions: np.ndarray, quantile: float) -> np.ndarray:
    return (quantile - (y < predictions)) * (y - predictions)


def poisson_deviances(y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return 2 * (y * np.log(np.where(y > 0, y / predictions, 1)) - y + predictions)


def pinball(y: np.ndarray, predictions: np.ndarray, quantile: float, sample_weight: Weights = None) -> float:
    return float(np.average(pinball_losses(y, predictions, quantile), weights=sample_weight))


def poisson_deviance(y: np.ndarray, predictions: np.ndarray, sample_weight: Weights = None) -> float:
    if (y < 0).any() or (predictions <= 0).any():
        raise Undefined("a target is negative" if (y < 0).any() else "a prediction is not positive")
    return float(np.average(poisson_deviances(y, predictions), weights=sample_weight))


MASE = Metric("mase", "MASE", f"{__name__}.mase")
RMSE = Metric("rmse", "RMSE", f"{__name__}.rmse", has_target_unit=True)
REGRESSION_METRICS = {
    metric.name: metric
    for metric in [
        RMSE,
        Metric("mae", "MAE", f"{__name__}.mae", has_target_unit=True),
        Metric("r2", "R\N{SUPERSCRIPT TWO}", f"{__name__}.r2", higher_is_better=True, perfect=1.0),
        Metric("mape", "MAPE", f"{__name__}.mape"),
        MASE,
        Metric("poisson_deviance", "Poisson deviance", f"{__name__}.poisson_deviance"),
    ]
}
_SCORE_NAMES = re.compile("prob|score")  # in the name of a function's second parameter, as in scikit-learn
_CLASSES = "elmlab.study.class_metrics"
_SHARE: dict[str, Any] = {"higher_is_better": True, "perfect": 1.0}
CLASS_METRICS = {
    metric.name: metric
    for metric in [
        Metric("accuracy", "accuracy", f"{_CLASSES}.accuracy", takes="numbers", **_SHARE),
        Metric("error_rate", "error rate", f"{_CLASSES}.error_rate", takes="numbers"),
        Metric("balanced_accuracy", "balanced accuracy", f"{_CLASSES}.balanced_accuracy", takes="numbers", **_SHARE),
        Metric("f1_macro", "macro F1", f"{_CLASSES}.f1_macro", takes="numbers", **_SHARE),
        Metric("log_loss", "log loss", f"{_CLASSES}.log_loss", takes="probabilities"),
        Metric("roc_auc", "ROC AUC", f"{_CLASSES}.roc_auc", takes="probabilities", **_SHARE),
    ]
}
_METRICS = REGRESSION_METRICS | CLASS_METRICS
_PINBALL = re.compile(r"pinball(?:_(0\.\d*[1-9]\d*))?")


def pinball_metric(quantile: float) -> Metric:
    name, title = f"pinball_{np.format_float_positional(quantile)}", f"pinball loss at {quantile:g}"
    return Metric(name, title, f"{__name__}.pinball", has_target_unit=True, quantile=quantile)


def is_built_in(name: str) -> bool:
    return name in _METRICS or bool(_PINBALL.fullmatch(name))


def built_in(name: str) -> Metric:
    """Return one of our metrics. A pinball loss has its quantile in its name, as in pinball_0.9, or else takes 0.5."""
    if match := _PINBALL.fullmatch(name):
        return replace(pinball_metric(float(match[1] or 0.5)), name=name)
    return _METRICS[name]


def named_metrics(names: Sequence[str], for_classes: bool = False) -> list[Metric]:
    """Return the metrics, given the names of built-in ones and the import paths of a user's.

    A user's metric takes its function's name, if that name is free.
    """
    own_names = [split_path(name)[1] for name in names if not is_built_in(name)]
    metrics = []
    for name in names:
        metric = built_in(name) if is_built_in(name) else _users_metric(name, for_classes)
        if bool(metric.takes) != for_classes:
            kind, others = ("classes", CLASS_METRICS) if for_classes else ("numbers", REGRESSION_METRICS)
            raise InputError(f"{name} is no metric for a target of {kind}; these are: {', '.join(others)}.")
        if not is_built_in(name) and (metric.name in _METRICS or [*names, *own_names].count(metric.name) > 1):
            metric = replace(metric, name=re.sub(r"\W", "_", name), title=name)
        metrics.append(metric)
    return metrics


@cache
def _users_metric(path: str, for_classes: bool) -> Metric:
    if not is_import_path(path):
        raise InputError(f"{path!r} is no metric or import path; {nearest(path, [*_METRICS, 'pinball_0.9'])}")
    try:
        function = imported(path)
    except Exception as error:
        raise InputError(f"cannot import {path!r} ({type(error).__name__}: {error}).") from error
    parameters = []
    try:
        with suppress(ValueError):  # A compiled function may have no signature.
            parameters = list(inspect.signature(function).bind("y_true", "y_pred").arguments)
    except TypeError as error:
        raise InputError(f"{path!r} must be a function of (y_true, y_pred), but: {error}.") from error
    # In scikit-learn 1.7, the log losses call their probabilities y_pred.
    wants_scores = "log_loss" in split_path(path)[1] or _SCORE_NAMES.search(parameters[-1] if parameters else "")
    takes = "" if not for_classes else "scores" if wants_scores else "labels"
    exact, poor = _trial_scores(function, takes)
    is_best, is_worst = bool((exact >= poor).all()), bool((exact <= poor).all())
    if is_best == is_worst and not hasattr(function, "higher_is_better"):
        raise InputError(
            f"trial predictions do not show whether a higher {path} is better. Say so after the function: "
            f"{split_path(path)[1]}.higher_is_better = True, or False."
        )
    name, higher_is_better = split_path(path)[1], bool(getattr(function, "higher_is_better", is_best))
    is_bound = (is_best if higher_is_better else is_worst) and len(set(exact)) == 1
    return Metric(name, name, path, higher_is_better, perfect=float(exact[0]) if is_bound else None, takes=takes)


def _trial_scores(function: Callable[[np.ndarray, np.ndarray], float], takes: str) -> tuple[np.ndarray, np.ndarray]:
    """Return paired scores of exact predictions and of poor ones, which show in which direction the metric improves.

    The targets are positive, of both signs, and large. A trial that fails, as a logarithm may, is left out.
    """

    def score(y: np.ndarray, predictions: np.ndarray) -> float:
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(function(y.copy(), predictions.copy()))
        except Exception:
            return np.nan

    targets = np.geomspace(1, 100, 20), np.linspace(-1, 1, 20), np.geomspace(10, 1e7, 20)
    trials: list[tuple[np.ndarray, np.ndarray]] = [(y, poor) for y in targets for poor in (y[::-1], y / 3, 3 * y)]
    if takes:
        n_classes = (2, 3) if takes == "labels" else (2,)  # Of two classes, labels are probabilities too.
        trials = [(y, np.roll(y, 5)) for y in (np.arange(10 * n) // 10 for n in n_classes)]
    pairs = np.array([(score(y, y), score(y, poor)) for y, poor in trials])
    exact, poor = pairs[np.isfinite(pairs).all(axis=1)].T
    return exact, poor
