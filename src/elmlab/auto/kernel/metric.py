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
from elmlab.auto.kernel.hashing import category_signs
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


class Noise(NamedTuple):
    """The noise has two variances, both on the scale of the kernels' amplitudes."""

    own: float  # the ridge, for a row of weight 1
    shared: float  # by the rows of a group, or of a merged row; no weight makes it smaller


@compiled(checked=True)
def _warp(positions: Floats, bin_lengths: Array) -> Floats:
    warped = np.empty((positions.shape[1], len(positions)), np.float32)
    starts = np.empty(BINS)
    for j in range(len(warped)):
        lengths, end = bin_lengths[j], 0.0
        for bin_ in range(BINS):
            starts[bin_], end = end, end + lengths[bin_]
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
            share, values = mixing[j, source], warped[source]
            for i in range(len(total)):
                total[i] += share * values[i]
    return mixed


def warp(metric: LearnedMetric, rows: Rows) -> Floats:
    return _warp(rows.positions, metric.bin_lengths)


@compiled(checked=True)
def _level_lengths(lengths: Floats, codes: Integers) -> Floats:
    own = np.empty(codes.shape, np.float32)
    for (column, row), code in np.ndenumerate(codes):
        own[column, row] = lengths[column, min(int(code), BINS - 1)]
    return own


def embed(metric: LearnedMetric, rows: Rows, excess: Floats | None = None) -> Points:
    """Return the rows as the metric sees them. With `excess`, each warp goes on past its end at its mean slope."""
    coordinates, codes = warp(metric, rows), np.ascontiguousarray(rows.codes.T)
    if excess is not None:
        coordinates += (excess * metric.bin_lengths.sum(axis=1)).T
    if metric.mixing.size:
        coordinates = _mix(metric.mixing.reshape(len(coordinates), len(coordinates)), coordinates)
    return Points(coordinates, codes, _level_lengths(metric.level_lengths.reshape(-1, BINS), codes))


def is_manhattan(metric: LearnedMetric) -> bool:
    return metric.kernel == "manhattan"


def kernel_matrix(metrics: list[LearnedMetric], rows: Rows, centres: Rows, excess: Floats | None = None) -> Floats:
    """Return the sum of the metrics' kernels between each row and each centre (rows x centres)."""
    outputs = np.zeros((len(rows.positions), len(centres.positions)), np.float32)
    for metric in metrics:
        distance = distances(embed(metric, rows, excess), embed(metric, centres), is_manhattan(metric), False)
        add_kernel_values(distance, is_manhattan(metric), np.float32(metric.amplitude), False, outputs)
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
        add_kernel_values(distance, is_manhattan(metric), np.float32(metric.amplitude), True, matrix)
    if noise.shared:
        matrix += np.float32(noise.shared) * (groups[:, None] == groups)
    matrix.flat[:: len(matrix) + 1] += noise.own / weights + jitter * sum(metric.amplitude for metric in metrics)
    return matrix


def _layout(metric: LearnedMetric, points: Points) -> Floats:
    """Return rows x coordinates, in which rows that are near in the metric are near. A text column gets two."""
    if not len(points.codes):
        return points.coordinates.T
    sizes = points.level_lengths if is_manhattan(metric) else np.sqrt(points.level_lengths / 2)
    return np.concatenate([points.coordinates, *(sizes * category_signs(points.codes))]).T


def layout_spreads(metrics: list[LearnedMetric], rows: Rows) -> list[float]:
    return [float(np.sqrt(_layout(metric, embed(metric, rows)).var(axis=0).sum())) or 1.0 for metric in metrics]


def layout_of_points(metrics: list[LearnedMetric], spreads: list[float], points: list[Points]) -> Floats:
    """Return the metrics' layouts side by side, scaled so that each has an equal say."""
    layouts = [_layout(m, own) / np.float32(spread) for m, spread, own in zip(metrics, spreads, points, strict=True)]
    return np.ascontiguousarray(np.concatenate(layouts, axis=1))


def joint_layout(metrics: list[LearnedMetric], spreads: list[float], rows: Rows) -> Floats:
    return layout_of_points(metrics, spreads, [embed(metric, rows) for metric in metrics])
