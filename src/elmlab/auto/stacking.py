"""Weigh candidates by their out-of-fold predictions.

The weights w are non-negative, sum to one, and minimise |E w|^2 + |P (w - prior)|^2 for the candidates' errors E.
The penalty matters on small tables, and where a few large errors decide, since the best weights are then mostly luck.
"""

import numpy as np
from scipy.optimize import nnls

from elmlab.core import Array
from elmlab.core.ridge.design import triangular

_SHRINKAGE = 40  # rows that the prior is worth
_NORMAL_KURTOSIS = 3  # Errors with heavier tails than that count as fewer rows.
_MIN_WEIGHT = 0.005  # A candidate with less is not worth its time.


def penalty_and_prior(errors: Array, preferences: Array) -> tuple[Array, Array]:
    """Return the diagonal of P and the prior weights, for errors (rows x candidates) whose best have a norm of 1."""
    squares = np.square(errors).sum(axis=0)
    best = errors[:, squares.argmin()]
    n_effective = min(len(errors), _NORMAL_KURTOSIS / float(np.sum(best**4)))
    distances = np.linalg.norm(errors - best[:, None], axis=0)
    penalty = np.sqrt(_SHRINKAGE / n_effective) * np.maximum(distances, 1)

    prior = preferences / squares**2  # It must not pull toward a candidate that is clearly worse.
    return penalty, prior / prior.sum()


def stack_weights(predictions: Array, y: Array, row_weights: Array, preferences: Array) -> Array:
    """Return each candidate's weight, given the predictions (rows x candidates).

    `preferences` are the prior weights of equally good candidates.
    """
    errors = (predictions - y[:, None]) * np.sqrt(row_weights[:, None])
    norms = np.linalg.norm(errors, axis=0)
    is_exact = norms == 0
    if is_exact.any():
        return is_exact / np.count_nonzero(is_exact)

    errors /= norms.min()
    penalty, prior = penalty_and_prior(errors, preferences)
    # Since w sums to one, w - prior is linear in w. Any weight on the last row then gives the solution, once rescaled.
    toward_prior = penalty[:, None] * (np.eye(len(prior)) - prior[:, None])
    system = np.vstack([triangular(errors), toward_prior, np.ones(len(prior))])
    right_side = np.r_[np.zeros(len(system) - 1), 1]
    weights, _ = nnls(system, right_side)

    weights[weights < _MIN_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()
