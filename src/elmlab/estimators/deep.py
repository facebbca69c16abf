"""Define the ensemble deep random vector functional link network (edRVFL)."""

from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from elmlab.core.layers.activations import ACTIVATIONS
from elmlab.core.layers.composite import DirectLinks, Joined, Network, Stacked
from elmlab.core.layers.hidden import HiddenLayer
from elmlab.core.ridge.design import Design, Workspace
from elmlab.core.ridge.least_squares import Ridge, solve
from elmlab.core.scaling import standard_scaling
from elmlab.estimators import checks
from elmlab.estimators.base import DescribedRegressor, all_or_nothing, warn_if_interpolating
from elmlab.estimators.costs import FitCost, least_squares_cost


class DeepRVFLRegressor(MultiOutputMixin, DescribedRegressor):
    """The edRVFL stacks random layers, each with its own output weights (Shi, Katuwal, Suganthan and Tanveer, 2021).

    The first layer sees the inputs, and each later one the layer before and the inputs. Each layer's outputs and the
    inputs are fitted to the target, and the prediction is the mean of those fits. A fit holds one layer's outputs for
    all rows.

    Parameters
    ----------
    n_hidden : int, default=100
        Nodes of each layer. Their weights and biases are drawn from U[-1, 1].
    n_layers : int, default=10
        With one, it is the RVFL `ELMRegressor(direct_links=True)` of the same seed.
    activation, ridge, standardize
        See `ELMRegressor`. With "loo", each layer has its own ridge.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    hidden_weights_, hidden_bias_ : list of ndarray
        For each layer. A later layer's weights apply to the layer before, and then to the inputs.
    coef_ : ndarray of shape (layers, nodes + inputs) or (layers, nodes + inputs, outputs)
    intercept_ : ndarray of shape (layers,) or (layers, outputs)
    ridge_ : ndarray shaped like `intercept_`
    """

    def __init__(
        self,
        n_hidden: int = 100,
        n_layers: int = 10,
        *,
        activation: str = "sigmoid",
        ridge: Ridge = "loo",
        standardize: bool = True,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_layers = n_layers
        self.activation = activation
        self.ridge = ridge
        self.standardize = standardize
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_count("n_layers", self.n_layers)
        checks.check_choice("activation", self.activation, ACTIVATIONS)
        checks.check_ridge(self.ridge)
        checks.check_flags(self, "standardize")

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        width = self.n_hidden + n_inputs
        layer = least_squares_cost(n_rows, width, width, self.ridge)
        return FitCost(self.n_layers * layer.seconds, layer.values + 3 * n_rows * width)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to one output or several. A `sample_weight` of 2 is the same as that row twice."""
        self._check_arguments()
        X, y = checks.training_data(self, X, y)
        Y, weights = y.reshape(len(y), -1), checks.row_weights(sample_weight, len(y))
        target = self._learn_scaling(X, Y, partial(standard_scaling, weights=weights))[1]
        warn_if_interpolating(self.n_hidden + X.shape[1], len(X), self.ridge)
        rng, workspace = checks.make_generator(self.random_state), Workspace()
        seen, layers, solutions = self._input_scaling.apply(X), [], []
        for _ in range(self.n_layers):
            layers.append(HiddenLayer.draw(rng, seen.shape[1], self.n_hidden, self.activation))
            with_inputs = self._with_inputs(layers[-1])
            solutions.append(solve(Design(with_inputs, seen, Y - target.offset, weights, True, workspace), self.ridge))
            seen = with_inputs.outputs(seen)
        outputs = 0 if y.ndim == 1 else slice(None)
        self.hidden_weights_, self.hidden_bias_ = [layer.weights for layer in layers], [layer.bias for layer in layers]
        self.activation_, self.n_hidden_ = self.activation, self.n_hidden
        self.coef_ = np.array([solution.coef[:, outputs] for solution in solutions])
        self.intercept_ = np.array([(solution.intercept + target.offset)[outputs] for solution in solutions])
        self.ridge_ = np.array([solution.ridge[outputs] for solution in solutions])
        return self

    def _with_inputs(self, layer: HiddenLayer) -> Joined:
        """Join a layer with direct links to the inputs, which are the last columns of what any layer sees."""
        return Joined([layer, DirectLinks(np.arange(-self.n_features_in_, 0))])

    @property
    def _network(self) -> Network:
        nodes = zip(self.hidden_weights_, self.hidden_bias_, strict=True)
        layers = [self._with_inputs(HiddenLayer(weights, bias, self.activation_)) for weights, bias in nodes]
        stacked = Stacked(layers, self._input_scaling)
        coef = self.coef_.reshape(stacked.n_hidden, -1) / len(layers)
        return Network([(stacked, coef)], self.intercept_.mean(axis=0), is_single=self.intercept_.ndim == 1)
