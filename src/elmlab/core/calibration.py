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
_MAX_STEPS = 50  # a safeguard; Newton's method needs far fewer
_MAX_HALVINGS = 20  # If a millionth of the step does not lower the loss, only rounding is left.
_CONVERGED = 1e-13  # of the loss. A step that promises less is lost in the loss's rounding.
SCORE_START = np.array([1.0, 0.5])  # for the two `score_terms`


class Calibration(TypedDict):
    """The fitted parameters of the softmax. It is a dict, so that a model file stores it as it is."""

    weights: Array  # one a term
    offsets: Array  # one a class


def score_terms(scores: Array) -> Array:
    """Return the terms of the logits (terms x rows x classes) for scores from least-squares fits to one-hot targets.

    Where classes overlap such a score is about a probability, and its logarithm the right logit. Where they do not,
    the score itself does better. asinh is a logarithm that goes on below zero.
    """
    return np.stack([scores, np.arcsinh(scores / (2 * _SOFTNESS))])


def logits(calibration: Calibration, terms: Array) -> Array:
    """Return the weighted sum of the terms, plus each class's offset (rows x classes)."""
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
    terms = terms[:, usable]
    classes = classes[usable]
    weights = weights[usable]
    if 0 < weights.sum() < len(weights):  # Weights count copies of a row, and a row counts at least once.
        weights = weights / weights.mean()

    n_terms, _, n_classes = terms.shape
    doubt = 1 / (weights.sum() + 2)
    targets = np.eye(n_classes)[classes] * (1 - doubt) + doubt / n_classes

    # The parameters are the terms' weights, and then any offsets.
    n_offsets = n_classes if with_offsets else 0
    prior_mean = np.r_[start, np.zeros(n_offsets)]
    lowest = np.r_[_LEAST_WEIGHT * start, np.full(n_offsets, -np.inf)]
    precision = precision or _PRIOR_PRECISION

    def as_calibration(parameters: Array) -> Calibration:
        offsets = parameters[n_terms:] if with_offsets else np.zeros(n_classes)
        return Calibration(weights=parameters[:n_terms], offsets=offsets)

    def loss_and_probabilities(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax(logits(as_calibration(parameters), terms))
        penalty = precision / 2 * np.square(parameters - prior_mean).sum()
        return penalty - weights @ np.einsum("rc,rc->r", targets, logs), np.exp(logs)

    parameters = prior_mean
    if not usable.any():
        return as_calibration(parameters)

    loss, fitted = loss_and_probabilities(parameters)
    for _ in range(_MAX_STEPS):
        gradient, hessian = _derivatives(terms, fitted, targets, weights, with_offsets)
        gradient = gradient + precision * (parameters - prior_mean)
        hessian = hessian + precision * np.eye(len(parameters))
        step = _newton_step(gradient, hessian, lowest - parameters)
        if -gradient @ step < _CONVERGED * loss:
            return as_calibration(parameters + step)

        for _ in range(_MAX_HALVINGS):
            trial_loss, trial_fitted = loss_and_probabilities(parameters + step)
            if trial_loss <= loss:
                break
            step /= 2
        else:  # No step lowers the loss.
            break
        parameters = parameters + step
        loss = trial_loss
        fitted = trial_fitted
    return as_calibration(parameters)


def _derivatives(
    terms: Array, fitted: Array, targets: Array, weights: Array, with_offsets: bool
) -> tuple[Array, Array]:
    """Return the log loss's gradient and Hessian, which is the terms' covariance under the fitted probabilities."""
    n_terms = len(terms)
    weighted_fitted = weights[:, None] * fitted
    errors = weights[:, None] * (fitted - targets)
    centred = terms - np.einsum("trc,rc->tr", terms, fitted)[..., None]
    weighted_centred = centred * weighted_fitted

    flat = centred.reshape(n_terms, -1)
    gradient = flat @ errors.ravel()
    hessian = weighted_centred.reshape(n_terms, -1) @ flat.T
    if not with_offsets:
        return gradient, hessian

    mixed_block = weighted_centred.sum(axis=1)
    offset_block = np.diag(weighted_fitted.sum(axis=0)) - weighted_fitted.T @ fitted
    gradient = np.r_[gradient, errors.sum(axis=0)]
    hessian = np.block([[hessian, mixed_block], [mixed_block.T, offset_block]])
    return gradient, hessian


def _newton_step(gradient: Array, hessian: Array, lowest: Array) -> Array:
    """Return the step that minimises the quadratic model, among steps of at least `lowest`."""
    root = linalg.cholesky(hessian)
    goal = -linalg.solve_triangular(root, gradient, trans="T")
    return optimize.lsq_linear(root, goal, bounds=(np.minimum(lowest, 0), np.inf), method="bvls").x
