"""Define the kernel ELM for regression."""

import warnings
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from elmlab.core import Array
from elmlab.core.layers.composite import scaled
from elmlab.core.layers.kernel import KERNELS, KernelLayer
from elmlab.core.repeats import merge_repeats
from elmlab.core.ridge.kernel_ridge import KernelFit, first_lowest, fit_exactly, fit_on_centres
from elmlab.core.ridge.least_squares import Ridge
from elmlab.core.scaling import standard_scaling
from elmlab.estimators import checks
from elmlab.estimators.base import LayerRegressor, all_or_nothing
from elmlab.estimators.costs import FitCost, kernel_cost

_GAMMA_POWERS = range(-7, 8)  # of 2, times a gamma under which typical rows have a kernel of about 1 / e
_SCANNED_ROWS = 400  # So many try every power. From their best, all the centres step to the nearest minimum.


class KernelELMRegressor(MultiOutputMixin, LayerRegressor):
    """A kernel ELM has a kernel as its hidden layer, and needs no tuning (Huang, Zhou, Ding and Zhang, 2012).

    It predicts K(x, X) (K + ridge I)^-1 y, as kernel ridge regression does. The paper's C is 1 / ridge.

    Parameters
    ----------
    kernel : {"rbf", "laplacian", "linear"}, default="rbf"
        exp(-gamma |x - z|^2), exp(-gamma |x - z|_1), or x . z.
    gamma : float or "loo", default="loo"
        "loo" searches in steps of a factor of 2 for the lowest leave-one-out error. All outputs share it.
    ridge : float or "loo", default="loo"
        "loo" takes, for each output, the value with the lowest leave-one-out error.
    max_centres : int, default=2000
        With more distinct rows, that many random ones are the centres, with a warning. They alone choose gamma. All
        rows then fit the output weights and choose the ridge, in time that is linear in the rows.
    standardize : bool, default=True
        Standardize the inputs and centre the target. With False there is no intercept, as in the paper.
    random_state : int, Generator, RandomState or None, default=None
        It matters only where a subset of the rows is drawn as centres.

    Attributes
    ----------
    centres_ : ndarray of shape (centres, inputs)
        Training rows, as (X - input_offset_) * input_factor_.
    coef_ : ndarray of shape (centres,) or (centres, outputs)
    intercept_ : float or ndarray of shape (outputs,)
    gamma_ : float
    ridge_ : float or ndarray of shape (outputs,)
    n_hidden_ : int
        The number of centres.
    """

    _classifier = "elmlab.KernelELMClassifier"

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        gamma: float | Literal["loo"] = "loo",
        ridge: Ridge = "loo",
        max_centres: int = 2000,
        standardize: bool = True,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.ridge = ridge
        self.max_centres = max_centres
        self.standardize = standardize
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_choice("kernel", self.kernel, KERNELS)
        checks.check_ridge(self.gamma, "gamma")
        checks.check_ridge(self.ridge)
        checks.check_count("max_centres", self.max_centres)
        checks.check_flags(self, "standardize")

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        return kernel_cost(n_rows, min(n_rows, self.max_centres), searches=self.gamma == "loo")

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        self._fit(X, y, checks.row_weights(sample_weight, len(y)))
        return self

    def _fit_with_loo(self, X: Array, Y: Array, weights: Array | None) -> Array:
        """Fit to checked rows, and return the leave-one-out residuals, which are infinite where a row has no weight."""
        self.n_features_in_ = X.shape[1]
        return self._fit(X, Y, weights, with_loo=True)

    def _fit(self, X: Array, y: Array, given_weights: Array | None, with_loo: bool = False) -> Array:
        Y = y.reshape(len(y), -1)
        scaling, target = self._learn_scaling(X, Y, partial(standard_scaling, weights=given_weights))
        Y, (weights, counts) = Y - target.offset, merge_repeats(X, Y, given_weights)
        weights = np.ones(len(Y)) if weights is None else weights
        rows, rng = np.flatnonzero(weights), checks.make_generator(self.random_state)
        if is_subset := len(rows) > self.max_centres:
            message = f"{len(rows):,} rows are more than max_centres, so {self.max_centres:,} random ones are centres."
            warnings.warn(message, UserWarning, stacklevel=4)
            rows = np.sort(rng.choice(rows, self.max_centres, replace=False))

        self.kernel_, self.centres_, self.n_hidden_ = self.kernel, scaled(X[rows], scaling), len(rows)
        self.gamma_, fit = self._fit_centres(Y[rows], weights[rows], None if counts is None else counts[rows])
        if is_subset:
            K = KernelLayer(self.kernel, self.gamma_, self.centres_).outputs(self.centres_)
            fit = fit_on_centres(self._layer, K, X, Y, weights, self.ridge, with_loo)
        self.coef_ = fit.coef[:, 0] if y.ndim == 1 else fit.coef
        self.intercept_ = float(target.offset[0]) if y.ndim == 1 else target.offset
        self.ridge_: Any = float(fit.ridge[0]) if y.ndim == 1 else fit.ridge
        if is_subset:
            return fit.loo_residuals
        residuals = np.full(Y.shape, np.inf)
        residuals[rows] = fit.loo_residuals
        return residuals

    def _fit_centres(self, Y: Array, weights: Array, counts: Array | None) -> tuple[float, KernelFit]:
        """Choose gamma, and return it with the exact fit to the centres' own rows."""

        @cache
        def fit(gamma: float, step: int = 1) -> KernelFit:
            centres = self.centres_[::step]
            K = KernelLayer(self.kernel, gamma, centres).outputs(centres)
            return fit_exactly(K, Y[::step], weights[::step], self.ridge, None if counts is None else counts[::step])

        if self.gamma != "loo" or self.kernel == "linear":
            gamma = 1.0 if self.gamma == "loo" else float(self.gamma)
            return gamma, fit(gamma)
        spreads = standard_scaling(self.centres_, weights).unit
        typical_distance = float(np.sum(2 * spreads**2 if self.kernel == "rbf" else spreads)) or 1.0
        output_shares = standard_scaling(Y, weights).factor ** 2

        def error(power: int, step: int = 1) -> float:
            squares = weights[::step] @ np.square(fit(2.0**power / typical_distance, step).loo_residuals)
            return float(np.sum(squares * output_shares, where=output_shares > 0))

        step = 1 + (len(Y) - 1) // _SCANNED_ROWS
        scanned = np.array([error(power, step) for power in _GAMMA_POWERS])
        power = _nearest_minimum(error, start=_GAMMA_POWERS[first_lowest(scanned)])
        return 2.0**power / typical_distance, fit(2.0**power / typical_distance, 1)

    @property
    def _layer(self) -> KernelLayer:
        return KernelLayer(self.kernel_, self.gamma_, self.centres_, self._input_scaling)


def _nearest_minimum(error: Callable[[int], float], start: int) -> int:
    for direction in (1, -1):  # More rows mostly want a narrower kernel.
        power = start
        while power + direction in _GAMMA_POWERS and first_lowest(np.r_[error(power), error(power + direction)]):
            power += direction
        if power != start:
            return power
    return start
