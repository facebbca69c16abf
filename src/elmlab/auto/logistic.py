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

_FOLDS = 5
_RIDGES = 10.0 ** np.arange(2, -5, -1)  # tried in turn, while the error falls
_OFFSET_RIDGE = 1e-2  # It keeps the offset of a class that a fold lacks finite.
_MOST_SCORES, _LEAST_ROWS = 10_000, 1000  # Rows x classes that it learns from; a line gains little from more.
_MAX_STEPS, _TOLERANCE = 60, 1e-5  # of L-BFGS, for each ridge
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
    basis = np.linalg.inv(np.linalg.cholesky((X.T * weights.mean(axis=0)) @ X / (4 * len(targets)) + penalty))
    features, penalty, weighted = basis @ X.T, basis @ penalty @ basis.T, targets[:, None] * weights

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        coef = flat.reshape(-1, len(basis))
        logits = (coef @ features).reshape(weighted.shape)
        logits -= logits.max(axis=0)
        totals = (odds := np.exp(logits)).sum(axis=0)
        errors, pull = odds * (weights / totals) - weighted, coef @ penalty
        loss = np.vdot(weights, np.log(totals)) - np.vdot(weighted, logits) + np.vdot(coef, pull) / 2
        return float(loss), (errors.reshape(len(coef), -1) @ features.T + pull).ravel()

    options = {"maxiter": _MAX_STEPS, "ftol": _TOLERANCE}
    first = (start @ np.linalg.inv(basis)).ravel()
    found = optimize.minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape) @ basis


def fit_logistic(
    sample: TrainingRows, values: Array, shares: Array, rng: np.random.Generator
) -> tuple[LogisticMember, Array]:
    """Return the member and its out-of-fold log probabilities. `shares` holds each row's share of each class."""
    scaling, folds = standard_scaling(values), draw_folds(sample.groups, _FOLDS, rng)
    X = np.column_stack([scaling.apply(values), np.ones(len(values))])
    rows = rng.permutation(len(X))[: max(_LEAST_ROWS, _MOST_SCORES // shares.shape[1])]
    weights = sample.weights[rows] * (folds[rows] != np.arange(_FOLDS + 1)[:, None])  # The last fit has all rows.
    best, best_loss = np.zeros((shares.shape[1], _FOLDS + 1, X.shape[1])), np.inf

    def left_out(coef: Array, rows: np.ndarray) -> Array:
        logits = np.empty((len(rows), len(coef)))
        for fold in range(_FOLDS):
            logits[folds[rows] == fold] = X[rows[folds[rows] == fold]] @ coef[:, fold].T
        return _log_probabilities(logits)

    for ridge in _RIDGES:
        coef = _solve(X[rows], shares[rows].T, weights, ridge, best)
        if (loss := -sample.weights[rows] @ (shares[rows] * left_out(coef, rows)).sum(axis=1)) >= best_loss:
            break
        best, best_loss = coef, loss
    coef = best[:, -1, :-1].T * scaling.factor[:, None]
    intercepts = best[:, -1, -1] - scaling.offset @ coef
    member = LogisticMember(coef=coef, intercepts=intercepts, low=values.min(axis=0), high=values.max(axis=0))
    return member, left_out(best, np.arange(len(X)))
