"""An ELM that needs no tuning."""

import math
import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from elmlab.core import Array
from elmlab.core.duplicates import merged_weights
from elmlab.core.hidden import row_tiles
from elmlab.core.radial import RadialLayer
from elmlab.core.scaling import standard_scaling
from elmlab.core.stack import Recipe, Stack, predict_member, stack_weights
from elmlab.core.views import Views
from elmlab.estimators import checks
from elmlab.estimators.base import Regressor, all_or_nothing
from elmlab.estimators.costs import FitCost

_NODES = 700
_MIN_ROWS = 5
# The metrics are learned from y, so LOO errors are optimistic: by little, once there are many rows for each input.
_HONEST_ROWS, _HONEST_ROWS_AN_INPUT, _FOLDS = 500, 30, 5
_MIN_WEIGHT = 0.005
_MAX_ERRORS_KEPT = 10_000
_STACK_SECONDS, _OPERATION_SECONDS, _VALUES_A_ROW = 0.03, 4e-10, 4500  # measured, as in costs.py


class AutoELMRegressor(Regressor):
    """A stack of diverse ELMs, each with its ridge chosen by leave-one-out error.

    Hidden units are radial, centred on random training rows; output weights are closed-form. Members are weighed by
    their leave-one-out predictions, or by cross-fitted ones on a small table. Inputs are clipped to their training
    range, so it does not extrapolate.

    Parameters
    ----------
    effort : float, default=1.0
        Time grows about in proportion. A member has 700 sqrt(effort) nodes, and at most one a training row.
    standardize : bool, default=True
        Scale each input from the training rows. With False, members that see the inputs unranked keep their units.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    weights_ : ndarray of shape (members,)
        Of the members in use; the others have been dropped.
    members_ : list of dict
        Each one's view of the inputs, kind of unit, metric, centres and output weights.
    errors_ : ndarray
        Sorted absolute errors of the leave-one-out or cross-fitted predictions, which give the intervals.
    cross_fitted_ : bool
    """

    _recipe = Recipe()

    def __init__(self, effort: float = 1.0, *, standardize: bool = True, random_state: Any = None) -> None:
        self.effort = effort
        self.standardize = standardize
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_number("effort", self.effort, 0.001, 100)
        checks.check_flags(self, "standardize")

    def _warm_up(self) -> None:
        RadialLayer(np.zeros((1, 1)), "laplace").outputs(np.zeros((1, 1)))

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        nodes = min(n_rows, _NODES * math.sqrt(self.effort))
        operations = (n_rows + 4 * nodes) * nodes * (nodes + 5 * n_inputs)  # products, and an eigendecomposition
        n_stacks = _FOLDS if n_rows < _HONEST_ROWS else 1
        return FitCost(n_stacks * (_STACK_SECONDS + _OPERATION_SECONDS * operations), _VALUES_A_ROW * n_rows)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the members, weigh them, and calibrate the intervals."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        if len(X) < _MIN_ROWS:
            raise ValueError(f"AutoELMRegressor needs at least {_MIN_ROWS} rows, got n_samples={len(X)}.")
        n_inputs = int(np.count_nonzero(standard_scaling(X).factor))
        target = standard_scaling(y[:, None])
        y, rng = target.apply(y), checks.make_generator(self.random_state)
        counts = merged_weights(X, y[:, None])
        if counts is None or np.count_nonzero(counts) < _MIN_ROWS:
            counts = np.ones(len(y))
        else:
            X, y, counts = X[counts > 0], y[counts > 0], counts[counts > 0]

        def grow(rows: Any) -> Stack:
            n_hidden = round(_NODES * math.sqrt(self.effort))
            return Stack(X[rows], y[rows], counts[rows], n_hidden, rng, self.standardize, self._recipe)

        stack = grow(slice(None))
        honest = stack.loo
        self.cross_fitted_ = bool(
            self._recipe.cross_fits and len(X) < max(_HONEST_ROWS, _HONEST_ROWS_AN_INPUT * n_inputs)
        )
        if self.cross_fitted_:
            folds = rng.permutation(len(X)) % _FOLDS
            for fold in range(_FOLDS):
                honest[folds == fold] = grow(folds != fold).predict_candidates(X[folds == fold])

        weights = stack_weights(honest, y, counts)
        weights[weights < _MIN_WEIGHT] = 0
        weights /= weights.sum()
        errors = np.sort(np.abs(honest @ weights - y).repeat(counts.astype(int))) * target.unit[0]
        self.errors_ = errors[np.linspace(0, len(errors) - 1, min(len(errors), _MAX_ERRORS_KEPT)).round().astype(int)]
        weights = stack.member_weights(weights)
        self.members_ = [member for member, weight in zip(stack.members, weights, strict=True) if weight]
        self.weights_ = weights[weights > 0]
        self.view_knots_, self.view_values_ = stack.views
        self.target_unit_, self.intercept_ = float(target.unit[0]), float(target.offset[0])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Predictions in the target's units."""
        X = self._prediction_data(X)
        views, predictions = Views(self.view_knots_, self.view_values_), np.zeros(len(X))
        for rows in row_tiles(len(X), X.shape[1], min_rows=8192):
            inputs = {view: views.apply(X[rows], view) for view in {member["view"] for member in self.members_}}
            for member, weight in zip(self.members_, self.weights_, strict=True):
                predictions[rows] += weight * predict_member(member, inputs[member["view"]])
        return self.intercept_ + self.target_unit_ * predictions

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Array:
        """Lower and upper bounds (rows x 2) that hold a new target with about that probability.

        The half-width is the conformal quantile of `errors_`, the same for every row: the coverage holds on average
        over rows like the training rows, not for each kind of row. With n training rows it cannot exceed n / (n + 1).
        """
        checks.check_number("coverage", coverage, 0, 1)
        predictions, n = self.predict(X), len(self.errors_)
        if coverage > n / (n + 1):
            message = f"{n} errors support a coverage of at most {n / (n + 1):.4f}; these intervals cover no more."
            warnings.warn(message, UserWarning, stacklevel=2)
        half_width = np.interp(coverage * (n + 1), np.arange(n + 1), np.r_[0, self.errors_])
        return predictions[:, None] + [-half_width, half_width]
