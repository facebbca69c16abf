"""A loss tells boosting what the next tree should fit."""

from collections.abc import Callable

import numpy as np

from elmlab.core import Array

_LEAST_CURVATURE = np.float32(1e-4)  # A row that is all but certain must not get an endless Newton step.
_OUTLIER = np.float32(4)  # typical errors; a larger one pulls on the spread no harder


# A loss maps targets and predictions to each row's loss, the residual for the next tree, and its weight if that varies.
Loss = Callable[[Array, Array], tuple[Array, ...]]


def squared_loss(y: Array, predictions: Array) -> tuple[Array, Array]:
    residuals = y - predictions
    return np.square(residuals), residuals


def logistic_loss(y: Array, logits: Array) -> tuple[Array, Array, Array]:
    """Return the log loss, Newton step and curvature of each row, for targets of 0 and 1."""
    small = np.exp(-np.abs(logits))
    probabilities = np.where(logits > 0, 1, small) / (1 + small)
    curvatures = np.maximum(probabilities * (1 - probabilities), _LEAST_CURVATURE)
    return np.log1p(small) + np.maximum(logits, 0) - y * logits, (y - probabilities) / curvatures, curvatures


def spread_loss(sizes: Array, log_spreads: Array) -> tuple[Array, Array]:
    """Return each row's loss and residual for a model of the errors' sizes.

    The loss is the negative log likelihood of a Laplace distribution, with a power law's tail for the outliers.
    """
    ratios = sizes * np.exp(-log_spreads)
    capped = np.minimum(ratios, _OUTLIER)
    return log_spreads + capped + _OUTLIER * np.log(ratios / capped), capped - 1
