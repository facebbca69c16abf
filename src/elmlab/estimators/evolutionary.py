"""Define E-ELM, whose hidden layer is bred by differential evolution."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from elmlab.core import Array
from elmlab.core.ridge.population import Population
from elmlab.estimators import checks
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.costs import FitCost, search_cost
from elmlab.estimators.search import SearchRegressor, hold_out
from elmlab.optimize.differential_evolution import differential_evolution


class EvolutionaryELMRegressor(SearchRegressor):
    """E-ELM is an ELM whose hidden layer is evolved (Zhu, Qin, Suganthan and Huang, 2005).

    Differential evolution breeds the hidden weights and biases for a low validation error; between errors within
    2%, the smaller norm of the output weights wins. The output weights are not refitted on the validation rows.

    Parameters
    ----------
    n_hidden : int, default=20
    population_size : int, default=200
    n_generations : int, default=20
    validation_fraction : float, default=0.25
        The share of the training rows that judges the individuals.
    standardize : bool, default=True
        Standardize the inputs and centre the target, from the training rows.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    validation_rmse_ : float
        The search minimised it, so it is optimistic.
    hidden_weights_, hidden_bias_, coef_, intercept_
        See `ELMRegressor`.
    """

    def __init__(
        self,
        n_hidden: int = 20,
        *,
        population_size: int = 200,
        n_generations: int = 20,
        validation_fraction: float = 0.25,
        standardize: bool = True,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.population_size = population_size
        self.n_generations = n_generations
        self.validation_fraction = validation_fraction
        self.standardize = standardize
        self.verbose = verbose
        self.random_state = random_state

    def _check_arguments(self) -> None:
        checks.check_count("n_hidden", self.n_hidden)
        checks.check_count("population_size", self.population_size, least=2)
        checks.check_count("n_generations", self.n_generations, least=0)
        checks.check_number("validation_fraction", self.validation_fraction, 0.001, 0.99)

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        return search_cost(n_rows, n_inputs, [self.n_hidden], self.population_size * (1 + self.n_generations))

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Breed the hidden layer, and keep the best individual."""
        X, y, offset = self._centred_data(X, y)
        rng = checks.make_generator(self.random_state)
        training, validation = (
            Population(X[rows], y[rows]) for rows in hold_out(rng, len(X), self.validation_fraction)
        )

        def layers_of(genes: Array) -> Array:  # Genes run input by input, the biases last.
            return np.ascontiguousarray(genes.reshape(-1, X.shape[1] + 1, self.n_hidden).swapaxes(1, 2))

        def evaluate(genes: Array) -> tuple[Array, Array]:
            layers = layers_of(genes)
            coefs = training.fit(layers, with_loo=False)[0]
            return validation.rmse(layers, coefs), np.linalg.norm(coefs, axis=1)

        first = rng.uniform(-1, 1, (self.population_size, self.n_hidden * (X.shape[1] + 1)))
        with self._progress(self.n_generations, "generations") as progress:
            best = layers_of(differential_evolution(evaluate, first, rng, self.n_generations, progress.update))
        coefs = training.fit(best, with_loo=False)[0]
        self.validation_rmse_ = float(validation.rmse(best, coefs)[0])
        self._keep_nodes(best[0], coefs[0], offset)
        return self
