"""Predict with a kernel member, each row by the expert of its leaf. The experts' centres are embedded once."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.experts import Partition
from elmlab.auto.kernel.functions import Points, add_kernel_values, distances
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.metric import LearnedMetric, embed, layout_of_points
from elmlab.auto.kernel.partition import leaves_and_visitors
from elmlab.core import Array, shortcuts

# Of the training rows' features and codes. A model keeps about 100 bytes for each, so this comes to 500 MB.
MOST_VALUES_KEPT = 5_000_000


class PlainExpert(NamedTuple):
    """A plain expert defines what `QuickExpert` computes, and stands in where that is missing."""

    laplace: Points
    matern: Points
    coef: Floats  # targets x centres
    amplitudes: tuple[float, float]

    def predict(self, laplace: Points, matern: Points, visitors: Integers) -> Array:
        """Return the predictions (visitors x targets) for some of the rows."""
        values = np.zeros((len(visitors), self.coef.shape[1]), np.float32)
        kernels = zip((laplace, matern), (self.laplace, self.matern), self.amplitudes, (True, False), strict=True)
        for rows, centres, amplitude, manhattan in kernels:
            apart = distances(Points._make(part.take(visitors, axis=1) for part in rows), centres, manhattan, False)
            add_kernel_values(apart, manhattan, np.float32(amplitude), False, values)
        return values @ self.coef.T.astype(np.float64)


def laplace_and_matern(member: KernelMember) -> list[LearnedMetric]:
    """Return the metrics of the two kernels. A kernel that the member lacks gets an amplitude of zero."""
    by_kernel = {metric.kernel: metric for metric in member.metrics}
    absent = replace(member.metrics[0], amplitude=0.0)
    return [by_kernel.get(kernel, absent) for kernel in ("manhattan", "matern")]


class PreparedMember:
    """A prepared member keeps its experts. That of a huge table builds them again for each batch of rows."""

    def __init__(self, member: KernelMember, training_rows: Rows) -> None:
        self._member, self._training_rows, self._metrics = member, training_rows, laplace_and_matern(member)
        is_kept = training_rows.positions.size + training_rows.codes.size <= MOST_VALUES_KEPT
        self._kept = [
            [self._expert(partition, leaf) for leaf in range(len(partition.starts) - 1) if is_kept]
            for partition in member.partitions
        ]

    def _expert(self, partition: Partition, leaf: int) -> Any:
        own = np.arange(partition.starts[leaf], partition.starts[leaf + 1])
        centres = [embed(metric, self._training_rows.take(partition.rows[own])) for metric in self._metrics]
        amplitudes = tuple(float(metric.amplitude) for metric in self._metrics)
        kind: Any = shortcuts.QuickExpert or PlainExpert
        return kind(*centres, partition.coef.take(own, axis=1), amplitudes)

    def scores(self, rows: Rows) -> Array:
        """Return the mean prediction of the member's partitions for each target that it solved (rows x targets)."""
        metrics, partitions = self._member.metrics, self._member.partitions
        points = {metric.kernel: embed(metric, rows) for metric in metrics}
        laplace, matern = (points[metric.kernel] for metric in self._metrics)
        has_cuts = any(partition.tree.thresholds.size for partition in partitions)
        layout = layout_of_points(metrics, self._member.spreads, list(points.values())) if has_cuts else None
        total = np.zeros((len(rows.codes), len(partitions[0].coef)))
        for partition, kept in zip(partitions, self._kept, strict=True):
            visits = [(0, np.arange(len(total)))] if layout is None else leaves_and_visitors(partition.tree, layout)
            for leaf, visitors in visits:
                expert = kept[leaf] if kept else self._expert(partition, leaf)
                total[visitors] += expert.predict(laplace, matern, visitors)
        return total / len(partitions)
