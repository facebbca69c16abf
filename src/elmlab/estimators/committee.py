"""Define the committee of ELMs, which fits a combiner to its members' predictions."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin
from sklearn.utils.validation import has_fit_parameter

from elmlab.core import Array
from elmlab.core.ensemble.elastic_net import LINEAR_COMBINERS, combine, warn_if_degenerate
from elmlab.core.ensemble.member_factor import MemberFactor
from elmlab.core.layers.composite import Network
from elmlab.core.layers.hidden import Activation, row_tiles
from elmlab.core.layers.inits import Init
from elmlab.core.ridge.least_squares import Ridge
from elmlab.core.user_code import checked_result, name_of
from elmlab.estimators import checks
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.committee_members import Members
from elmlab.estimators.costs import FitCost, least_squares_cost
from elmlab.estimators.random_layer import seeded_clone

_MEDIAN = "median"
_PREDICTED_ROWS = 1 << 16  # at a time, since each call of a user's combiner has its cost


class ELMCommitteeRegressor(MultiOutputMixin, Members):
    """A committee combines ELMs by a fit to their training predictions (Escandell-Montero et al., 2012).

    Parameters
    ----------
    n_members : int, default=20
    n_hidden : int, default=100
        Hidden nodes of each member.
    combiner : {"elastic_net", "least_squares", "mean", "median"} or regressor, default="elastic_net"
        "elastic_net" takes the point of `elastic_net_path` with the lowest BIC. A copy of a regressor is fitted to the
        members' training predictions (rows x members). Each output has its own.
    l1_ratio : float in [0, 1], default=0.2
        The elastic net's share of lasso penalty.
    early_stop : bool, default=False
        End the path where glmnet would.
    activation, init, direct_links, layer, ridge, fit_intercept, standardize
        The members' arguments; see `ELMRegressor`. Each member after the first gives its `layer` a new seed.
    n_jobs : int or None, default=None
        Threads that fit members, each with one BLAS thread; -1 takes every core. The result does not depend on the
        number. None fits one member at a time, and leaves BLAS its own threads.
    random_state : int, Generator, RandomState or None, default=None
        The members do not depend on the combiner, and the first is the `ELMRegressor` of the same seed.

    Attributes
    ----------
    weights_ : ndarray of shape (members,) or (members, outputs)
        Zero for a dropped member, which costs nothing at prediction. Only the three linear combiners have these.
    intercept_ : float or ndarray of shape (outputs,)
    combiner_ : regressor, or a list with one for each output
        If `combiner` is one.
    hidden_weights_ : ndarray of shape (members, inputs, nodes)
    hidden_bias_ : ndarray of shape (members, nodes)
    layers_ : list of transformer
        With `layer`, in place of those two.
    member_coef_ : ndarray of shape (members, nodes, outputs)
        A list, if the members' layers differ in width.
    member_intercept_ : ndarray of shape (members, outputs)
    """

    _classifier = "elmlab.ELMCommitteeClassifier"
    _estimator_arguments = ("layer", "combiner")

    def __init__(
        self,
        n_members: int = 20,
        n_hidden: int = 100,
        *,
        combiner: Any = "elastic_net",
        l1_ratio: float = 0.2,
        early_stop: bool = False,
        activation: Activation = "sigmoid",
        init: str | Init = "uniform",
        direct_links: bool = False,
        layer: Any = None,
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
        self.init = init
        self.direct_links = direct_links
        self.layer = layer
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_members", self.n_members)
        self._check_layer_arguments()
        if isinstance(self.combiner, str):
            checks.check_choice("combiner", self.combiner, [*LINEAR_COMBINERS, _MEDIAN], alternative=", or a regressor")
        else:
            checks.check_estimator_argument("combiner", self.combiner, "predict")
        checks.check_number("l1_ratio", self.l1_ratio, 0, 1)
        checks.check_jobs(self.n_jobs)
        checks.check_flags(self, "early_stop")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "member_coef_")

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        member = least_squares_cost(n_rows, n_inputs, self.n_hidden, self.ridge)
        return FitCost(self.n_members * member.seconds, member.values)

    def _stages(self) -> tuple[dict[str, Any], dict[str, Any] | None]:
        """Return the arguments that decide the members, and those of their combiner (None unless it is linear)."""
        combiner = {"combiner": self.combiner, "l1_ratio": self.l1_ratio, "early_stop": self.early_stop}
        members = self._member_arguments() | {"n_members": self.n_members}
        return members, combiner if self.combiner in LINEAR_COMBINERS else None

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        weights = checks.row_weights(sample_weight, len(y))
        if weights is not None:
            self._require_weighing()
        self._fit_combiner(*self._fit_members(X, y.reshape(len(y), -1), weights), y, weights)
        return self

    @property
    def _can_weigh(self) -> bool:
        return isinstance(self.combiner, str) or has_fit_parameter(self.combiner, "sample_weight")

    def _require_weighing(self) -> None:
        if not self._can_weigh:
            raise ValueError(f"The combiner {name_of(self.combiner)} takes no sample_weight.")

    def _fit_with_loo(self, X: Array, Y: Array, weights: Array | None) -> Array:
        """Fit to checked rows, and return the residuals of the members' combined leave-one-out predictions.

        A combiner that takes no weights gets the rows as they are, which is right where weights stand for copies.
        """
        left_out = np.empty((Y.shape[1], self.n_members, len(X)))
        self._fit_combiner(*self._fit_members(X, Y, weights, left_out), Y, weights if self._can_weigh else None)
        residuals, is_defined = np.full(Y.shape, np.inf), np.isfinite(left_out).all(axis=(0, 1))
        if is_defined.any():
            residuals[is_defined] = Y[is_defined] - self._combine(left_out[..., is_defined])
        return residuals

    def _fit_combiner(self, factors: list[MemberFactor], fitted: Array, y: Array, weights: Array | None = None) -> None:
        for name in ("weights_", "intercept_", "combiner_"):
            self.__dict__.pop(name, None)
        self.single_output_ = y.ndim == 1
        if self.combiner in LINEAR_COMBINERS:
            for factor in factors if self.combiner != "mean" else ():
                warn_if_degenerate(factor)
            combined = [combine(factor, self.combiner, self.l1_ratio, self.early_stop) for factor in factors]
            shares, intercepts = (np.array(part) for part in zip(*combined, strict=True))
            self.weights_: Array = shares[0] if y.ndim == 1 else shares.T
            self.intercept_: Any = float(intercepts[0]) if y.ndim == 1 else intercepts
        elif self.combiner != _MEDIAN:
            rng, weighing = (
                np.random.default_rng(self.next_seed_),
                {} if weights is None else {"sample_weight": weights},
            )
            combiners = [seeded_clone(self.combiner, rng) for _ in fitted]
            for combiner, members, target in zip(combiners, fitted, y.reshape(len(y), -1).T, strict=True):
                combiner.fit(members.T.copy(), target.copy(), **weighing)
            self.combiner_ = combiners[0] if y.ndim == 1 else combiners

    @property
    def _is_single(self) -> bool:
        return self.weights_.ndim == 1 if hasattr(self, "weights_") else self.single_output_

    def predict_members(self, X: ArrayLike) -> Array:
        """Return the predictions of all members, dropped ones too: rows x members, or rows x members x outputs."""
        predictions = self._predict_members(self._prediction_data(X)).T
        return predictions[..., 0] if self._is_single else predictions

    def _combine(self, members: Array) -> Array:
        """Combine the members' predictions (outputs x members x rows) into predictions shaped like y."""
        if hasattr(self, "weights_"):
            combined = np.einsum("omr,mo->ro", members, self.weights_.reshape(len(self.weights_), -1)) + self.intercept_
        elif hasattr(self, "combiner_"):
            combiners = [self.combiner_] if self._is_single else self.combiner_
            combined = np.column_stack([_predict_checked(c, own.T) for c, own in zip(combiners, members, strict=True)])
        else:
            combined = np.median(members, axis=1).T
        return combined[:, 0] if self._is_single else combined

    def predict(self, X: ArrayLike) -> Array:
        """Return predictions in the target's units, shaped like the y of `fit`."""
        X = self._prediction_data(X)
        if not hasattr(self, "weights_"):
            blocks = row_tiles(len(X), len(self.member_coef_), min_rows=_PREDICTED_ROWS)
            return np.concatenate([self._combine(self._predict_members(X[rows])) for rows in blocks])
        return self._network.predict(X)

    @property
    def _network(self) -> Network:
        """Describe a committee with a linear combiner, which is one network of the members that it keeps."""
        weights = self.weights_.reshape(len(self.weights_), -1)
        kept = np.flatnonzero(weights.any(axis=1)).tolist() or [0]
        layers = [(self._member_layer(member), self.member_coef_[member] * weights[member]) for member in kept]
        return Network(layers, self.intercept_ + (weights * self.member_intercept_).sum(axis=0), self._is_single)


def _predict_checked(combiner: Any, members: Array) -> Array:
    predictions = combiner.predict(members)
    predictions = np.ravel(predictions) if np.shape(predictions) == (len(members), 1) else predictions
    return checked_result(predictions, (len(members),), f"The combiner {name_of(combiner)}", "predictions")
