"""Partition the rows at random into leaves of neighbours, by cuts across directions in which the rows spread."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.common.compiled import compiled
from elmlab.common.records import stored

_SAMPLE_ROWS = 100  # that suggest a direction
_FILL = 0.9  # of a leaf, on average: it leaves room for uneven cuts
_UNEVENNESS = 0.08  # Partitions should differ in their borders, also along one input.


@stored
@dataclass(frozen=True, eq=False)
class PartitionTree:
    """Each cut sends a row to one of two children, by its projection on a direction. Cut 0 is the root."""

    directions: Floats  # cuts x coordinates
    thresholds: Floats
    children: Integers  # cuts x 2, for below and above: the next cut, or ~leaf


@compiled()
def _along(point: Floats, direction: Floats) -> np.float32:
    """Return the projection, which rounds alike in the fit and in a prediction."""
    total = np.float32(0)
    for j in range(len(point)):
        total += point[j] * direction[j]
    return total


@compiled()
def project(layout: Floats, rows: Integers, direction: Floats) -> Floats:
    projections = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        projections[i] = _along(layout[rows[i]], direction)
    return projections


@compiled(checked=True)
def _descend(layout: Floats, directions: Floats, thresholds: Floats, children: Integers) -> Integers:
    leaves = np.zeros(len(layout), np.int64)
    for i in range(len(layout)):
        node = 0
        for _ in range(len(thresholds)):
            side = 1 if _along(layout[i], directions[node]) > thresholds[node] else 0
            node = children[node, side]
            if node < 0:
                leaves[i] = ~node
                break
    return leaves


def find_leaves(tree: PartitionTree, layout: Floats) -> Integers:
    directions = tree.directions.reshape(len(tree.thresholds), layout.shape[1])
    return _descend(layout, directions, tree.thresholds, tree.children)


def leaves_and_visitors(tree: PartitionTree, layout: Floats) -> Iterator[tuple[int, Integers]]:
    """Yield each leaf that the rows of `layout` fall into, with those rows."""
    leaves = find_leaves(tree, layout)
    order = leaves.argsort(kind="stable")
    start = 0
    for leaf, n_visitors in enumerate(np.bincount(leaves).tolist()):
        if n_visitors:
            yield leaf, order[start : start + n_visitors]
            start += n_visitors


def _direction(sample: Floats, rng: np.random.Generator) -> Floats:
    """Return a random direction, drawn toward the sample's main axes by a step of the power method, or half a step."""
    sample = sample - sample.mean(axis=0)
    takes_whole_step = rng.random() < 0.5
    shares = sample @ rng.normal(size=sample.shape[1]) if takes_whole_step else rng.normal(size=len(sample))
    direction = shares @ sample
    return (direction / (np.linalg.norm(direction) or 1)).astype(np.float32)


def _cut(projections: Floats, leaf_rows: int, rng: np.random.Generator) -> tuple[np.float32, np.ndarray]:
    """Return a threshold, and which rows lie above it. Rows that tie stay together, unless all do."""
    n_leaves = int(np.ceil(len(projections) / (_FILL * leaf_rows)))
    n_leaves_below = (n_leaves + rng.integers(2)) // 2
    share = n_leaves_below / n_leaves + rng.uniform(-_UNEVENNESS, _UNEVENNESS)
    rank = int(share * len(projections))
    threshold = np.partition(projections, rank)[rank]

    if threshold == projections.min() == projections.max():
        return threshold, rng.permutation(len(projections)) > rank
    if threshold == projections.max():
        threshold = np.nextafter(threshold, np.float32(-np.inf))
    return threshold, projections > threshold


def grow_partition(layout: Floats, leaf_rows: int, rng: np.random.Generator) -> tuple[PartitionTree, list[Integers]]:
    """Return the tree and the rows of each leaf. A leaf has at most `leaf_rows` rows."""
    directions: list[Floats] = []
    thresholds: list[np.float32] = []
    children: list[int] = []  # two a cut
    leaves: list[Integers] = []
    pending: deque[Integers] = deque()

    def add(rows: Integers) -> int:
        """Make the rows a leaf, or queue them for a cut. Return their entry in `children`."""
        if len(rows) <= leaf_rows:
            leaves.append(rows)
            return ~(len(leaves) - 1)
        pending.append(rows)
        return len(thresholds) + len(pending) - 1  # Cuts are numbered in the order of the queue.

    add(np.arange(len(layout), dtype=np.int32))
    while pending:
        rows = pending.popleft()
        sampled = rows[rng.integers(len(rows), size=_SAMPLE_ROWS)]
        direction = _direction(layout[sampled], rng)
        threshold, above = _cut(project(layout, rows, direction), leaf_rows, rng)
        directions.append(direction)
        thresholds.append(threshold)
        children += [add(rows[~above]), add(rows[above])]

    tree = PartitionTree(
        directions=np.array(directions, np.float32).reshape(len(thresholds), layout.shape[1]),
        thresholds=np.array(thresholds, np.float32),
        children=np.array(children, np.int32).reshape(-1, 2),
    )
    return tree, leaves
