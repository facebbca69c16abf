"""`fit_method` is the one way to tune and fit a config's method, in a study and for `elmlab fit` alike."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from elmlab.common.errors import InputError, nearest
from elmlab.core.scaling import standard_scaling
from elmlab.data.targets import typed_labels
from elmlab.evaluation.parts import Part
from elmlab.evaluation.tuning import Choice, Scoring, Tuning
from elmlab.study import traits
from elmlab.study.estimator_spec import EstimatorSpec, Width
from elmlab.tables.column_schema import ColumnSchema

_YAML_WORDS = {"True": "yes", "False": "no"}  # YAML reads the second as the first.


def _with_named_classes(spec: EstimatorSpec, train: Part, as_labels: bool) -> EstimatorSpec:
    """Return `spec` with its `class_weight` keyed by class numbers or labels, not as the config writes them."""
    weights_by_name = spec.arguments.get("class_weight")
    if not train.classes or not isinstance(weights_by_name, Mapping):
        return spec

    classes = ColumnSchema("", "text", categories=list(train.classes))
    weights = {}
    for name, weight in weights_by_name.items():
        as_written, as_word = classes.indices([name, _YAML_WORDS.get(str(name), "")])
        index = as_written if as_written >= 0 else as_word
        if index < 0:
            raise InputError(f"class_weight names {name!r}, which is no class; {nearest(name, train.classes)}")
        if index in train.y:
            key = typed_labels(train.classes)[index].item() if as_labels else index
            weights[key] = weight
    return spec.with_arguments({"class_weight": weights})


class FittedMethod(NamedTuple):
    estimator: Any
    choice: Choice | None  # if it was tuned


def _fit_estimator(
    spec: EstimatorSpec,
    train: Part,
    seed: int,
    width: Width,
    as_labels: bool = False,
    while_fitting: Mapping[str, Any] | None = None,
) -> Any:
    y = train.y
    if as_labels and train.classes:
        y = typed_labels(train.classes)[y]
    spec = _with_named_classes(spec, train, as_labels)
    estimator = spec.for_rows(train.X, y, seed, width, train.weights)

    left_open = {}
    if while_fitting:
        parameters = estimator.get_params()
        left_open = {name: parameters[name] for name in while_fitting if name in parameters and not parameters[name]}
        if left_open:
            estimator.set_params(**{name: while_fitting[name] for name in left_open})

    estimator.fit(train.X, y, **traits.fit_arguments(estimator, train))
    return estimator.set_params(**left_open) if left_open else estimator


def fit_method(
    spec: EstimatorSpec,
    tuning: Tuning | None,
    train: Part,
    scoring: Scoring,
    seed: int,
    width: Width,
    as_labels: bool = False,
    while_fitting: Mapping[str, Any] | None = None,
) -> FittedMethod:
    """Choose the tuned arguments by cross-validation on `train`, and then fit the method to all of it.

    The estimator learns classes as numbers from 0, or with `as_labels` under their names. `while_fitting` are
    arguments such as `n_jobs`, which it gets for the last fit alone, if it has them and leaves them open.
    """

    def fit_fold(arguments: dict[str, Any], rows: Part) -> Any:
        return _fit_estimator(spec.with_arguments(arguments), rows, seed, width)

    choice = None
    if tuning:
        rows = train
        if train.y.ndim > 1:  # Several targets count alike, whatever their units.
            rows = replace(train, y=standard_scaling(train.y).apply(train.y))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # The last fit gives those that apply.
            choice = tuning.choose(fit_fold, rows, scoring, seed)

    chosen = spec.with_arguments(choice.arguments if choice else {})
    estimator = _fit_estimator(chosen, train, seed, width, as_labels=as_labels, while_fitting=while_fitting)
    return FittedMethod(estimator, choice)
