"""AutoELM for classes: the regressor's members on one-hot targets, stacked by a softmax of their honest scores."""

from typing import Any, TypedDict

import numpy as np
from scipy import special

from elmlab.auto import Floats, Integers
from elmlab.auto.copies import merge_copies
from elmlab.auto.features import Features, Rows, feature_values, learn_features, place
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.kernel_members import KernelMember, fit_class_members, needs_cross_fitting, predict_targets
from elmlab.auto.parameters import first_lengths
from elmlab.auto.recipe import Recipe
from elmlab.auto.sample import Sample
from elmlab.auto.steps import Growth, StepMember, fit_steps, logistic_loss, predict_steps, to_bins
from elmlab.core import Array
from elmlab.core.calibration import SCORE_START, Calibration, calibrate, logits, score_terms
from elmlab.core.threads import Workers

_GROWTH = Growth(
    "Growing step units", depth=6, rate=0.08, ridge=0.5, loss=logistic_loss, folds=8, candidates=2.5, patience=10
)
_ROUNDS = 6  # times the regressor's: a logit may have far to go
# Each class has step units of its own, so with many they grow fast and stop early.
_MANY_CLASSES, _ROUNDS_IF_MANY = 7, 1
_GROWTH_IF_MANY = _GROWTH._replace(rate=0.3, folds=4, patience=3)
_LEVEL_TARGETS = 4  # A text column is encoded by its levels' shares of so many classes, the commonest.
_START = np.r_[SCORE_START / 2, 0.5]  # the kernel members and the step units count alike
_PRECISION = 5.0  # of the prior that holds the stack near that start; it matters on small tables


class ClassModel(TypedDict):
    shares: Array  # of the classes among the training rows
    features: Features
    positions: Floats
    codes: Integers
    members: list[KernelMember]
    steps: list[StepMember]  # each for the odds of one class against the rest
    stack: Calibration


def _modelled(by_class: Array) -> Array:
    """Of two classes, the second's column says it all."""
    return by_class[..., by_class.shape[-1] == 2 :]


def _both(modelled: Array, first: Array) -> Array:
    return np.column_stack([first, modelled]) if modelled.shape[1] == 1 else modelled


def _terms(shares: Array, kernel_scores: Array, step_logits: Array) -> Array:
    """From the members' predictions for the modelled classes, as differences from predicting the shares."""
    scores = shares + _both(kernel_scores, -kernel_scores)
    odds = special.logit(_modelled(shares)) + step_logits
    return np.concatenate([score_terms(scores), special.log_expit(_both(odds, -odds))[None]])


def _grow_steps(
    sample: Sample,
    rows: Rows,
    indicators: Array,
    shares: Array,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> tuple[list[StepMember], Array]:
    """For each modelled class, with their honest logits as differences from that of its share."""
    binned = workers.map(to_bins, [*rows.positions.T, *rows.codes.T]) or [to_bins(np.zeros(sample.n_rows))]
    growth, rounds = (_GROWTH, _ROUNDS) if len(shares) < _MANY_CLASSES else (_GROWTH_IF_MANY, _ROUNDS_IF_MANY)
    pool, max_rounds, members, honest = np.arange(len(binned)), rounds * recipe.step_rounds, [], []
    for indicator, share in zip(indicators.T, _modelled(shares), strict=True):
        start = np.full(sample.n_rows, special.logit(share))
        member, own = fit_steps(binned, pool, sample._replace(y=indicator), growth, max_rounds, rng, workers, start)
        members.append(member)
        honest.append(own)
    return members, np.column_stack(honest)


def fit_class_model(sample: Sample, recipe: Recipe, rng: np.random.Generator, workers: Workers) -> ClassModel:
    """`sample.y` numbers the classes from 0, and each has a row."""
    sample = merge_copies(sample, rng, workers, are_classes=True).with_relative_weights()
    classes = sample.y.astype(int)
    shares = np.bincount(classes, sample.weights) / sample.weights.sum()
    indicators = _modelled(np.eye(len(shares))[classes])
    centred = indicators - _modelled(shares)
    commonest = np.sort(np.argsort(-_modelled(shares), kind="stable")[:_LEVEL_TARGETS])
    features, values = learn_features(sample, centred[:, commonest], rng, workers)
    rows = place(features, values, sample.inputs.codes, workers)

    members: list[KernelMember] = []
    kernel_scores: Array = np.zeros_like(centred)
    if values.shape[1]:
        lengths = first_lengths(features, values, rows, recipe.standardizes)
        cross_fitted = recipe.cross_fits and needs_cross_fitting(sample, rows)
        members, kernel_scores = fit_class_members(sample, centred, rows, lengths, cross_fitted, recipe, rng, workers)
    steps, step_logits = _grow_steps(sample, rows, indicators, shares, recipe, rng, workers)
    terms = _terms(shares, kernel_scores, step_logits)
    stack = calibrate(terms, classes, sample.weights, _START, with_offsets=True, precision=_PRECISION)
    return ClassModel(
        shares=shares,
        features=features,
        positions=rows.positions,
        codes=rows.codes,
        members=members,
        steps=steps,
        stack=stack,
    )


def predict_logs(model: ClassModel, inputs: EncodedInputs) -> Array:
    """The logarithms of the probabilities, rows x classes."""
    rows = place(model["features"], feature_values(model["features"], inputs), inputs.codes)
    centres, for_steps = Rows(model["positions"], model["codes"]), np.hstack(rows, dtype=np.float32)
    none = np.zeros((len(for_steps), len(model["steps"])))
    each: list[Any] = [predict_targets(member, centres, rows) for member in model["members"]] or [none]
    with_a_constant = np.column_stack([for_steps, none[:, 0]])  # It stands in if no feature varies.
    step_logits = np.column_stack([predict_steps(member, with_a_constant) for member in model["steps"]])
    terms = _terms(model["shares"], np.mean(each, axis=0), step_logits)
    return special.log_softmax(logits(model["stack"], terms), axis=1)
