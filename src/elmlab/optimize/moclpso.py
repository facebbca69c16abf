"""Multi-objective comprehensive learning particle swarm optimisation (Huang, Suganthan and Liang, 2006).

Each dimension of a particle is drawn to one exemplar: an archive member in its elite dimensions, and otherwise
the personal best of a donor, usually itself. A particle that stalls draws a new learning plan.
"""

import math
from collections.abc import Callable

import numpy as np

from elmlab.common.compiled import kernel
from elmlab.optimize import Array
from elmlab.optimize.pareto import Archive, dominates

Objectives = Callable[[Array], Array]  # particles x dimensions -> particles x objectives
Observer = Callable[[int, Archive], None]  # called after each generation, with the evaluations so far

_ELITE_SHARE = 0.4  # Pm
_LEARNING_PROBABILITY = 0.1  # Pc
_REFRESHING_GAP = 2


def learning_plans(rng: np.random.Generator, owners: np.ndarray, n_particles: int, n_dimensions: int) -> np.ndarray:
    """Each owner's donor in each dimension. Donor n_particles + owner stands for the owner's archive guide."""
    flagged = rng.random((len(owners), n_dimensions), dtype=np.float32) < _LEARNING_PROBABILITY
    if (unflagged := np.flatnonzero(~flagged.any(axis=1))).size:
        flagged[unflagged, rng.integers(n_dimensions, size=len(unflagged))] = True
    owners, borrowed = owners.astype(np.uint32), np.flatnonzero(flagged)
    donors = owners.repeat(n_dimensions)
    donors[borrowed] = rng.integers(n_particles, size=len(borrowed))

    keys, n_elite = rng.random(flagged.shape), math.ceil(_ELITE_SHARE * n_dimensions)
    is_elite = keys <= np.partition(keys, n_elite - 1, axis=1)[:, n_elite - 1, None]
    return np.maximum(donors.reshape(flagged.shape), is_elite * (n_particles + owners[:, None]))


@kernel()
def _move(
    positions: Array,
    velocities: Array,
    exemplars: Array,
    donors: np.ndarray,
    pulls: Array,
    box: Array,
    inertia: float,
    acceleration: float,
) -> None:
    """`pulls` come as random numbers from 0 to 1. The rows of `box` are the bounds, and the highest speeds."""
    low, high, max_speed = box[0], box[1], box[2]
    for particle in range(len(positions)):
        position, velocity, pull, donor = positions[particle], velocities[particle], pulls[particle], donors[particle]
        for k in range(len(position)):  # On its own, so that the look-up does not keep the rest from vectorising.
            pull[k] = (exemplars[donor[k], k] - position[k]) * pull[k] * acceleration
        for k in range(len(position)):
            # At a bound the velocity is left as it is: reversing it keeps particles off optima on the boundary.
            velocity[k] = min(max(velocity[k] * inertia + pull[k], -max_speed[k]), max_speed[k])
            position[k] = min(max(position[k] + velocity[k], low[k]), high[k])


def moclpso(
    evaluate: Objectives,
    low: Array,
    high: Array,
    rng: np.random.Generator,
    n_particles: int = 50,
    max_evaluations: int = 10_000,
    archive_size: int = 100,
    observe: Observer | None = None,
    inertia: tuple[float, float] = (0.9, 0.4),
    acceleration: float = 2.0,
) -> Archive:
    """Minimise over the box [low, high]. A position with an objective that is not finite is worse than any other."""
    n, n_dimensions = min(n_particles, max_evaluations), len(low)
    n_generations, box = max_evaluations // n, np.array([low, high, (high - low) / 4], np.float64)
    archive = Archive(archive_size)

    def assess(generation: int) -> Array:
        objectives = evaluate(positions)
        objectives = np.where(np.isfinite(objectives).all(axis=1, keepdims=True), objectives, np.inf)
        archive.offer(positions, objectives)
        if observe:
            observe((generation + 1) * n, archive)
        return objectives

    positions = rng.uniform(low, high, (n, n_dimensions))
    velocities, pulls = np.zeros_like(positions), np.empty_like(positions)
    exemplars = np.vstack([positions, positions])  # personal bests, then guides
    bests, guides = exemplars[:n], exemplars[n:]
    best_objectives = assess(0)
    donors = np.empty(positions.shape, dtype=np.uint32)  # rows of the exemplars
    stalls = np.full(n, _REFRESHING_GAP)

    for generation in range(1, n_generations):
        stalled = np.flatnonzero(stalls >= _REFRESHING_GAP)
        donors[stalled] = learning_plans(rng, stalled, n, n_dimensions)
        stalls[stalled] = 0
        leaders = archive.positions or list(bests)
        np.concatenate([leaders[i] for i in rng.integers(len(leaders), size=n).tolist()], out=guides.reshape(-1))
        weight = inertia[0] + (inertia[1] - inertia[0]) * generation / n_generations
        _move(positions, velocities, exemplars, donors, rng.random(out=pulls), box, weight, float(acceleration))

        objectives = assess(generation)
        is_no_worse = (objectives <= best_objectives).all(axis=1)
        replaces = is_no_worse | (~dominates(best_objectives, objectives) & (rng.random(n) < 0.5))
        bests[replaces], best_objectives[replaces] = positions[replaces], objectives[replaces]
        stalls += ~replaces
    return archive
