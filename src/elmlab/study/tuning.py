"""Choose a method's arguments by cross-validation. It is handed training rows, and sees no others."""

import itertools
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from elmlab.common.errors import InputError, naming, nearest
from elmlab.data.encoding import ColumnEncoding
from elmlab.data.targets import typed_labels
from elmlab.study import traits
from elmlab.study.blueprint import Blueprint, Width
from elmlab.study.folds import Split, folds_of
from elmlab.study.metrics import Metric, Undefined
from elmlab.study.samples import Part
from elmlab.study.tasks import Task
from elmlab.study.units import Units

_YAML_WORDS = {"True": "yes", "False": "no"}  # YAML reads the second as the first.


class Choice(NamedTuple):
    arguments: dict[str, Any]
    metric: Metric
    score: float  # the mean over the folds


def fitted(blueprint: Blueprint, train: Part, seed: int, width: Width) -> Any:
    model = with_named_classes(blueprint, train).for_rows(train.X, train.y, seed, width)
    model.fit(train.X, train.y, **traits.fit_arguments(model, train))
    return model


def with_named_classes(blueprint: Blueprint, train: Part, as_labels: bool = False) -> Blueprint:
    """A config's `class_weight` names the classes in its own spelling; a method needs their numbers, or labels."""
    if not (train.classes and isinstance(named := blueprint.arguments.get("class_weight"), Mapping)):
        return blueprint
    classes, weights = ColumnEncoding("", "text", categories=list(train.classes)), {}
    for name, weight in named.items():
        as_written, as_word = classes.places([name, _YAML_WORDS.get(str(name), "")])
        if (place := as_written if as_written >= 0 else as_word) < 0:
            raise InputError(f"class_weight names {name!r}, which is no class; {nearest(name, train.classes)}")
        if place in train.y:
            weights[typed_labels(train.classes)[place].item() if as_labels else place] = weight
    return blueprint.with_arguments({"class_weight": weights})


def combinations(values: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    """Their order does not depend on the order of the keys."""
    names = sorted(values)
    return [dict(zip(names, chosen, strict=True)) for chosen in itertools.product(*(values[name] for name in names))]


@dataclass(frozen=True)
class Tuning:
    grid: dict[str, list[Any]] = field(default_factory=dict)
    folds: int = 5

    def choose(
        self, blueprint: Blueprint, train: Part, units: Units, task: Task, metric: Metric, seed: int, width: Width
    ) -> Choice:
        """The combination with the best mean score; of equals, the first. One that fails is passed over.

        If the metric is undefined for all of them, the task's own metric decides.
        """
        with naming("Tuning on the training rows"):
            folds = folds_of(train.roles, self.folds, seed, may_be_fewer=True)
        metrics = task.with_own_metric([metric])

        def score(arguments: dict[str, Any], fold: Split) -> list[float]:
            known, held_out = train.take(fold.train), train.take(fold.test)
            own_rows = known.copy()  # The estimator may write into them.
            model = fitted(blueprint.with_arguments(arguments), own_rows, seed, width)
            predictions = task.predict(model, held_out.X, known)
            return [_score_or_nan(units, m, held_out, predictions) for m in metrics]

        candidates = combinations(self.grid)
        scores = _mean_scores(candidates, folds, score, len(metrics))
        for deciding, own in zip(metrics, scores.T, strict=True):
            if np.isfinite(own).any():
                best = np.nanargmin(deciding.sign * own)
                return Choice(candidates[best], deciding, float(own[best]))
        raise InputError("No combination of the values under `tune` gave finite predictions.")


def variants(blueprint: Blueprint, tuning: Tuning | None) -> list[Blueprint]:
    """The blueprint, and a copy for each single value that tuning may give it."""
    grid = tuning.grid.items() if tuning else ()
    return [blueprint, *(blueprint.with_arguments({name: value}) for name, values in grid for value in values)]


def import_paths(blueprint: Blueprint, tuning: Tuning | None) -> list[str]:
    """Of all the code that a method names."""
    return list(dict.fromkeys(path for variant in variants(blueprint, tuning) for path in variant.import_paths))


def _mean_scores(
    candidates: list[dict[str, Any]], folds: list[Split], score: Callable[..., list[float]], n_metrics: int
) -> np.ndarray:
    """Candidates x metrics."""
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
