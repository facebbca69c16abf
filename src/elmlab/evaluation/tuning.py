"""Choose a method's arguments by cross-validation. Tuning is handed training rows, and sees no others."""

import itertools
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.core import Array
from elmlab.evaluation.folds import folds_of
from elmlab.evaluation.held_out import Predictions, cross_validate
from elmlab.evaluation.metrics import Metric, Undefined
from elmlab.evaluation.parts import Part
from elmlab.evaluation.tasks import task_of
from elmlab.evaluation.units import Units

Arguments = dict[str, Any]


class Scoring(NamedTuple):
    """The metric that decides among the candidates, and the units of its score."""

    metric: Metric
    units: Units


class Choice(NamedTuple):
    arguments: Arguments
    metric: Metric
    score: float  # the mean over the folds


def combinations(values: Mapping[str, list[Any]]) -> list[Arguments]:
    """Return every combination of the values, in an order that does not depend on the order of the keys."""
    names = sorted(values)
    return [dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*(values[name] for name in names))]


@dataclass(frozen=True)
class Tuning:
    grid: dict[str, list[Any]]
    folds: int

    def choose(self, fit: Callable[[Arguments, Part], Any], train: Part, scoring: Scoring, seed: int) -> Choice:
        """Return the combination with the best mean score; of equals, the first. One that fails is passed over.

        `fit` returns an estimator with such arguments, fitted to such rows. If the metric is undefined for all of them,
        the task's own metric decides.
        """
        with naming("Tuning on the training rows"):
            splits = folds_of(train.roles, self.folds, seed, may_be_fewer=True)
        task = task_of(train)
        metrics = task.with_own_metric([scoring.metric])

        def mean_scores(arguments: Arguments) -> Array:
            folds = cross_validate(partial(fit, arguments), task.predict, train, splits, scoring.units)
            return np.mean([[_score_or_nan(fold.held_out, metric) for metric in metrics] for fold in folds], axis=0)

        candidates = combinations(self.grid)
        scores = _try_each(candidates, mean_scores, len(metrics))
        for metric, by_candidate in zip(metrics, scores.T, strict=True):
            if np.isfinite(by_candidate).any():
                best = np.nanargmin(metric.sign * by_candidate)
                return Choice(candidates[best], metric, float(by_candidate[best]))
        raise InputError("No combination of the values under `tune` gave finite predictions.")


def _try_each(candidates: list[Arguments], score: Callable[[Arguments], Array], n_metrics: int) -> Array:
    """Return the scores as candidates x metrics. A candidate that fails gets NaN, unless they all do."""
    scores = np.full((len(candidates), n_metrics), np.nan)
    errors = []
    for position, arguments in enumerate(candidates):
        try:
            scores[position] = score(arguments)
        except (MemoryError, OSError):  # The choice must not depend on the machine.
            raise
        except Exception as error:
            print(f"Tuning passes over {arguments}: {type(error).__name__}: {error}", file=sys.stderr)
            errors.append(error)
    if len(errors) == len(candidates):
        raise errors[0]
    return scores


def _score_or_nan(predictions: Predictions, metric: Metric) -> float:
    try:
        return predictions.score(metric)
    except Undefined:
        return np.nan
