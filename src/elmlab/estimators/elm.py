"""The extreme learning machine."""

from functools import partial
from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from elmlab.core.activations import ACTIVATIONS
from elmlab.core.design import Design, Workspace
from elmlab.core.hidden import HiddenLayer
from elmlab.core.least_squares import Ridge, solve
from elmlab.core.scaling import standard_scaling
from elmlab.estimators import checks
from elmlab.estimators.base import NetworkRegressor, warn_if_interpolating


class ELMRegressor(MultiOutputMixin, NetworkRegressor):
    """One random hidden layer, and output weights in closed form.

    The output weights minimise sum_i w_i (y_i - intercept - h_i . coef)^2 + ridge |coef|^2.

    Parameters
    ----------
    n_hidden : int, default=100
        Hidden nodes. Their weights and biases are drawn from U[-1, 1].
    activation : {"sigmoid", "tanh", "relu", "rbf"}, default="sigmoid"
        An RBF unit is exp(-b |x - w|^2), with b from U(0, 1 / inputs].
    ridge : float or "loo", default="loo"
        0 gives the minimum-norm least-squares solution. "loo" takes, for each output, the value with the
        lowest leave-one-out error.
    fit_intercept : bool, default=True
        The intercept is not penalised.
    standardize : bool, default=True
        Standardize the inputs and centre the target, from the training rows. The target's scale has no effect
        on the fit. An input that is constant in training is ignored.
    compute_loo : bool, default=False
        Keep the leave-one-out residuals.
    random_state : int, Generator, RandomState or None, default=None
        With one seed, a narrow hidden layer is the start of a wide one.

    Attributes
    ----------
    hidden_weights_ : ndarray of shape (inputs, nodes)
        They apply to (X - input_offset_) * input_factor_.
    hidden_bias_ : ndarray of shape (nodes,)
    coef_ : ndarray of shape (nodes,) or (nodes, outputs)
    intercept_ : float or ndarray of shape (outputs,)
    ridge_ : float or ndarray of shape (outputs,)
    loo_residuals_ : ndarray shaped like y
        With `compute_loo`: y_i minus its prediction from output weights fitted without row i. Infinite where
        that is undefined, at a leverage of 1.
    """

    def __init__(
        self,
        n_hidden: int = 100,
        *,
        activation: str = "sigmoid",
        ridge: Ridge = "loo",
        fit_intercept: bool = True,
        standardize: bool = True,
        compute_loo: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.activation = activation
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.compute_loo = compute_loo
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_choice("activation", self.activation, ACTIVATIONS)
        checks.check_ridge(self.ridge)
        checks.check_flags(self, "fit_intercept", "standardize", "compute_loo")

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        Y, weights = y.reshape(len(y), -1), checks.row_weights(sample_weight, len(y))
        scaling, target = self._learn_scaling(X, Y, partial(standard_scaling, weights=weights))
        rng = checks.make_generator(self.random_state)
        layer = HiddenLayer.draw(rng, X.shape[1], self.n_hidden, self.activation, scaling)
        workspace = Workspace() if self.ridge == "loo" else None
        design = Design(layer, X, Y - target.offset, weights, bool(self.fit_intercept), workspace)
        warn_if_interpolating(design, self.ridge)

        solution = solve(design, self.ridge, self.compute_loo)
        self._keep_network(layer, solution.coef, solution.intercept + target.offset, y.ndim == 1)
        self.ridge_ = float(solution.ridge[0]) if y.ndim == 1 else solution.ridge
        self.__dict__.pop("loo_residuals_", None)
        if solution.loo_residuals is not None:
            self.loo_residuals_ = solution.loo_residuals.reshape(y.shape)
        return self
