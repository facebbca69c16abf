"""Local experts: kernel ridge regression on each leaf of a partition, with every row as a centre.

The output weights are a = C^-1 y. Had a group G of rows been left out, its residuals would be ((C^-1)_GG)^-1 a_G,
which for one row is a_i / (C^-1)_ii.
"""

from typing import NamedTuple, TypedDict

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.cholesky import invert_factor, solve, to_inverse
from elmlab.auto.features import Rows
from elmlab.auto.metric import JITTER, Metric, Noise, covariance, embed, hidden_outputs, is_manhattan
from elmlab.auto.partition import Tree, find_leaves
from elmlab.auto.sample import share_a_group
from elmlab.auto.units import distances, weighted_sums
from elmlab.core import Array

_JITTERS = JITTER * 4.0 ** np.arange(10)  # tried in turn. The last is far above any rounding.
_ROWS_AT_ONCE = 512


class Partition(TypedDict):
    tree: Tree
    rows: Integers  # the training rows, leaf after leaf
    starts: Integers  # of each leaf among them, and the end of the last
    coef: Floats  # targets x rows, in that order


class Expert(NamedTuple):
    coef: Floats  # targets x rows
    residuals: Floats  # of each row, with its group left out


def _group_residuals(inverse: Floats, coef: Floats, groups: Integers) -> Floats:
    """Groups of one size are solved together."""
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    residuals = np.empty_like(coef)
    for size in np.unique(sizes):
        rows = order[starts[sizes == size, None] + np.arange(size)]  # groups x their rows
        first, second = rows[:, :, None], rows[:, None, :]
        blocks = inverse[np.maximum(first, second), np.minimum(first, second)].astype(np.float64)
        residuals.T[rows] = np.linalg.solve(blocks, coef.T[rows])
    return residuals


def fit_expert(
    metrics: list[Metric], noise: Noise, rows: Rows, targets: Floats, weights: Array, groups: Integers
) -> Expert:
    """One factorisation serves all the targets (targets x rows)."""
    points = [embed(metric, rows) for metric in metrics]
    apart = [distances(p, p, is_manhattan(metric), True) for metric, p in zip(metrics, points, strict=True)]
    for jitter in _JITTERS:
        if invert_factor(factor := covariance(metrics, apart, noise, weights, groups, jitter)):
            break
    else:
        raise np.linalg.LinAlgError("A kernel matrix could not be factorised.")
    coef, diagonal = solve(factor, np.ascontiguousarray(targets))
    if not share_a_group(groups):
        return Expert(coef, coef / diagonal)
    to_inverse(factor)
    return Expert(coef, _group_residuals(factor, coef, groups))


def join_experts(tree: Tree, leaves: list[Integers], experts: list[Expert]) -> tuple[Partition, Floats]:
    """With the residuals in the order of the training rows."""
    rows, coef = np.concatenate(leaves), np.hstack([expert.coef for expert in experts])
    residuals = np.empty_like(coef)
    residuals[:, rows] = np.hstack([expert.residuals for expert in experts])
    return Partition(tree=tree, rows=rows, starts=np.cumsum([0, *map(len, leaves)]), coef=coef), residuals


def predict_experts(partition: Partition, metrics: list[Metric], centres: Rows, rows: Rows, layout: Floats) -> Array:
    """Rows x targets. `centres` are the training rows, and `layout` is that of `rows`."""
    leaves = find_leaves(partition["tree"], layout)
    order = np.argsort(leaves, kind="stable")
    found, firsts = np.unique(leaves[order], return_index=True)
    predictions = np.empty((len(leaves), len(partition["coef"])))
    for leaf, visitors in zip(found, np.split(order, firsts[1:]), strict=True):
        own = np.arange(partition["starts"][leaf], partition["starts"][leaf + 1])
        own_centres, coef = centres.take(partition["rows"][own]), partition["coef"].take(own, axis=1)
        for batch in np.split(visitors, range(_ROWS_AT_ONCE, len(visitors), _ROWS_AT_ONCE)):
            predictions[batch] = weighted_sums(hidden_outputs(metrics, rows.take(batch), own_centres), coef)
    return predictions
