"""Run multi-objective comprehensive learning particle swarm optimisation (Huang, Suganthan and Liang, 2006).

Each dimension of a particle is drawn to one exemplar: an archive member in its elite dimensions, and otherwise
the personal best of a donor, usually itself. A particle that stalls draws a new learning plan.

A random search with the same interface is the swarm's control.
"""

import math
from collections.abc import Callable

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.optimize import Array
from elmlab.optimize.pareto import Archive

Objectives = Callable[[Array], Array]  # particles x dimensions -> particles x objectives
Observer = Callable[[int, Archive], None]  # called after each generation, with the evaluations so far

_ELITE_SHARE = 0.4  # Pm
_LEARNING_PROBABILITY = np.float32(0.1)  # Pc
_MAX_STALLS = 2  # generations without a new personal best, before a new learning plan: the paper's refreshing gap
_BINS = 256  # A bin then holds a handful of a particle's dimensions.


@compiled()
def _kth_least(keys: Array, k: int) -> float:
    """Return the k-th least key, counted from 1. Keys are spread evenly from 0 to 1, so only one bin needs sorting."""
    counts = np.zeros(_BINS, np.int32)
    for key in keys:
        counts[np.uint32(key * _BINS)] += 1

    kth_bin = 0
    while k > counts[kth_bin]:
        k -= counts[kth_bin]
        kth_bin += 1

    in_bin = np.empty(counts[kth_bin])
    n_found = 0
    for key in keys:
        if np.uint32(key * _BINS) == kth_bin:
            in_bin[n_found] = key
            n_found += 1
    in_bin.sort()
    return in_bin[k - 1]


@compiled()
def draw_learning_plans(rng: np.random.Generator, owners: np.ndarray, donors: np.ndarray) -> None:
    """Fill the owners' rows of `donors` (particles x dimensions). Donor n_particles + owner is the owner's guide.

    Each step draws for all owners before the next begins; a seed's results depend on that order.
    """
    n_particles, n_dimensions = donors.shape

    # Choose the dimensions in which each owner learns from another particle.
    borrowed = np.empty((len(owners), n_dimensions), np.uint32)
    n_borrowed = np.empty(len(owners), np.intp)
    for row in range(len(owners)):
        count = 0
        for k in range(n_dimensions):
            borrowed[row, count] = k  # It is overwritten unless it counts, which is faster than a branch.
            count += int(rng.random(dtype=np.float32) < _LEARNING_PROBABILITY)
        n_borrowed[row] = count
    for idle in np.flatnonzero(n_borrowed == 0):  # Every owner borrows at least one dimension.
        borrowed[idle, 0] = rng.integers(0, n_dimensions)
        n_borrowed[idle] = 1

    for row, owner in enumerate(owners):
        donors[owner] = owner
        for k in borrowed[row, : n_borrowed[row]]:
            donors[owner, k] = rng.integers(0, n_particles)

    # The dimensions with the least random keys are the elite ones, and follow the guide.
    keys = np.empty(n_dimensions)
    for owner in owners:
        for k in range(n_dimensions):
            keys[k] = rng.random()
        plan = donors[owner]
        last_elite = _kth_least(keys, math.ceil(_ELITE_SHARE * n_dimensions))
        for k in range(n_dimensions):
            plan[k] = n_particles + owner if keys[k] <= last_elite else plan[k]


@compiled()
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
    """Update each particle's velocity and position in place.

    `pulls` come as random numbers from 0 to 1. The rows of `box` are the bounds, and the highest speeds.
    """
    low = box[0]
    high = box[1]
    max_speed = box[2]
    for particle in range(len(positions)):
        position = positions[particle]
        velocity = velocities[particle]
        pull = pulls[particle]
        donor = donors[particle]
        for k in range(len(position)):  # On its own, so that the look-up does not keep the rest from vectorising.
            pull[k] = (exemplars[donor[k], k] - position[k]) * pull[k] * acceleration
        for k in range(len(position)):
            # At a bound the velocity is left as it is: reversing it keeps particles off optima on the boundary.
            velocity[k] = min(max(velocity[k] * inertia + pull[k], -max_speed[k]), max_speed[k])
            position[k] = min(max(position[k] + velocity[k], low[k]), high[k])


@compiled()
def _update_bests(
    positions: Array, objectives: Array, bests: Array, best_objectives: Array, coins: Array, stalls: np.ndarray
) -> None:
    """Update each particle's personal best. If neither it nor the position dominates the other, a coin decides."""
    for particle in range(len(positions)):
        is_better = False
        is_worse = False
        for k in range(objectives.shape[1]):
            is_better |= objectives[particle, k] < best_objectives[particle, k]
            is_worse |= objectives[particle, k] > best_objectives[particle, k]
        if is_worse and not (is_better and coins[particle] < 0.5):
            stalls[particle] += 1
            continue

        for k in range(positions.shape[1]):
            bests[particle, k] = positions[particle, k]
        for k in range(objectives.shape[1]):
            best_objectives[particle, k] = objectives[particle, k]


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
    n = min(n_particles, max_evaluations)
    n_generations = max_evaluations // n
    max_speed = (high - low) / 4
    box = np.array([low, high, max_speed], np.float64)
    archive = Archive(archive_size)

    def assess(generation: int) -> Array:
        objectives = np.array(evaluate(positions), np.float64, order="C")
        is_finite = np.isfinite(objectives).all(axis=1, keepdims=True)
        objectives = np.where(is_finite, objectives, np.inf)
        archive.offer(positions, objectives)
        if observe:
            observe((generation + 1) * n, archive)
        return objectives

    positions = rng.uniform(low, high, (n, len(low)))
    velocities = np.zeros_like(positions)
    pulls = np.empty_like(positions)
    exemplars = np.vstack([positions, positions])
    bests = exemplars[:n]
    guides = exemplars[n:]
    best_objectives = assess(0)
    donors = np.empty(positions.shape, dtype=np.uint32)  # rows of the exemplars
    stalls = np.full(n, _MAX_STALLS)
    first_inertia, last_inertia = inertia

    for generation in range(1, n_generations):
        stalled = np.flatnonzero(stalls >= _MAX_STALLS)
        draw_learning_plans(rng, stalled, donors)
        stalls[stalled] = 0

        leaders = archive.positions or list(bests)
        chosen = rng.integers(len(leaders), size=n).tolist()
        np.concatenate([leaders[i] for i in chosen], out=guides.reshape(-1))

        rng.random(out=pulls)
        current_inertia = first_inertia + (last_inertia - first_inertia) * generation / n_generations
        _move(positions, velocities, exemplars, donors, pulls, box, current_inertia, float(acceleration))

        objectives = assess(generation)
        coins = rng.random(n)
        _update_bests(positions, objectives, bests, best_objectives, coins, stalls)
    return archive


def random_search(
    evaluate: Objectives,
    low: Array,
    high: Array,
    rng: np.random.Generator,
    n_particles: int = 50,
    max_evaluations: int = 10_000,
    archive_size: int = 100,
    observe: Observer | None = None,
) -> Archive:
    """Draw positions blindly, with the same archive and budget as `moclpso`, as a control for it."""
    n = min(n_particles, max_evaluations)
    archive = Archive(archive_size)
    positions = np.empty((n, len(low)))
    for generation in range(max_evaluations // n):
        rng.random(out=positions)
        positions *= high - low
        positions += low
        archive.offer(positions, evaluate(positions))
        if observe:
            observe((generation + 1) * n, archive)
    return archive
