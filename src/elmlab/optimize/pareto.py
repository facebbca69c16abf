"""Dominance, crowding and the archive. All objectives are minimised."""

import numpy as np

from elmlab.optimize import Array


def dominates(a: Array, b: Array) -> np.ndarray:
    """No worse in every objective (the last axis), and better in one."""
    return np.asarray((a <= b).all(axis=-1) & (a < b).any(axis=-1))


def non_dominated(objectives: Array) -> np.ndarray:
    """Positions of the finite rows that no other row dominates; of equal rows, the first."""
    finite = np.flatnonzero(np.isfinite(objectives).all(axis=1))
    no_worse = np.ones((len(finite), len(finite)), dtype=bool)
    for column in objectives[finite].T:
        no_worse &= column[:, None] <= column
    order = np.arange(len(finite))
    return finite[~(no_worse & (~no_worse.T | (order[:, None] < order))).any(axis=0)]


def crowding_distances(objectives: Array) -> Array:
    """The ends of the front get the largest finite number, so that sums and comparisons stay defined."""
    distances, ends = np.zeros(len(objectives)), []
    for column in objectives.T:
        order = column.argsort(kind="stable")
        ranked = column[order]
        ends += [order[0], order[-1]]
        if ranked[-1] > ranked[0]:
            distances[order[1:-1]] += (ranked[2:] - ranked[:-2]) / (ranked[-1] - ranked[0])
    distances[ends] = np.finfo(float).max
    return distances


def knee(objectives: Array) -> int:
    """The point nearest the ideal one, with each objective scaled to the front's range."""
    if len(objectives) == 1:
        return 0
    spans = np.ptp(objectives, axis=0)
    return int(np.linalg.norm((objectives - objectives.min(axis=0)) / np.where(spans > 0, spans, 1), axis=1).argmin())


class Archive:
    """Non-dominated positions. Past its capacity, it keeps the least crowded."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.positions: list[Array] = []
        self.objectives = np.empty((0, 0))

    def __len__(self) -> int:
        return len(self.positions)

    def offer(self, positions: Array, objectives: Array) -> None:
        n_old = len(self)
        pooled = np.vstack([self.objectives, objectives]) if n_old else objectives
        kept = non_dominated(pooled)
        if len(kept) > self.capacity:
            kept = kept[np.argsort(-crowding_distances(pooled[kept]), kind="stable")[: self.capacity]]
        self.positions = [self.positions[i] if i < n_old else positions[i - n_old].copy() for i in kept.tolist()]
        self.objectives = pooled[kept]
