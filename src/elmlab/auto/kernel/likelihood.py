"""Compute the gradient of the marginal likelihood, which says how well metrics explain a block of rows' targets.

Kernel ridge regression is the mean of a Gaussian process with covariance s C. With the best s, the negative log
marginal likelihood of m rows is, up to constants and a factor of 2,

    m log(y' C^-1 y) + log det C,    whose gradient in C is    W = C^-1 - a a' m / (y' a),    with a = C^-1 y.

Several outputs share C and s. Their terms y' a and a a' then add up.
"""

from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import BINS, Rows
from elmlab.auto.kernel.cholesky import invert_factor, solve, to_inverse
from elmlab.auto.kernel.functions import Points, gradients
from elmlab.auto.kernel.metric import (
    JITTER,
    LearnedMetric,
    Noise,
    covariance,
    embed,
    lower_distances,
    warp,
    warp_gradient,
)
from elmlab.common.compiled import compiled
from elmlab.core import Array


class Block(NamedTuple):
    """Some training rows, or all, as a metric learns from them."""

    rows: Rows
    y: Floats  # rows, or rows x outputs
    weights: Array
    groups: Integers

    def take(self, rows: Integers) -> "Block":
        return Block(self.rows.take(rows), self.y[rows], self.weights[rows], self.groups[rows])


@compiled()
def _subtract_outer(matrix: Floats, vector: Floats) -> None:
    """Subtract the vector's outer product with itself from the matrix's lower triangle."""
    for i in range(len(matrix)):
        row = matrix[i]
        factor = vector[i]
        for k in range(i + 1):
            row[k] -= factor * vector[k]


def _metric_gradient(metric: LearnedMetric, rows: Rows, points: Points, distance: Floats, W: Floats) -> LearnedMetric:
    """Return the gradient in one metric's fields. Each pair of rows stands twice in C, and once in `gradients`."""
    pair_sum, in_coordinates, in_row_lengths = gradients(points, distance, W, metric.is_manhattan)
    factor = np.float32(2 * metric.amplitude)

    in_mixing = metric.mixing
    if metric.mixing.size:
        in_mixing = factor * in_coordinates @ warp(metric, rows).T
        in_coordinates = metric.mixing.T @ in_coordinates

    slots = np.minimum(points.codes, BINS - 1) + BINS * np.arange(len(points.codes))[:, None]  # among all the levels
    in_levels = np.bincount(slots.ravel(), in_row_lengths.ravel(), BINS * len(slots)).reshape(-1, BINS)
    return LearnedMetric(
        kernel=metric.kernel,
        amplitude=2 * pair_sum + (1 + JITTER) * float(W.trace()),
        bin_lengths=factor * warp_gradient(rows.positions, in_coordinates),
        mixing=in_mixing,
        level_lengths=factor * in_levels,
    )


def likelihood_gradient(
    metrics: list[LearnedMetric], noise: Noise, block: Block
) -> tuple[list[LearnedMetric], Noise] | None:
    """Return the gradient in the metrics and the noise, in their own form, or None if C cannot be factorised."""
    points = [embed(metric, block.rows) for metric in metrics]
    apart = lower_distances(metrics, points)
    W = covariance(metrics, apart, noise, block.weights, block.groups)  # C turns into W in place.
    if not invert_factor(W):
        return None

    targets = np.ascontiguousarray(block.y.reshape(len(W), -1).T)
    coefs, _ = solve(W, targets)
    to_inverse(W)
    energy = coefs.ravel() @ targets.ravel()
    if energy > 0:
        for coef in coefs:
            _subtract_outer(W, coef * np.sqrt(len(coef) / energy))

    in_metrics = [
        _metric_gradient(metric, block.rows, embedded, distance, W)
        for metric, embedded, distance in zip(metrics, points, apart, strict=True)
    ]
    in_independent = float((W.diagonal() / block.weights).sum())
    in_shared = 0.0
    if noise.shared:
        is_pair_in_a_group = np.tril(block.groups[:, None] == block.groups, -1)
        in_shared = float(W.trace() + 2 * W[is_pair_in_a_group].sum())
    return in_metrics, Noise(in_independent, in_shared)
