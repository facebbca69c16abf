"""Draw positions blindly, with the same archive and budget as a swarm, as a control for it."""

import numpy as np

from elmlab.optimize import Array
from elmlab.optimize.moclpso import Objectives, Observer
from elmlab.optimize.pareto import Archive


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
