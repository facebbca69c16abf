"""Measure how unlike the training rows a row is, by the posterior variance of a Gaussian process.

With k the row's kernel values and C = L L' the covariance of its neighbours, a new observation has the variance

    k(x, x) + noise - |L^-1 k|^2.

Had a group G of training rows been left out, their variances would be the diagonal of ((C^-1)_GG)^-1.

The process has one member's metrics, but small leaves of its own, so that a prediction can factorise them again and the
model need not store the factors.
"""

from dataclasses import dataclass

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.cholesky import to_inverse
from elmlab.auto.kernel.experts import group_blocks, inverse_factor
from elmlab.auto.kernel.layout import joint_layout
from elmlab.auto.kernel.metric import JITTER, LearnedMetric, Noise, kernel_matrix
from elmlab.auto.kernel.partition import PartitionTree, grow_partition, leaves_and_visitors
from elmlab.common.records import stored
from elmlab.core import Array

_LEAF_ROWS = 256  # Such a leaf is factorised in about a millisecond.
# No row counts as better known than this share of the training rows, as the learned noise may be too low.
_BEST_KNOWN = 0.2


@stored
@dataclass(frozen=True, eq=False)
class VarianceProcess:
    """A Gaussian process on each small leaf of the training rows, of which only the variance is used."""

    metrics: list[LearnedMetric]
    noise: float
    spreads: list[float]  # of the metrics' layouts
    tree: PartitionTree
    leaf_of_row: Integers
    least_variance: float  # up to which a row's spread is not widened

    def widening(self, centres: Rows, rows: Rows, excess: Floats) -> Array:
        """Return the factor on each new row's spread, which is at least 1. `centres` are the training rows."""
        metrics = self.metrics
        variances = np.full(len(excess), (1 + JITTER) * sum(metric.amplitude for metric in metrics) + self.noise)
        for leaf, visitors in leaves_and_visitors(self.tree, joint_layout(metrics, self.spreads, rows)):
            neighbours = centres.take(np.flatnonzero(self.leaf_of_row == leaf))
            kernel = kernel_matrix(metrics, rows.take(visitors), neighbours, excess[visitors]).astype(np.float64)
            factor = np.tril(_leaf_factor(metrics, self.noise, neighbours))
            variances[visitors] -= np.square(kernel @ factor.T).sum(axis=1)
        return _widening(variances, self.least_variance)


def _widening(variances: Array, least_variance: float) -> Array:
    return np.sqrt(np.maximum(variances / least_variance, 1))


def _leaf_factor(metrics: list[LearnedMetric], noise: float, rows: Rows) -> Floats:
    """Return L^-1 for the rows of a leaf, each with the same noise."""
    n_rows = len(rows.positions)
    return inverse_factor(metrics, Noise(noise, shared=0.0), rows, weights=np.ones(n_rows), groups=np.arange(n_rows))


def fit_variance_process(
    metrics: list[LearnedMetric], spreads: list[float], noise: float, rows: Rows, groups: Integers
) -> tuple[VarianceProcess, Array]:
    """Return the process, and the factor on each training row's spread when its group is left out."""
    rng = np.random.default_rng(0)  # of its own, so that intervals have no effect on the fit's other random choices
    tree, leaves = grow_partition(joint_layout(metrics, spreads, rows), _LEAF_ROWS, rng)

    leaf_of_row = np.empty(len(groups), np.int32)
    left_out = np.empty(len(groups))
    for number, leaf in enumerate(leaves):
        leaf_of_row[leaf] = number
        inverse = _leaf_factor(metrics, noise, rows.take(leaf))
        to_inverse(inverse)
        for in_groups, blocks in group_blocks(inverse, groups[leaf]):
            left_out[leaf[in_groups]] = np.linalg.inv(blocks).diagonal(axis1=1, axis2=2)

    least = max(float(np.quantile(left_out, _BEST_KNOWN)), noise)
    process = VarianceProcess(
        metrics=metrics, noise=noise, spreads=spreads, tree=tree, leaf_of_row=leaf_of_row, least_variance=least
    )
    return process, _widening(left_out, least)
