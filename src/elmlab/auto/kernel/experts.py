"""Fit Gaussian-process experts: kernel ridge regression on each leaf of a partition, with every row as a centre.

The output weights are a = C^-1 y. Had a group G of rows been left out, its residuals would be ((C^-1)_GG)^-1 a_G,
which for one row is a_i / (C^-1)_ii.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.cholesky import invert_factor, solve, to_inverse
from elmlab.auto.kernel.metric import JITTER, LearnedMetric, Noise, covariance, embed, lower_distances
from elmlab.auto.kernel.partition import PartitionTree
from elmlab.auto.training_rows import share_a_group
from elmlab.common.records import stored
from elmlab.core import Array

_JITTERS = JITTER * 4.0 ** np.arange(10)  # tried in turn. The last is far above any rounding.


@stored
@dataclass(frozen=True, eq=False)
class Partition:
    """A tree that sorts rows into leaves, and the output weights of each leaf's expert."""

    tree: PartitionTree
    rows: Integers  # the training rows, leaf after leaf
    starts: Integers  # of each leaf among them, and the end of the last
    coef: Floats  # targets x rows, in that order


class Expert(NamedTuple):
    """The solution for one leaf."""

    coef: Floats  # targets x rows
    residuals: Floats  # of each row, with its group left out


def group_blocks(inverse: Floats, groups: Integers) -> Iterator[tuple[Integers, Array]]:
    """Yield the rows of all groups of one size (groups x size), and their blocks (C^-1)_GG, from a lower triangle."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        first = rows[:, :, None]
        second = rows[:, None, :]
        yield rows, inverse[np.maximum(first, second), np.minimum(first, second)].astype(np.float64)


def _group_residuals(inverse: Floats, coef: Floats, groups: Integers) -> Floats:
    """Return each row's residual with its group left out."""
    residuals = np.empty_like(coef)
    for rows, blocks in group_blocks(inverse, groups):
        residuals.T[rows] = np.linalg.solve(blocks, coef.T[rows])
    return residuals


def inverse_factor(metrics: list[LearnedMetric], noise: Noise, rows: Rows, weights: Array, groups: Integers) -> Floats:
    """Return L^-1 for the rows' covariance C = L L'. Only its lower triangle is valid."""
    apart = lower_distances(metrics, [embed(metric, rows) for metric in metrics])
    for jitter in _JITTERS:
        matrix = covariance(metrics, apart, noise, weights, groups, jitter)
        if invert_factor(matrix):
            return matrix
    raise np.linalg.LinAlgError("A kernel matrix could not be factorised.")


def fit_expert(
    metrics: list[LearnedMetric], noise: Noise, rows: Rows, targets: Floats, weights: Array, groups: Integers
) -> Expert:
    """Fit kernel ridge regression to one leaf's rows. One factorisation serves all the targets (targets x rows)."""
    factor = inverse_factor(metrics, noise, rows, weights, groups)
    coef, diagonal = solve(factor, np.ascontiguousarray(targets))
    if not share_a_group(groups):
        return Expert(coef, coef / diagonal)
    to_inverse(factor)
    return Expert(coef, _group_residuals(factor, coef, groups))


def join_experts(tree: PartitionTree, leaves: list[Integers], experts: list[Expert]) -> tuple[Partition, Floats]:
    """Return the partition with its experts' weights, and their residuals in the order of the training rows."""
    rows = np.concatenate(leaves)
    starts = np.cumsum([0] + [len(leaf) for leaf in leaves])
    coef = np.hstack([expert.coef for expert in experts])
    residuals = np.empty_like(coef)
    residuals[:, rows] = np.hstack([expert.residuals for expert in experts])
    return Partition(tree=tree, rows=rows, starts=starts, coef=coef), residuals
