"""Lay rows out as plain coordinates, in which rows that are near in the metrics are near. Partitions cut a layout.

A text column gets two coordinates, whose signs look random and never change. A stored model's partitions were cut along
these signs, so its predictions need the same ones. NumPy does not promise to keep its random streams, so the generator
(PCG64) and its states are written out here.
"""

from functools import cache

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.functions import Points
from elmlab.auto.kernel.metric import LearnedMetric, embed
from elmlab.common.compiled import compiled

SPREAD_ROWS = 1000  # They are enough to measure a layout's spread.

_PCG_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645  # PCG64's own
# The state and the increment that NumPy 2 derives from the seeds 0 and 1, which released models were fitted with.
_STREAMS = (
    (0x1AA1B5345996452D09585EB7A69561E3, 0x418DDADB3AF71A82588133BC447873A9),
    (0x9C5B484BFEDB756C2A6E7D6F320FBC7E, 0x922AF2DA2645F895A19857B95740937B),
)


@cache
def _multipliers(n_columns: int) -> np.ndarray:
    """Return an odd 64-bit number for each stream and text column."""
    multipliers = np.empty((len(_STREAMS), n_columns), np.uint64)
    for of_stream, (state, increment) in zip(multipliers, _STREAMS, strict=True):
        for column in range(n_columns):
            state = (state * _PCG_MULTIPLIER + increment) % 2**128
            folded = ((state >> 64) ^ state) % 2**64
            rotation = state >> 122
            rotated = ((folded >> rotation) | (folded << (64 - rotation))) % 2**64
            of_stream[column] = rotated | 1
    return multipliers


@compiled()
def _signs(codes: Integers, multipliers: np.ndarray) -> Floats:
    signs = np.empty((len(multipliers), *codes.shape), np.float32)
    for (stream, column, row), _ in np.ndenumerate(signs):
        hashed = np.uint64(codes[column, row] + 1) * multipliers[stream, column]
        hashed = (hashed ^ (hashed >> np.uint64(32))) * multipliers[stream, column]
        signs[stream, column, row] = 1 if hashed >> np.uint64(63) else -1
    return signs


def category_signs(codes: Integers) -> Floats:
    """Return two independent hashes of the codes (text columns x rows) to +1 or -1, one above the other."""
    return _signs(codes, _multipliers(len(codes)))


def _layout(metric: LearnedMetric, points: Points) -> Floats:
    """Return one metric's layout (rows x coordinates)."""
    if not len(points.codes):
        return points.coordinates.T
    sizes = points.level_lengths if metric.is_manhattan else np.sqrt(points.level_lengths / 2)
    return np.concatenate([points.coordinates, *(sizes * category_signs(points.codes))]).T


def layout_spreads(metrics: list[LearnedMetric], rows: Rows) -> list[float]:
    """Return the rows' root mean square distance from their centre in each metric's layout, or 1 if that is zero."""
    spreads = []
    for metric in metrics:
        variances = _layout(metric, embed(metric, rows)).var(axis=0)
        spreads.append(float(np.sqrt(variances.sum())) or 1.0)
    return spreads


def layout_of_points(metrics: list[LearnedMetric], spreads: list[float], points: list[Points]) -> Floats:
    """Return the metrics' layouts side by side, scaled so that each has an equal say."""
    layouts = [
        _layout(metric, embedded) / np.float32(spread)
        for metric, spread, embedded in zip(metrics, spreads, points, strict=True)
    ]
    return np.ascontiguousarray(np.concatenate(layouts, axis=1))


def joint_layout(metrics: list[LearnedMetric], spreads: list[float], rows: Rows) -> Floats:
    """Return `layout_of_points` for rows that are not embedded yet."""
    return layout_of_points(metrics, spreads, [embed(metric, rows) for metric in metrics])
