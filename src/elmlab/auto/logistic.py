"""Fit the classifier's linear member: a multinomial logistic regression, with its ridge chosen by cross-validation.

Kernels and trees need many rows to follow a slanted boundary that a line finds from few.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from elmlab.auto.training_rows import TrainingRows, draw_folds
from elmlab.common.records import stored
from elmlab.core import Array
from elmlab.core.calibration import log_softmax
from elmlab.core.scaling import standard_scaling

_FOLDS = 5  # They choose the ridge, and give the out-of-fold predictions.
_RIDGES = 10.0 ** np.arange(2, -5, -1)  # tried in turn, while the error falls
_OFFSET_RIDGE = 1e-2  # It keeps the offset of a class that a fold lacks finite.
_MOST_SCORES = 10_000  # rows x classes that it learns from; a line gains little from more
_LEAST_ROWS = 1000  # that it learns from, however many classes there are
_MAX_STEPS = 60  # of L-BFGS for each ridge, which starts from the last one's solution
_TOLERANCE = 1e-5  # L-BFGS stops when a step lowers the loss by less than this share.
_LEAST_LOG = -10.0  # of a probability. An outlying input must not make a class impossible.


@stored
@dataclass(frozen=True, eq=False)
class LogisticMember:
    """The classes' logits are linear in the features."""

    coef: Array  # features x classes, for the features as they are
    intercepts: Array
    low: Array  # each feature's training range
    high: Array

    def predict_log_proba(self, values: Array) -> Array:
        """Return the logarithms of the probabilities, with each feature held within its training range."""
        return _log_probabilities(values.clip(self.low, self.high) @ self.coef + self.intercepts)


def _log_probabilities(logits: Array) -> Array:
    return np.maximum(log_softmax(logits), _LEAST_LOG)


def _solve(X: Array, targets: Array, weights: Array, ridge: float, start: Array) -> Array:
    """Return the coefficients (classes x fits x features) for several sets of row weights (fits x rows) at once.

    The last feature is the constant. The search runs in a basis in which the loss is about equally curved everywhere.
    """
    penalty = np.diag(np.r_[np.full(X.shape[1] - 1, ridge), _OFFSET_RIDGE])
    curvature = (X.T * weights.mean(axis=0)) @ X / (4 * len(targets)) + penalty
    basis = np.linalg.inv(np.linalg.cholesky(curvature))
    features = basis @ X.T
    penalty = basis @ penalty @ basis.T
    weighted_targets = targets[:, None] * weights

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        coef = flat.reshape(-1, len(basis))
        logits = (coef @ features).reshape(weighted_targets.shape)
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)

        errors = odds * (weights / totals) - weighted_targets
        pull = coef @ penalty
        loss = np.vdot(weights, np.log(totals)) - np.vdot(weighted_targets, logits) + np.vdot(coef, pull) / 2
        gradient = errors.reshape(len(coef), -1) @ features.T + pull
        return float(loss), gradient.ravel()

    options = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE}
    first = (start @ np.linalg.inv(basis)).ravel()
    found = optimize.minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape) @ basis


def fit_logistic(
    sample: TrainingRows, values: Array, shares: Array, rng: np.random.Generator
) -> tuple[LogisticMember, Array]:
    """Return the member and its out-of-fold log probabilities. `shares` holds each row's share of each class."""
    n_classes = shares.shape[1]
    scaling = standard_scaling(values)
    X = np.column_stack([scaling.apply(values), np.ones(len(values))])

    folds = draw_folds(sample.groups, _FOLDS, rng)
    used = rng.permutation(len(X))[: max(_LEAST_ROWS, _MOST_SCORES // n_classes)]
    is_in_fit = folds[used] != np.arange(_FOLDS + 1)[:, None]  # Each fit lacks one fold, but the last has all rows.
    weights = sample.weights[used] * is_in_fit

    def left_out(coef: Array, rows: np.ndarray) -> Array:
        logits = np.empty((len(rows), n_classes))
        for fold in range(_FOLDS):
            in_fold = folds[rows] == fold
            logits[in_fold] = X[rows[in_fold]] @ coef[:, fold].T
        return _log_probabilities(logits)

    best = np.zeros((n_classes, _FOLDS + 1, X.shape[1]))
    best_loss = np.inf
    for ridge in _RIDGES:
        coef = _solve(X[used], shares[used].T, weights, ridge, start=best)
        loss = -sample.weights[used] @ (shares[used] * left_out(coef, used)).sum(axis=1)
        if loss >= best_loss:
            break
        best = coef
        best_loss = loss

    coef = best[:, -1, :-1].T * scaling.factor[:, None]
    intercepts = best[:, -1, -1] - scaling.offset @ coef
    member = LogisticMember(coef=coef, intercepts=intercepts, low=values.min(axis=0), high=values.max(axis=0))
    return member, left_out(best, np.arange(len(X)))
