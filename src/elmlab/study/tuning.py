"""Choose a method's arguments by cross-validation. Tuning is handed training rows, and sees no others."""

import itertools
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from elmlab.common.errors import InputError, naming
from elmlab.study.estimator_spec import EstimatorSpec
from elmlab.study.folds import Split, folds_of
from elmlab.study.metrics import Metric, Undefined
from elmlab.study.samples import Part
from elmlab.study.tasks import Task
from elmlab.study.units import Units


class Scoring(NamedTuple):
    """Tuning judges predictions by this task, metric and units."""

    task: Task
    metric: Metric
    units: Units


class Choice(NamedTuple):
    arguments: dict[str, Any]
    metric: Metric
    score: float  # the mean over the folds


def combinations(values: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Return every combination of the values, in an order that does not depend on the order of the keys."""
    names = sorted(values)
    return [dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*(values[name] for name in names))]


@dataclass(frozen=True)
class Tuning:
    grid: dict[str, list[Any]] = field(default_factory=dict)
    folds: int = 5

    def choose(self, fit: Callable[[dict[str, Any], Part], Any], train: Part, scoring: Scoring, seed: int) -> Choice:
        """Return the combination with the best mean score; of equals, the first. One that fails is passed over.

        `fit` returns an estimator with such arguments, fitted to such rows. If the metric is undefined for all of them,
        the task's own metric decides.
        """
        with naming("Tuning on the training rows"):
            folds = folds_of(train.roles, self.folds, seed, may_be_fewer=True)
        task, metric, units = scoring
        metrics = task.with_own_metric([metric])

        def score(arguments: dict[str, Any], fold: Split) -> list[float]:
            known, held_out = train.take(fold.train), train.take(fold.test)
            own_rows = known.copy()  # The estimator may write into them.
            model = fit(arguments, own_rows)
            predictions = task.predict(model, held_out.X, known)
            return [_score_or_nan(units, m, held_out, predictions) for m in metrics]

        candidates = combinations(self.grid)
        scores = _mean_scores(candidates, folds, score, len(metrics))
        for deciding, own in zip(metrics, scores.T, strict=True):
            if np.isfinite(own).any():
                best = np.nanargmin(deciding.sign * own)
                return Choice(candidates[best], deciding, float(own[best]))
        raise InputError("No combination of the values under `tune` gave finite predictions.")


def variants(spec: EstimatorSpec, tuning: Tuning | None) -> list[EstimatorSpec]:
    """Return `spec`, and a copy of it for each single value that tuning may give an argument."""
    grid = tuning.grid.items() if tuning else ()
    return [spec, *(spec.with_arguments({name: value}) for name, values in grid for value in values)]


def import_paths(spec: EstimatorSpec, tuning: Tuning | None) -> list[str]:
    """Return the import paths of all the code that a method names."""
    return list(dict.fromkeys(path for variant in variants(spec, tuning) for path in variant.import_paths))


def _mean_scores(
    candidates: list[dict[str, Any]], folds: list[Split], score: Callable[..., list[float]], n_metrics: int
) -> np.ndarray:
    """Return the mean scores over the folds, as candidates x metrics. A candidate that fails gets NaN."""
    scores, errors = np.full((len(candidates), n_metrics), np.nan), []
    for position, arguments in enumerate(candidates):
        try:
            scores[position] = np.mean([score(arguments, fold) for fold in folds], axis=0)
        except (MemoryError, OSError):  # The choice must not depend on the machine.
            raise
        except Exception as error:
            print(f"Tuning passes over {arguments}: {type(error).__name__}: {error}", file=sys.stderr)
            errors.append(error)
    if len(errors) == len(candidates):
        raise errors[0]
    return scores


def _score_or_nan(units: Units, metric: Metric, truth: Part, predictions: np.ndarray) -> float:
    try:
        return units.score(metric, truth, predictions)
    except Undefined:
        return np.nan
