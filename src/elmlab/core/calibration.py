"""Turn scores into probabilities, by a softmax whose few parameters are fitted to held-out scores.

A class's logit is a sum of terms with weights that are at least zero and the same for all classes, so a higher score
never lowers a probability. The weights minimise the log loss, by Newton's method.
"""

from typing import TypedDict

import numpy as np
from scipy import linalg, optimize

from elmlab.core import Array

_SOFTNESS = 0.03  # Scores below about this are zero but for the fit's noise.
_PRIOR_PRECISION = 0.05  # of the weights about their start; it decides only where the rows do not
_LEAST_WEIGHT = 1e-4  # of its start, so that the order of the scores always shows
_MAX_STEPS, _MAX_HALVINGS, _CONVERGED = 50, 20, 1e-13
SCORE_START = np.array([1.0, 0.5])  # for the two `score_terms`


class Calibration(TypedDict):
    weights: Array  # one a term
    offsets: Array  # one a class


def score_terms(scores: Array) -> Array:
    """Return the terms of the logits (terms x rows x classes) for scores from least-squares fits to one-hot targets.

    Where classes overlap such a score is about a probability, and its logarithm the right logit. Where they do not,
    the score itself does better. asinh is a logarithm that goes on below zero.
    """
    return np.stack([scores, np.arcsinh(scores / (2 * _SOFTNESS))])


def logits(calibration: Calibration, terms: Array) -> Array:
    return np.einsum("t,trc->rc", calibration["weights"], terms) + calibration["offsets"]


def log_softmax(logits: Array) -> Array:
    """Return the logarithms of each row's probabilities, in plain NumPy calls, which the ONNX export can follow."""
    shifted = logits - logits.max(axis=1)[:, None]
    return shifted - np.log(np.exp(shifted).sum(axis=1))[:, None]


def probabilities(calibration: Calibration, terms: Array) -> Array:
    return np.exp(log_softmax(logits(calibration, terms)))


def calibrate(
    terms: Array, classes: np.ndarray, weights: Array, start: Array, with_offsets: bool = False, precision: float = 0
) -> Calibration:
    """Fit the terms' weights, and the classes' offsets if asked, to the rows' true classes.

    Rows with a term that is not finite are left out. Without offsets, the highest score has the highest probability.

    As in Platt's scaling, the targets are a little short of certain, so that separable classes get finite weights.
    """
    usable = np.isfinite(terms).all(axis=(0, 2)) & (weights > 0)
    terms, classes, weights = terms[:, usable], classes[usable], weights[usable]
    if 0 < weights.sum() < len(weights):  # Weights count copies of a row, and a row counts at least once.
        weights = weights / weights.mean()
    n_terms, _, n_classes = terms.shape
    targets = np.eye(n_classes)[classes] * (1 - (doubt := 1 / (weights.sum() + 2))) + doubt / n_classes
    first = np.r_[start, np.zeros(n_classes * with_offsets)]
    lowest = np.r_[_LEAST_WEIGHT * start, np.full(len(first) - n_terms, -np.inf)]
    precision = precision or _PRIOR_PRECISION

    def unpacked(values: Array) -> Calibration:
        return Calibration(weights=values[:n_terms], offsets=values[n_terms:] if with_offsets else np.zeros(n_classes))

    def loss_and_probabilities(values: Array) -> tuple[float, Array]:
        logs = log_softmax(logits(unpacked(values), terms))
        prior = precision / 2 * np.square(values - first).sum()
        return prior - weights @ np.einsum("rc,rc->r", targets, logs), np.exp(logs)

    values, (loss, fitted) = first, loss_and_probabilities(first)
    for _ in range(_MAX_STEPS if usable.any() else 0):
        gradient, hessian = _derivatives(terms, fitted, targets, weights, with_offsets)
        gradient, hessian = gradient + precision * (values - first), hessian + precision * np.eye(len(first))
        step = _newton_step(gradient, hessian, lowest - values)
        if -gradient @ step < _CONVERGED * loss:
            return unpacked(values + step)
        for _ in range(_MAX_HALVINGS):
            if (trial := loss_and_probabilities(values + step))[0] <= loss:
                break
            step /= 2
        else:
            break
        values, (loss, fitted) = values + step, trial
    return unpacked(values)


def _derivatives(
    terms: Array, fitted: Array, targets: Array, weights: Array, with_offsets: bool
) -> tuple[Array, Array]:
    """Return the log loss's gradient and Hessian, which is the terms' covariance under the fitted probabilities."""
    weighted, errors = weights[:, None] * fitted, weights[:, None] * (fitted - targets)
    centred = terms - np.einsum("trc,rc->tr", terms, fitted)[..., None]
    flat, spread = centred.reshape(len(terms), -1), centred * weighted
    gradient, hessian = flat @ errors.ravel(), spread.reshape(len(terms), -1) @ flat.T
    if not with_offsets:
        return gradient, hessian
    across, of_offsets = spread.sum(axis=1), np.diag(weighted.sum(axis=0)) - weighted.T @ fitted
    return np.r_[gradient, errors.sum(axis=0)], np.block([[hessian, across], [across.T, of_offsets]])


def _newton_step(gradient: Array, hessian: Array, lowest: Array) -> Array:
    """Return the step that minimises the quadratic model, among steps of at least `lowest`."""
    root = linalg.cholesky(hessian)
    goal = -linalg.solve_triangular(root, gradient, trans="T")
    return optimize.lsq_linear(root, goal, (np.minimum(lowest, 0), np.inf), method="bvls").x
