"""The committee of ELMs."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from elmlab.core import Array
from elmlab.core.activations import ACTIVATIONS
from elmlab.core.combiners import COMBINERS, combine
from elmlab.core.design import Design, Workspace
from elmlab.core.elastic_net import warn_if_degenerate
from elmlab.core.hidden import HiddenLayer
from elmlab.core.least_squares import Ridge, solve
from elmlab.core.member_factor import MemberFactor
from elmlab.core.scaling import standard_scaling
from elmlab.core.threads import for_each
from elmlab.estimators import checks
from elmlab.estimators.base import Regressor, all_or_nothing, warn_if_interpolating
from elmlab.estimators.costs import FitCost, least_squares_cost
from elmlab.estimators.random_layer import RandomLayerMixin


class ELMCommitteeRegressor(MultiOutputMixin, RandomLayerMixin, Regressor):
    """A linear combination of ELMs, fitted to their training predictions (Escandell-Montero et al., 2012).

    Parameters
    ----------
    n_members : int, default=20
    n_hidden : int, default=100
        Hidden nodes of each member.
    combiner : {"elastic_net", "least_squares", "mean"}, default="elastic_net"
        "elastic_net" takes the point of `elastic_net_path` with the lowest BIC. Each output has its own weights.
    l1_ratio : float in [0, 1], default=0.2
        The elastic net's share of lasso penalty.
    early_stop : bool, default=False
        End the path where glmnet would.
    activation, ridge, fit_intercept, standardize
        The members' arguments; see `ELMRegressor`.
    n_jobs : int or None, default=None
        Threads that fit members, each with one BLAS thread; -1 takes every core. The result does not depend on the
        number. None fits one member at a time, and leaves BLAS its own threads.
    random_state : int, Generator, RandomState or None, default=None
        The members do not depend on the combiner, and the first is the `ELMRegressor` of the same seed.

    Attributes
    ----------
    weights_ : ndarray of shape (members,) or (members, outputs)
        Zero for a dropped member, which costs nothing at prediction.
    intercept_ : float or ndarray of shape (outputs,)
    hidden_weights_ : ndarray of shape (members, inputs, nodes)
    hidden_bias_ : ndarray of shape (members, nodes)
    member_coef_ : ndarray of shape (members, nodes, outputs)
    member_intercept_ : ndarray of shape (members, outputs)
    """

    def __init__(
        self,
        n_members: int = 20,
        n_hidden: int = 100,
        *,
        combiner: str = "elastic_net",
        l1_ratio: float = 0.2,
        early_stop: bool = False,
        activation: str = "sigmoid",
        ridge: Ridge = "loo",
        fit_intercept: bool = True,
        standardize: bool = True,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_members = n_members
        self.n_hidden = n_hidden
        self.combiner = combiner
        self.l1_ratio = l1_ratio
        self.early_stop = early_stop
        self.activation = activation
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_members", self.n_members)
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_choice("combiner", self.combiner, COMBINERS)
        checks.check_number("l1_ratio", self.l1_ratio, 0, 1)
        checks.check_choice("activation", self.activation, ACTIVATIONS)
        checks.check_ridge(self.ridge)
        checks.check_jobs(self.n_jobs)
        checks.check_flags(self, "early_stop", "fit_intercept", "standardize")

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        member = least_squares_cost(n_rows, n_inputs, self.n_hidden, self.ridge)
        return FitCost(self.n_members * member.seconds, member.values)

    def _stages(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The arguments that decide the members, and those of their combiner."""
        combiner = {"combiner": self.combiner, "l1_ratio": self.l1_ratio, "early_stop": self.early_stop}
        return self._member_arguments() | {"n_members": self.n_members}, combiner

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        factors = self._fit_members(X, y.reshape(len(y), -1), checks.row_weights(sample_weight, len(y)))
        if self.combiner != "mean":
            for factor in factors:
                warn_if_degenerate(factor)
        combined = [combine(factor, self.combiner, self.l1_ratio, self.early_stop) for factor in factors]
        weights, intercepts = (np.array(part) for part in zip(*combined, strict=True))
        self.weights_: Array = weights[0] if y.ndim == 1 else weights.T
        self.intercept_: Any = float(intercepts[0]) if y.ndim == 1 else intercepts
        return self

    def _fit_members(self, X: Array, Y: Array, weights: Array | None = None) -> list[MemberFactor]:
        """The costly stage, which studies run once for all combiners. Returns a factor an output."""
        scaling, target = self._learn_scaling(X, Y, partial(standard_scaling, weights=weights))
        centred = Y - target.offset
        rng = checks.make_generator(self.random_state)
        layers = [
            HiddenLayer.draw(rng, X.shape[1], self.n_hidden, self.activation, scaling) for _ in range(self.n_members)
        ]
        self.activation_ = self.activation
        self.hidden_weights_ = np.array([layer.weights for layer in layers])
        self.hidden_bias_ = np.array([layer.bias for layer in layers])
        self.member_coef_ = np.empty((self.n_members, self.n_hidden, Y.shape[1]))
        self.member_intercept_ = np.empty((self.n_members, Y.shape[1]))
        fitted = np.empty((Y.shape[1], self.n_members, len(X)))

        def fit_member(member: int, workspace: Workspace) -> None:
            design = Design(layers[member], X, centred, weights, bool(self.fit_intercept), workspace)
            solution = solve(design, self.ridge)
            self.member_coef_[member] = solution.coef
            self.member_intercept_[member] = solution.intercept + target.offset
            fitted[:, member] = design.fitted(solution.coef, self.member_intercept_[member]).T

        warn_if_interpolating(self.n_hidden, len(X) if weights is None else int(np.count_nonzero(weights)), self.ridge)
        for_each(fit_member, self.n_members, self.n_jobs)
        return [MemberFactor.of(members.T, y, weights) for members, y in zip(fitted, Y.T, strict=True)]

    def _predict_member(self, X: Array, member: int) -> Array:
        weights, bias = self.hidden_weights_[member], self.hidden_bias_[member]
        layer = HiddenLayer(weights, bias, self.activation_, self._input_scaling)
        return layer.predict(X, self.member_coef_[member]) + self.member_intercept_[member]

    def predict(self, X: ArrayLike) -> Array:
        """Predictions in the target's units, shaped like the y of `fit`."""
        X = self._prediction_data(X)
        weights = self.weights_.reshape(len(self.weights_), -1)
        predictions = np.full((len(X), weights.shape[1]), self.intercept_)
        for member in np.flatnonzero(weights.any(axis=1)).tolist():
            predictions += weights[member] * self._predict_member(X, member)
        return predictions[:, 0] if self.weights_.ndim == 1 else predictions
