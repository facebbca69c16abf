"""Define a learned metric, and compute the covariance that a sum of kernels in such metrics gives.

Each quantile bin of a feature has a length, which makes a monotone warp of that feature. The warped features may then
be mixed linearly. Each of a text column's commonest levels has a length too, and the rarer ones share the last.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import BINS, Rows
from elmlab.auto.kernel.functions import Points, add_kernel_values, distances
from elmlab.common.compiled import compiled
from elmlab.common.records import stored
from elmlab.core import Array

JITTER = 1e-4  # the least ridge, as a share of the amplitude: what single precision can factorise


@stored
@dataclass(frozen=True, eq=False)
class LearnedMetric:
    """One kernel, with the distance that it measures rows by."""

    kernel: str  # "manhattan" or "matern"
    amplitude: float
    bin_lengths: Array  # features x bins
    mixing: Floats  # mixed x warped features; empty if there is no mixing
    level_lengths: Floats  # text columns x levels

    @property
    def is_manhattan(self) -> bool:
        return self.kernel == "manhattan"


class Noise(NamedTuple):
    """The noise has two variances, both on the scale of the kernels' amplitudes."""

    independent: float  # the ridge, for a row of weight 1
    shared: float  # by the rows of a group, or of a merged row; no weight makes it smaller


@compiled(checked=True)
def _warp(positions: Floats, bin_lengths: Array) -> Floats:
    warped = np.empty((positions.shape[1], len(positions)), np.float32)
    starts = np.empty(BINS)
    for j in range(len(warped)):
        lengths = bin_lengths[j]
        end = 0.0
        for bin_ in range(BINS):
            starts[bin_] = end
            end += lengths[bin_]
        for i in range(len(positions)):
            bin_ = min(int(positions[i, j]), BINS - 1)
            warped[j, i] = starts[bin_] + lengths[bin_] * (positions[i, j] - bin_) - end / 2  # Centred, it rounds less.
    return warped


@compiled()
def warp_gradient(positions: Floats, in_warped: Floats) -> Array:
    """Turn a gradient in the warped features into that in the bins' lengths. A shift of all rows counts as free."""
    in_lengths = np.zeros((len(in_warped), BINS))
    for j in range(len(in_warped)):
        by_bin = np.zeros(BINS)
        for i in range(len(positions)):
            bin_ = min(int(positions[i, j]), BINS - 1)
            by_bin[bin_] += in_warped[j, i]
            in_lengths[j, bin_] += in_warped[j, i] * (positions[i, j] - bin_)

        later = 0.0  # Rows in later bins have passed the whole of this one.
        for bin_ in range(BINS - 1, -1, -1):
            in_lengths[j, bin_] += later
            later += by_bin[bin_]
    return in_lengths


@compiled()
def _mix(mixing: Floats, warped: Floats) -> Floats:
    """Return mixing @ warped without BLAS, whose rounding varies with the batch. Large output weights magnify that."""
    mixed = np.zeros_like(warped)
    for j in range(len(warped)):
        total = mixed[j]
        for source in range(len(warped)):
            share = mixing[j, source]
            values = warped[source]
            for i in range(len(total)):
                total[i] += share * values[i]
    return mixed


def warp(metric: LearnedMetric, rows: Rows) -> Floats:
    """Return how far along its bins' lengths each value lies (features x rows)."""
    return _warp(rows.positions, metric.bin_lengths)


@compiled(checked=True)
def _level_lengths(lengths: Floats, codes: Integers) -> Floats:
    by_row = np.empty(codes.shape, np.float32)
    for (column, row), code in np.ndenumerate(codes):
        by_row[column, row] = lengths[column, min(int(code), BINS - 1)]
    return by_row


def embed(metric: LearnedMetric, rows: Rows, excess: Floats | None = None) -> Points:
    """Return the rows as the metric sees them. With `excess`, each warp goes on past its end at its mean slope."""
    coordinates = warp(metric, rows)
    if excess is not None:
        coordinates += (excess * metric.bin_lengths.sum(axis=1)).T
    if metric.mixing.size:
        coordinates = _mix(metric.mixing.reshape(len(coordinates), len(coordinates)), coordinates)

    codes = np.ascontiguousarray(rows.codes.T)
    return Points(coordinates, codes, _level_lengths(metric.level_lengths.reshape(-1, BINS), codes))


def lower_distances(metrics: list[LearnedMetric], points: list[Points]) -> list[Floats]:
    """Return the lower triangle of the distances among some rows in each metric, given the rows as each sees them."""
    return [
        distances(embedded, embedded, metric.is_manhattan, lower=True)
        for metric, embedded in zip(metrics, points, strict=True)
    ]


def kernel_matrix(metrics: list[LearnedMetric], rows: Rows, centres: Rows, excess: Floats | None = None) -> Floats:
    """Return the sum of the metrics' kernels between each row and each centre (rows x centres)."""
    outputs = np.zeros((len(rows.positions), len(centres.positions)), np.float32)
    for metric in metrics:
        distance = distances(embed(metric, rows, excess), embed(metric, centres), metric.is_manhattan, lower=False)
        add_kernel_values(distance, metric.is_manhattan, np.float32(metric.amplitude), lower=False, values=outputs)
    return outputs


def covariance(
    metrics: list[LearnedMetric],
    apart: list[Floats],
    noise: Noise,
    weights: Array,
    groups: Integers,
    jitter: float = JITTER,
) -> Floats:
    """Return the lower triangle of the covariance C, for rows whose distances in each metric are `apart`."""
    matrix = np.zeros((len(weights), len(weights)), np.float32)
    for metric, distance in zip(metrics, apart, strict=True):
        add_kernel_values(distance, metric.is_manhattan, np.float32(metric.amplitude), lower=True, values=matrix)

    if noise.shared:
        matrix += np.float32(noise.shared) * (groups[:, None] == groups)
    least_ridge = jitter * sum(metric.amplitude for metric in metrics)
    matrix.flat[:: len(matrix) + 1] += noise.independent / weights + least_ridge
    return matrix
