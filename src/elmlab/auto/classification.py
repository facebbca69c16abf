"""Fit AutoELM to classes.

Gaussian-process experts, boosted trees and a logistic regression learn the classes, and a softmax stacks their
out-of-fold scores.
"""

import numpy as np
from scipy import special

from elmlab.auto.boosting.binning import to_bins
from elmlab.auto.boosting.losses import logistic_loss
from elmlab.auto.boosting.trees import BoostedTrees, Boosting, fit_trees
from elmlab.auto.cells import merge_cells
from elmlab.auto.features import Rows, learn_features
from elmlab.auto.fitted import ClassModel, modelled_classes, stack_terms
from elmlab.auto.kernel.members import KernelMember, fit_class_members, needs_cross_fitting
from elmlab.auto.kernel.parameters import first_lengths
from elmlab.auto.logistic import fit_logistic
from elmlab.auto.recipe import Recipe
from elmlab.auto.seen_inputs import fit_seen_classes
from elmlab.auto.training_rows import TrainingRows
from elmlab.core import Array
from elmlab.core.calibration import SCORE_START, Calibration, calibrate, log_softmax, logits, probabilities
from elmlab.core.threads import Workers

_BOOSTING = Boosting(
    "Boosting trees", depth=6, rate=0.11, ridge=0.5, loss=logistic_loss, folds=8, candidates=2.5, patience=7
)
_ROUNDS = 6  # times the regressor's: a logit may have far to go
# Each class has boosted trees of its own, so with many they grow fast and stop early.
_MANY_CLASSES, _ROUNDS_IF_MANY = 7, 1
_BOOSTING_IF_MANY = _BOOSTING._replace(rate=0.3, folds=4, patience=3)
_LEVEL_TARGETS = 4  # A text column is encoded by its levels' shares of so many classes, the commonest.
# For the kernel members, the boosted trees and the logistic member: their terms, and those terms' weights if alone.
_TERMS, _ALONE = (slice(0, 2), slice(2, 3), slice(3, 4)), np.r_[SCORE_START, 1, 1]
_PREFERENCES = np.array([1, 1, 0.3])  # their prior shares, if they are equally good
_LOSS_POWER = 3  # A member with twice the loss has an eighth of the prior share.
_PRECISION = 5.0  # of the prior that holds the stack near those shares; it matters on small tables
_COMPARED_SCORES = 20_000  # rows x classes, on which the members' losses are compared


def _boost_classes(
    sample: TrainingRows,
    rows: Rows,
    indicators: Array,
    shares: Array,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> tuple[list[BoostedTrees], Array]:
    """Return each modelled class's trees, and their out-of-fold logits minus the logit of the class's share."""
    binned = workers.map(to_bins, [*rows.positions.T, *rows.codes.T] or [np.zeros(sample.n_rows)])
    boosting, rounds = (_BOOSTING, _ROUNDS) if len(shares) < _MANY_CLASSES else (_BOOSTING_IF_MANY, _ROUNDS_IF_MANY)
    pool, max_rounds, members, out_of_fold = np.arange(len(binned)), rounds * recipe.boosting_rounds, [], []
    for indicator, share in zip(indicators.T, modelled_classes(shares), strict=True):
        start = np.full(sample.n_rows, special.logit(share))
        member, own = fit_trees(binned, pool, sample._replace(y=indicator), boosting, max_rounds, rng, workers, start)
        members.append(member)
        out_of_fold.append(own)
    return members, np.column_stack(out_of_fold)


def _fit_stack(terms: Array, classes: np.ndarray, weights: Array) -> Calibration:
    """Fit the softmax of the members' out-of-fold terms, from a start that leans toward the better members."""
    some = slice(None, None, 1 + terms[0].size // _COMPARED_SCORES)
    start, losses = _ALONE.copy(), []
    for own in _TERMS:
        alone = calibrate(terms[own, some], classes[some], weights[some], _ALONE[own], True, _PRECISION)
        logs = log_softmax(logits(alone, terms[own, some]))
        losses.append(1 - weights[some] @ logs[np.arange(len(logs)), classes[some]])
    shares = _PREFERENCES / np.power(losses, _LOSS_POWER)
    for own, share in zip(_TERMS, shares / shares.sum(), strict=True):
        start[own] *= share
    return calibrate(terms, classes, weights, start, with_offsets=True, precision=_PRECISION)


def fit_class_model(sample: TrainingRows, recipe: Recipe, rng: np.random.Generator, workers: Workers) -> ClassModel:
    """Fit and stack the members. `sample.y` must number the classes from 0, and each class must have a row."""
    merged, seen, recurring = merge_cells(sample, rng, workers, are_classes=True)
    sample, classes = merged.with_relative_weights(), seen.y.astype(int)
    shares = np.bincount(classes, seen.weights) / seen.weights.sum()
    in_rows = np.column_stack([seen.merged(1.0 * (classes == c)) for c in range(len(shares))])
    indicators = modelled_classes(in_rows)
    centred = indicators - modelled_classes(shares)
    commonest = np.sort(np.argsort(-modelled_classes(shares), kind="stable")[:_LEVEL_TARGETS])
    features, values = learn_features(sample, centred[:, commonest], rng, workers)
    rows = features.locate(values, sample.inputs.codes, workers)

    members: list[KernelMember] = []
    kernel_scores: Array = np.zeros_like(centred)
    if values.shape[1]:
        lengths = first_lengths(features, values, rows, recipe.standardizes)
        cross_fitted = recipe.cross_fits and needs_cross_fitting(sample, rows)
        members, kernel_scores = fit_class_members(sample, centred, rows, lengths, cross_fitted, recipe, rng, workers)
    trees, tree_logits = _boost_classes(sample, rows, indicators, shares, recipe, rng, workers)
    logistic, linear_logs = fit_logistic(sample, values, in_rows, rng)
    terms = stack_terms(shares, kernel_scores, tree_logits, linear_logs)
    stack = _fit_stack(terms[:, seen.rows], classes, seen.weights / merged.weights.mean())
    return ClassModel(
        shares=shares,
        features=features,
        positions=rows.positions,
        codes=rows.codes,
        kernel_members=members,
        trees=trees,
        stack=stack,
        logistic=logistic,
        seen=fit_seen_classes(seen, recurring, probabilities(stack, terms)) if recurring else None,
    )
