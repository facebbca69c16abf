"""Find the Pareto front, measure its crowding, and keep it in an archive. All objectives are minimised."""

import numpy as np

from elmlab.common.compiled import compiled
from elmlab.optimize import Array


@compiled()
def _strike_dominated(objectives: Array, is_kept: np.ndarray) -> None:
    """Strike the dominated rows, and all but the first of equal rows, out of `is_kept`.

    `is_kept` starts as the finite rows. One that has been struck out need not be compared: its conqueror will be.
    """
    for row in range(len(objectives)):
        if not is_kept[row]:
            continue
        for other in range(len(objectives)):
            is_no_worse = is_kept[other]
            is_better = other < row  # Of equal rows, the earlier wins.
            for k in range(objectives.shape[1]):
                is_no_worse &= objectives[other, k] <= objectives[row, k]
                is_better |= objectives[other, k] < objectives[row, k]
            if is_no_worse and is_better:
                is_kept[row] = False
                break


def non_dominated(objectives: Array) -> np.ndarray:
    """Return the positions of the finite rows that no other row dominates. Of equal rows, only the first is kept."""
    is_kept = np.isfinite(objectives).all(axis=1)
    _strike_dominated(np.array(objectives, np.float64, order="C"), is_kept)
    return np.flatnonzero(is_kept)


def crowding_distances(objectives: Array) -> Array:
    """Return each point's crowding distance: the sum over objectives of the scaled gap between its neighbours.

    The ends of the front get the largest finite number, so that sums and comparisons stay defined.
    """
    distances = np.zeros(len(objectives))
    ends = []
    for column in objectives.T:
        order = column.argsort(kind="stable")
        ranked = column[order]
        ends += [order[0], order[-1]]
        if ranked[-1] > ranked[0]:
            distances[order[1:-1]] += (ranked[2:] - ranked[:-2]) / (ranked[-1] - ranked[0])
    distances[ends] = np.finfo(float).max
    return distances


def knee(objectives: Array) -> int:
    """Return the index of the point nearest the ideal one, with each objective scaled to the front's range."""
    if len(objectives) == 1:
        return 0
    spans = np.ptp(objectives, axis=0)
    from_ideal = (objectives - objectives.min(axis=0)) / np.where(spans > 0, spans, 1)
    return int(np.linalg.norm(from_ideal, axis=1).argmin())


class Archive:
    """An archive holds non-dominated positions. Past its capacity, it keeps the least crowded."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.positions: list[Array] = []
        self.objectives = np.empty((0, 0))

    def __len__(self) -> int:
        return len(self.positions)

    def offer(self, positions: Array, objectives: Array) -> None:
        """Take in copies of the positions that nothing dominates, and drop those that they dominate."""
        n_old = len(self)
        pooled = np.vstack([self.objectives, objectives]) if n_old else objectives
        kept = non_dominated(pooled)
        if len(kept) > self.capacity:
            least_crowded_first = np.argsort(-crowding_distances(pooled[kept]), kind="stable")
            kept = kept[least_crowded_first[: self.capacity]]

        self.positions = [self.positions[i] if i < n_old else positions[i - n_old].copy() for i in kept.tolist()]
        self.objectives = pooled[kept]
