"""Define the optimally pruned ELM (OP-ELM)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist
from sklearn.base import MultiOutputMixin

from elmlab.core import Array
from elmlab.core.layers.composite import DirectLinks, Joined, Selected, scaled
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.ridge.design import Design
from elmlab.core.ridge.least_angle import least_angle_order
from elmlab.core.ridge.least_squares import solve
from elmlab.core.ridge.sweep import width_sweep
from elmlab.core.scaling import Scaling, standard_scaling
from elmlab.estimators import checks
from elmlab.estimators.base import LayerRegressor, all_or_nothing
from elmlab.estimators.costs import FitCost, least_squares_cost

_WIDTH_PERCENTILES = (20, 80)  # of the distances between rows
_DISTANCE_ROWS = 200
_CONSTANT = 1e-12  # A unit whose variance is a smaller share of its mean square cannot be ranked.


class PrunedELMRegressor(MultiOutputMixin, LayerRegressor):
    """OP-ELM ranks hidden units of mixed kinds by least-angle regression, and keeps the best (Miche et al., 2010).

    The ranking is cut at the lowest leave-one-out error. Each output has its own ranking and cut. The output weights
    are least squares, with an intercept. The candidates differ from those of the authors' toolbox, as
    docs/protocols.md says.

    Parameters
    ----------
    n_hidden : int, default=100
        Candidate units. There is a linear one for each input, up to half of them; the rest are sigmoid and Gaussian in
        equal parts.
    standardize : bool, default=True
        Standardize the inputs, from the training rows.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    n_hidden_ : int
        The units that are kept, for any output.
    ranking_ : ndarray, or a list with one for each output
        The candidates in the order in which least-angle regression takes them. They are numbered linear first, then
        sigmoid, then Gaussian.
    loo_errors_ : ndarray, or a list with one for each output
        The leave-one-out RMSE with the first 0, 1, 2, ... units of the ranking.
    coef_ : ndarray of shape (n_hidden_,) or (n_hidden_, outputs)
        For the kept units, in the order of their numbers.
    intercept_ : float or ndarray of shape (outputs,)
    """

    def __init__(self, n_hidden: int = 100, *, standardize: bool = True, random_state: Any = None) -> None:
        self.n_hidden = n_hidden
        self.standardize = standardize
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_flags(self, "standardize")

    def _warm_up(self) -> None:
        PrunedELMRegressor(n_hidden=3).fit(np.eye(8), np.arange(8.0))

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        return least_squares_cost(n_rows, n_inputs, self.n_hidden, ridge="loo")

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to one output or several."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        Y = y.reshape(len(y), -1)
        scaling, target = self._learn_scaling(X, Y)[0], standard_scaling(Y)
        standardized = target.apply(Y)
        candidates = self._draw_candidates(X, standardized, scaling)
        rankings = _rankings(Design(candidates, X, standardized, intercept=True))
        coef, intercepts, errors = np.zeros((self.n_hidden, Y.shape[1])), target.offset.copy(), []
        is_kept = np.zeros(self.n_hidden, bool)
        for output, (ranking, own) in enumerate(zip(rankings, (Y - target.offset).T, strict=True)):
            errors.append(_loo_errors(Selected(candidates, ranking), X, own))
            if (kept := ranking[: errors[-1].argmin()]).size:
                solution = solve(Design(Selected(candidates, kept), X, own[:, None], intercept=True))
                coef[kept, output], is_kept[kept] = solution.coef[:, 0], True
                intercepts[output] += solution.intercept[0]
        self._keep_units(candidates, is_kept)
        self.coef_ = coef[is_kept, 0] if y.ndim == 1 else coef[is_kept]
        self.intercept_ = float(intercepts[0]) if y.ndim == 1 else intercepts
        self.ranking_: Any = rankings[0] if y.ndim == 1 else rankings
        self.loo_errors_: Any = errors[0] if y.ndim == 1 else errors
        return self

    def _draw_candidates(self, X: Array, standardized: Array, scaling: Scaling | None) -> Joined:
        rng, n_inputs = checks.make_generator(self.random_state), X.shape[1]
        linear = np.arange(n_inputs)
        if n_inputs > self.n_hidden // 2:  # Those that correlate most with the target.
            correlations = (standardized.T @ X) * standard_scaling(X).factor
            linear = np.sort(np.argsort(-np.square(correlations).sum(axis=0), kind="stable")[: self.n_hidden // 2])
        n_gaussian = (self.n_hidden - len(linear)) // 2
        sigmoid = HiddenLayer.draw(rng, n_inputs, self.n_hidden - len(linear) - n_gaussian, "sigmoid", scaling)
        centres = scaled(X[rng.choice(len(X), n_gaussian, replace=n_gaussian > len(X))], scaling)
        distances = pdist(scaled(X[rng.choice(len(X), min(len(X), _DISTANCE_ROWS), replace=False)], scaling))
        low, high = np.percentile(distances[distances > 0], _WIDTH_PERCENTILES) if distances.any() else (1, 1)
        gaussian = HiddenLayer(centres.T, rng.uniform(low, high, n_gaussian) ** -2, "rbf", scaling)
        return Joined([DirectLinks(linear, scaling), sigmoid, gaussian])

    def _keep_units(self, candidates: Any, is_kept: np.ndarray) -> None:
        linear, sigmoid, gaussian = candidates.layers
        is_linear, is_sigmoid, is_gaussian = np.split(is_kept, np.cumsum([linear.n_hidden, sigmoid.n_hidden]))
        self.linear_inputs_, self.n_hidden_ = linear.columns[is_linear], int(is_kept.sum())
        self.hidden_weights_, self.hidden_bias_ = sigmoid.weights[:, is_sigmoid], sigmoid.bias[is_sigmoid]
        self.centres_, self.gammas_ = gaussian.weights[:, is_gaussian], gaussian.bias[is_gaussian]

    @property
    def _layer(self) -> Joined:
        scaling = self._input_scaling
        sigmoid = HiddenLayer(self.hidden_weights_, self.hidden_bias_, "sigmoid", scaling)
        gaussian = HiddenLayer(self.centres_, self.gammas_, "rbf", scaling)
        return Joined([DirectLinks(self.linear_inputs_, scaling), sigmoid, gaussian])


def _loo_errors(ranked: Selected, X: Array, y: Array) -> Array:
    """Return the leave-one-out RMSE with the first 0, 1, 2, ... of the ranked units."""
    of_the_mean = np.array([y.std() * len(y) / max(len(y) - 1, 1)])
    return np.r_[of_the_mean, width_sweep(ranked, X, y, intercept=True).loo_rmse] if ranked.n_hidden else of_the_mean


def _rankings(design: Design) -> list[np.ndarray]:
    """Return, for each output, the order in which least-angle regression takes the standardized units."""
    upper, n_units = design.gram(), design.layer.n_hidden
    moments = (np.triu(upper) + np.triu(upper, 1).T) / design.n_rows
    covariances = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
    variances = covariances.diagonal()[:n_units]
    varying = np.flatnonzero(variances > _CONSTANT * moments.diagonal()[1 : 1 + n_units])
    spreads, rankings = np.sqrt(variances[varying]), []
    correlations = covariances[np.ix_(varying, varying)] / np.outer(spreads, spreads)
    for with_target in covariances[n_units:, varying] / spreads:
        order = least_angle_order(correlations, np.ascontiguousarray(with_target)) if varying.size else varying
        # With the intercept, more units would fit every row, and leave none to leave out.
        rankings.append(varying[order][: max(design.n_rows - 2, 0)])
    return rankings
