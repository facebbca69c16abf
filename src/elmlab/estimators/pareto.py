"""Define ELM-FLOO, which selects its hidden layer by two objectives."""

import copy
import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from elmlab.core import Array
from elmlab.core.ridge.population import Population
from elmlab.estimators import checks
from elmlab.estimators.base import all_or_nothing
from elmlab.estimators.costs import FitCost, search_cost
from elmlab.estimators.search import SearchRegressor
from elmlab.optimize.moclpso import moclpso, random_search
from elmlab.optimize.pareto import Archive, knee, non_dominated

SELECTIONS = ("knee", "lowest_loo")
_SEARCHES: dict[str, Any] = {"swarm": moclpso, "random": random_search}


class ParetoELMRegressor(SearchRegressor):
    """ELM-FLOO searches the hidden weights and biases, in [-1, 1], with a particle swarm (Wang, Zhu and Sun).

    It minimises two objectives: the mean squared leave-one-out error, and the norm of the output weights.
    Units are logistic, and the output weights are the minimum-norm least-squares ones.

    Parameters
    ----------
    n_hidden : int or sequence of int, default=20
        A width, or widths to grow through. Each gets a swarm, and their fronts are merged.
    n_particles : int, default=50
    max_evaluations : int, default=3000
        For each width; rounded down to whole generations.
    selection : {"knee", "lowest_loo"}, default="knee"
        Which model of the front predicts. The knee is the point nearest the ideal one, with both objectives
        scaled to the front's range. `select` takes another afterwards.
    search : {"swarm", "random"}, default="swarm"
        "random" spends the same evaluations blindly, as a control.
    standardize : bool, default=True
        Standardize the inputs and centre the target, from the training rows.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, Generator, RandomState or None, default=None

    Attributes
    ----------
    pareto_front_ : ndarray of shape (models, 2)
        LOO error and weight norm, by rising error. The swarm minimised that error, so it is optimistic.
    front_widths_ : ndarray of shape (models,)
    selected_ : int
        The row of the front that predicts.
    width_fronts_ : ndarray of shape (points, 3)
        Width, LOO error and weight norm of every width's own front.
    history_ : ndarray of shape (generations, 3)
        Width, evaluations and the lowest LOO error so far.
    n_hidden_, hidden_weights_, hidden_bias_, coef_, intercept_
        The selected model; see `ELMRegressor`.
    """

    _has_front = True

    def __init__(
        self,
        n_hidden: int | Sequence[int] = 20,
        *,
        n_particles: int = 50,
        max_evaluations: int = 3000,
        selection: str = "knee",
        search: str = "swarm",
        standardize: bool = True,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_hidden = n_hidden
        self.n_particles = n_particles
        self.max_evaluations = max_evaluations
        self.selection = selection
        self.search = search
        self.standardize = standardize
        self.verbose = verbose
        self.random_state = random_state

    @property
    def _widths(self) -> list[Any]:
        return np.ravel(np.array(self.n_hidden, dtype=object)).tolist() or [self.n_hidden]

    def _check_arguments(self) -> None:
        for width in self._widths:
            checks.check_count("n_hidden", width)
        checks.check_count("n_particles", self.n_particles)
        checks.check_count("max_evaluations", self.max_evaluations)
        checks.check_choice("selection", self.selection, SELECTIONS)
        checks.check_choice("search", self.search, _SEARCHES)

    def _warm_up(self) -> None:
        super()._warm_up()
        moclpso(np.square, np.zeros(2), np.ones(2), np.random.default_rng(0), n_particles=2, max_evaluations=4)

    def _estimated_cost(self, n_rows: int, n_inputs: int) -> FitCost:
        return search_cost(n_rows, n_inputs, self._widths, self.max_evaluations)

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Run one swarm a width, and select a model from the merged front."""
        X, y, offset = self._centred_data(X, y)
        widths = sorted({width if width < len(X) else len(X) // 2 for width in self._widths})
        if max(self._widths) >= len(X):
            message = f"{len(X)} rows leave no LOO error at {max(self._widths)} nodes; using {len(X) // 2} instead."
            warnings.warn(message, UserWarning, stacklevel=3)
        population, rng = Population(X, y), checks.make_generator(self.random_state)
        history: list[tuple[int, int, float]] = []
        with self._progress(len(widths) * self.max_evaluations, "evaluations") as progress:
            found = [self._search(population, width, rng, history, progress) for width in widths]
        self.history_ = np.array(history)

        layers, coefs, points = [], [], []
        for width, archived in zip(widths, found, strict=True):
            width_coefs, loo = population.fit(archived)
            layers += list(archived)
            coefs += list(width_coefs)
            points.append(np.column_stack([np.full(len(loo), width), loo, np.linalg.norm(width_coefs, axis=1)]))
        self.width_fronts_ = np.vstack(points)
        front = non_dominated(self.width_fronts_[:, 1:])
        if not len(front):
            message = "Every hidden layer had a row of leverage 1, so none could be chosen. Use fewer nodes."
            warnings.warn(message, UserWarning, stacklevel=3)
            front = np.zeros(1, dtype=int)
        front = front[self.width_fronts_[front, 1].argsort()]

        self.pareto_front_, self.front_widths_ = self.width_fronts_[front, 1:], self.width_fronts_[front, 0].astype(int)
        self.front_nodes_ = np.vstack([layers[i] for i in front])  # All models' nodes, one model after another.
        self.front_coef_ = np.concatenate([coefs[i] for i in front])
        self._choose(self.selection, offset)
        return self

    def _search(self, population: Population, width: int, rng: Any, history: list, progress: Any) -> Array:
        """Search at one width, and return the archive's layers, or one random layer if none has a LOO error."""
        shape = (-1, width, self.n_features_in_ + 1)

        def evaluate(positions: Array) -> Array:
            coefs, loo = population.fit(positions.reshape(shape))
            progress.update(len(positions))
            return np.column_stack([loo, np.linalg.norm(coefs, axis=1)])

        def observe(evaluations: int, archive: Archive) -> None:
            history.append((width, evaluations, archive.objectives[:, 0].min(initial=np.inf)))

        ones = np.ones(width * shape[2])
        search = _SEARCHES[self.search]
        archive = search(evaluate, -ones, ones, rng, self.n_particles, self.max_evaluations, observe=observe)
        return np.reshape(archive.positions or rng.uniform(-ones, ones), shape)

    def _choose(self, selection: int | str, intercept: float) -> None:
        n_models = len(self.pareto_front_)
        if isinstance(selection, str):
            checks.check_choice("selection", selection, SELECTIONS)
            selection = knee(self.pareto_front_) if selection == "knee" else 0
        elif not isinstance(selection, Integral) or not -n_models <= selection < n_models:
            raise ValueError(f"selection must be a row of pareto_front_, which has {n_models}; got {selection!r}.")
        self.selected_ = int(selection) % n_models
        stop = self.front_widths_[: self.selected_ + 1].sum()
        nodes = slice(stop - self.front_widths_[self.selected_], stop)
        self._keep_nodes(self.front_nodes_[nodes], self.front_coef_[nodes], intercept)

    def select(self, selection: int | str) -> Self:
        """Return a fitted copy that predicts with another model: a row of `pareto_front_`, "knee" or "lowest_loo"."""
        self._require_fit()
        other = copy.copy(self)
        other._choose(selection, self.intercept_)
        return other
