"""Run differential evolution as the code of E-ELM does (Zhu, Qin, Suganthan and Huang, 2005).

Mutation is rand-to-best/1, and crossover takes one cyclic block of genes. Survival looks at the error alone. The
incumbent also looks at a second measure: between errors within the tolerance, the smaller size wins.
"""

from collections.abc import Callable

import numpy as np

from elmlab.optimize import Array

_STEP = 1.0  # F
_CROSSOVER = 0.8  # CR
_TOLERANCE = 0.02


def takes_over(error: float, size: float, best_error: float, best_size: float) -> bool:
    """Return whether a trial replaces the incumbent, by a clearly lower error or by a like error at a smaller size."""
    margin = _TOLERANCE * best_error
    return best_error - error > margin or (abs(error - best_error) < margin and size < best_size)


def differential_evolution(
    evaluate: Callable[[Array], tuple[Array, Array]],
    population: Array,
    rng: np.random.Generator,
    n_generations: int,
    observe: Callable[[], object] | None = None,
) -> Array:
    """Evolve the population, and return the final incumbent, which is the best individual by `takes_over`.

    `evaluate` gives each individual's error and size. Genes are unbounded.
    """
    population = population.copy()
    n, n_genes = population.shape
    errors, sizes = evaluate(population)
    first = errors.argmin()
    best, best_error, best_size = population[first].copy(), errors[first], sizes[first]

    for _ in range(n_generations):
        a = rng.integers(n, size=n)
        b = (a + rng.integers(1, n, size=n)) % n
        mutants = population + _STEP * (best - population + population[a] - population[b])
        starts, lengths = rng.integers(n_genes, size=(n, 1)), rng.binomial(n_genes, _CROSSOVER, size=(n, 1))
        genes = np.arange(n_genes)
        in_block = ((genes >= starts) & (genes < starts + lengths)) | (genes < starts + lengths - n_genes)
        trials = np.where(in_block, mutants, population)

        trial_errors, trial_sizes = evaluate(trials)
        for i in np.flatnonzero(trial_errors <= errors):
            population[i], errors[i] = trials[i], trial_errors[i]
            if takes_over(trial_errors[i], trial_sizes[i], best_error, best_size):
                best, best_error, best_size = trials[i], trial_errors[i], trial_sizes[i]
        if observe:
            observe()
    return best
