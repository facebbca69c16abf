"""Define a network of one hidden layer, all of whose weights are trained by Levenberg-Marquardt."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from elmlab.core import Array
from elmlab.core.blas import product
from elmlab.core.scaling import range_scaling
from elmlab.estimators import checks
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.costs import FitCost, jacobian_cost
from elmlab.estimators.search import SearchRegressor, hold_out
from elmlab.optimize.levenberg_marquardt import levenberg_marquardt


class TanhNetwork:
    """This class computes a tanh network's residuals and Jacobian on given rows.

    The parameters are each node's weights and bias, then the output weights, and then the output's bias.
    """

    def __init__(self, X: Array, y: Array, n_hidden: int) -> None:
        self._inputs, self._y, self._n_hidden = np.column_stack([X, np.ones(len(X))]), y, n_hidden

    def unpack(self, parameters: Array) -> tuple[Array, Array, float]:
        n = self._n_hidden
        return parameters[: -n - 1].reshape(n, -1), parameters[-n - 1 : -1], parameters[-1]

    def residuals(self, parameters: Array) -> Array:
        nodes, output_weights, output_bias = self.unpack(parameters)
        return self._y - np.tanh(product(self._inputs, nodes.T)) @ output_weights - output_bias

    def mse(self, parameters: Array) -> float:
        return float(np.square(self.residuals(parameters)).mean())

    def jacobian(self, parameters: Array) -> Array:
        nodes, output_weights, _ = self.unpack(parameters)
        hidden = np.tanh(product(self._inputs, nodes.T))
        by_node = (output_weights * (1 - hidden**2))[:, :, None] * self._inputs[:, None, :]
        return np.column_stack([by_node.reshape(len(hidden), -1), hidden, np.ones(len(hidden))])


def nguyen_widrow(rng: np.random.Generator, n_inputs: int, n_hidden: int) -> Array:
    """Draw initial parameters that spread the hidden nodes' steep parts over inputs in [-1, 1]."""
    length = 1.4 * n_hidden ** (1 / n_inputs)
    weights = rng.uniform(-1, 1, (n_hidden, n_inputs))
    weights *= length / np.linalg.norm(weights, axis=1, keepdims=True)
    bias = length * np.linspace(-1, 1, n_hidden) * np.sign(weights[:, 0]) * (n_hidden > 1)
    return np.concatenate([np.column_stack([weights, bias]).ravel(), rng.uniform(-1, 1, n_hidden + 1)])


class LevenbergMarquardtRegressor(SearchRegressor):
    """This rival of the ELM trains one tanh hidden layer and a linear output, as MATLAB's `fitnet` does.

    Parameters may outnumber rows. The Jacobian takes rows x nodes x (inputs + 2) numbers of memory.

    Parameters
    ----------
    n_hidden : int, default=10
    max_epochs : int, default=1000
    validation_fraction : float, default=0.15
        The share of the training rows that stops the training, after six epochs above their lowest error.
        With 0 it runs until it converges.
    standardize : bool, default=True
        Map inputs and target to [-1, 1], from the training rows.
    verbose : bool, default=False
        Show progress.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    n_epochs_ : int
    hidden_weights_, hidden_bias_, coef_, intercept_
        The network with the lowest validation error; see `ELMRegressor`.
    """

    def __init__(
        self,
        n_hidden: int = 10,
        *,
        max_epochs: int = 1000,
        validation_fraction: float = 0.15,
        standardize: bool = True,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.standardize = standardize
        self.verbose = verbose
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_count("max_epochs", self.max_epochs)
        checks.check_number("validation_fraction", self.validation_fraction, 0, 0.99)

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        return jacobian_cost(n_rows, self.n_hidden * (n_inputs + 2))

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from a Nguyen-Widrow start. Constant inputs get no weights."""
        X, y = self._checked_data(X, y)
        _, target = self._learn_scaling(X, y[:, None], range_scaling)
        X, y = self._input_scaling.apply(X), target.apply(y)
        varies = np.ptp(X, axis=0) > 0
        varies[0] |= not varies.any()
        rng = checks.make_generator(self.random_state)
        fitting, held_out = hold_out(rng, len(X), self.validation_fraction)
        training, validation = (TanhNetwork(X[r][:, varies], y[r], self.n_hidden) for r in (fitting, held_out))

        with self._progress(None, "epochs") as progress:
            parameters, self.n_epochs_ = levenberg_marquardt(
                training.residuals,
                training.jacobian,
                nguyen_widrow(rng, int(varies.sum()), self.n_hidden),
                self.max_epochs,
                validation.mse if len(held_out) else None,
                observe=progress.update,
            )
        nodes = np.zeros((self.n_hidden, X.shape[1] + 1))
        nodes[:, np.append(varies, True)], output_weights, output_bias = training.unpack(parameters)
        unit = target.unit[0]
        self._keep_nodes(nodes, unit * output_weights, target.offset[0] + unit * output_bias, "tanh")
        return self
