"""Define the committee of ELMs, which fits a combiner to its members' predictions."""

from __future__ import annotations  # Or `help` spells out ArrayLike, over many lines.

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

_MEDIAN = "median"  # the one named combiner that is not linear
_PREDICTED_ROWS = 1 << 16  # at a time, since each call of a user's combiner has its cost


class ELMCommitteeRegressor(MultiOutputMixin, Members):
    """A committee of ELMs, combined by a fit to their training predictions (Escandell-Montero et al., 2012).

    Parameters
    ----------
    n_members : int, default=20
        The number of ELMs.
    n_hidden : int, default=100
        The number of hidden nodes of each member.
    combiner : {"elastic_net", "least_squares", "mean", "median"} or regressor, default="elastic_net"
        How the members' predictions become one. "elastic_net" takes the point of `elastic_net_path` with the lowest
        BIC. A copy of a regressor is fitted to the members' training predictions (rows x members). Each output has
        its own combiner.
    l1_ratio : float in [0, 1], default=0.2
        The elastic net's share of lasso penalty.
    early_stop : bool, default=False
        End the elastic net's path where glmnet would.
    activation : {"sigmoid", "tanh", "relu", "rbf"} or callable, default="sigmoid"
        The nodes' function. A callable maps x . w + b (rows x nodes) to an array of that shape.
    init : {"uniform", "normal", "orthogonal"} or callable, default="uniform"
        How the hidden weights are drawn. A callable f(rng, n_inputs, n_hidden) returns them and the biases.
    direct_links : bool, default=False
        The inputs join each member's hidden outputs.
    layer : transformer or None, default=None
        Each member fits a copy to the scaled inputs, which replaces its random layer. Each member after the first
        gives its copy a new seed.
    ridge : float or "loo", default="loo"
        The penalty on the members' output weights. With "loo", each member chooses its own by leave-one-out error.
    fit_intercept : bool, default=True
        Give each member an intercept, which is not penalised.
    standardize : bool, default=True
        Standardize the inputs and centre the target, from the training rows.
    n_jobs : int or None, default=None
        Threads that fit members, each with one BLAS thread; -1 takes every core. The result does not depend on the
        number. None fits one member at a time, and leaves BLAS its own threads.
    random_state : int, Generator, RandomState or None, default=None
        Seeds the members. They do not depend on the combiner, and the first is the `ELMRegressor` of the same seed.

    Attributes
    ----------
    weights_ : ndarray of shape (members,) or (members, outputs)
        The members' weights, if the combiner is "elastic_net", "least_squares" or "mean". A dropped member has zero,
        and costs nothing at prediction.
    intercept_ : float or ndarray of shape (outputs,)
        The constant of those three combiners.
    combiner_ : regressor, or a list with one for each output
        The fitted copy of `combiner`, if that is a regressor.
    hidden_weights_ : ndarray of shape (members, inputs, nodes)
        The nodes' weights, which apply to (X - input_offset_) * input_factor_.
    hidden_bias_ : ndarray of shape (members, nodes)
        The nodes' biases.
    layers_ : list of transformer
        The fitted copies of `layer`, if there is one. The two attributes above are then absent.
    n_hidden_ : int
        The number of nodes of the first member.
    member_coef_ : ndarray of shape (members, nodes, outputs)
        The members' output weights; a list, if their layers differ in width. Direct links follow the nodes.
    member_intercept_ : ndarray of shape (members, outputs)
        The members' intercepts.
    input_offset_, input_factor_ : ndarray of shape (inputs,)
        The scaling of the inputs.
    n_features_in_ : int
        The number of inputs.
    feature_names_in_ : ndarray of shape (inputs,)
        Their names, if X had text as column names.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_friedman1
    >>> from elmlab import ELMCommitteeRegressor
    >>> X, y = make_friedman1(200, random_state=0)
    >>> model = ELMCommitteeRegressor(n_members=5, n_hidden=20, random_state=0).fit(X, y)
    >>> members = model.predict_members(X)
    >>> members.shape
    (200, 5)
    >>> np.allclose(model.predict(X), members @ model.weights_ + model.intercept_)
    True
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
        members = self._member_arguments() | {"n_members": self.n_members}
        if self.combiner not in LINEAR_COMBINERS:
            return members, None
        return members, {"combiner": self.combiner, "l1_ratio": self.l1_ratio, "early_stop": self.early_stop}

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        weights = checks.row_weights(sample_weight, len(y))
        if weights is not None:
            self._require_weighing()

        factors, fitted = self._fit_members(X, y.reshape(len(y), -1), weights)
        self._fit_combiner(factors, fitted, y, weights)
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
        loo_predictions = np.empty((Y.shape[1], self.n_members, len(X)))
        factors, fitted = self._fit_members(X, Y, weights, loo_predictions)
        self._fit_combiner(factors, fitted, Y, weights if self._can_weigh else None)

        residuals = np.full(Y.shape, np.inf)
        is_defined = np.isfinite(loo_predictions).all(axis=(0, 1))
        if is_defined.any():
            residuals[is_defined] = Y[is_defined] - self._combine(loo_predictions[..., is_defined])
        return residuals

    def _fit_combiner(self, factors: list[MemberFactor], fitted: Array, y: Array, weights: Array | None = None) -> None:
        """Fit the combiner to what `_fit_members` returned. The median has nothing to fit."""
        for name in ("weights_", "intercept_", "combiner_"):  # An earlier fit may have had another kind.
            self.__dict__.pop(name, None)

        self.single_output_ = y.ndim == 1
        if self.combiner in LINEAR_COMBINERS:
            self._fit_linear_combiner(factors)
        elif self.combiner != _MEDIAN:
            self._fit_combining_regressor(fitted, y.reshape(len(y), -1), weights)

    def _fit_linear_combiner(self, factors: list[MemberFactor]) -> None:
        member_weights = np.empty((len(factors), factors[0].n_members))
        intercepts = np.empty(len(factors))
        for output, factor in enumerate(factors):
            if self.combiner != "mean":
                warn_if_degenerate(factor)
            member_weights[output], intercepts[output] = combine(factor, self.combiner, self.l1_ratio, self.early_stop)

        self.weights_: Array = member_weights[0] if self.single_output_ else member_weights.T
        self.intercept_: Any = float(intercepts[0]) if self.single_output_ else intercepts

    def _fit_combining_regressor(self, fitted: Array, Y: Array, weights: Array | None) -> None:
        rng = np.random.default_rng(self.next_seed_)
        fit_arguments = {} if weights is None else {"sample_weight": weights}
        combiners = []
        for members, target in zip(fitted, Y.T, strict=True):
            combiner = seeded_clone(self.combiner, rng)
            combiner.fit(members.T.copy(), target.copy(), **fit_arguments)
            combiners.append(combiner)
        self.combiner_: Any = combiners[0] if self.single_output_ else combiners

    @property
    def _is_single(self) -> bool:
        """Say whether predictions have one dimension."""
        return self.weights_.ndim == 1 if hasattr(self, "weights_") else self.single_output_

    def predict_members(self, X: ArrayLike) -> Array:
        """Return the predictions of all members, dropped ones too: rows x members, or rows x members x outputs."""
        predictions = self._predict_members(self._prediction_data(X)).T
        return predictions[..., 0] if self._is_single else predictions

    def _combine(self, members: Array) -> Array:
        """Combine the members' predictions (outputs x members x rows) into predictions shaped like y."""
        if hasattr(self, "weights_"):
            weights = self.weights_.reshape(len(self.weights_), -1)
            combined = np.einsum("omr,mo->ro", members, weights) + self.intercept_
        elif hasattr(self, "combiner_"):
            combiners = [self.combiner_] if self._is_single else self.combiner_
            columns = []
            for combiner, predictions in zip(combiners, members, strict=True):
                columns.append(_predict_checked(combiner, predictions.T))
            combined = np.column_stack(columns)
        else:
            combined = np.median(members, axis=1).T
        return combined[:, 0] if self._is_single else combined

    def predict(self, X: ArrayLike) -> Array:
        """Return predictions in the target's units, shaped like the y of `fit`."""
        X = self._prediction_data(X)
        if hasattr(self, "weights_"):
            return self._network.predict(X)

        blocks = row_tiles(len(X), len(self.member_coef_), min_rows=_PREDICTED_ROWS)
        return np.concatenate([self._combine(self._predict_members(X[rows])) for rows in blocks])

    @property
    def _network(self) -> Network:
        """Describe a committee with a linear combiner, which is one network of the members that it keeps."""
        weights = self.weights_.reshape(len(self.weights_), -1)
        kept = np.flatnonzero(weights.any(axis=1)).tolist()
        if not kept:  # A network needs a layer, even if its weights are zero.
            kept = [0]

        layers = [(self._member_layer(member), self.member_coef_[member] * weights[member]) for member in kept]
        intercept = self.intercept_ + (weights * self.member_intercept_).sum(axis=0)
        return Network(layers, intercept, self._is_single)


def _predict_checked(combiner: Any, members: Array) -> Array:
    """Return the predictions of a user's combiner, and name it in an error unless they are one finite number a row."""
    predictions = combiner.predict(members)
    if np.shape(predictions) == (len(members), 1):
        predictions = np.ravel(predictions)
    return checked_result(predictions, (len(members),), f"The combiner {name_of(combiner)}", "predictions")
