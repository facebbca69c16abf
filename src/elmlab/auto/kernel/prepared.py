"""Predict with a kernel member, each row by the expert of its leaf. The experts' centres are embedded once."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.experts import Partition
from elmlab.auto.kernel.functions import Points, add_kernel_values, distances
from elmlab.auto.kernel.layout import layout_of_points
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.metric import LearnedMetric, embed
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
        kernels = [(laplace, self.laplace, True), (matern, self.matern, False)]
        for (rows, centres, manhattan), amplitude in zip(kernels, self.amplitudes, strict=True):
            visiting = Points._make(part.take(visitors, axis=1) for part in rows)
            apart = distances(visiting, centres, manhattan, lower=False)
            add_kernel_values(apart, manhattan, np.float32(amplitude), lower=False, values=values)
        return values @ self.coef.T.astype(np.float64)


def laplace_and_matern(member: KernelMember) -> list[LearnedMetric]:
    """Return the metrics of the two kernels. A kernel that the member lacks gets an amplitude of zero."""
    by_kernel = {metric.kernel: metric for metric in member.metrics}
    absent = replace(member.metrics[0], amplitude=0.0)
    return [by_kernel.get(kernel, absent) for kernel in ("manhattan", "matern")]


class PreparedMember:
    """A prepared member keeps its experts. That of a huge table builds them again for each batch of rows."""

    def __init__(self, member: KernelMember, training_rows: Rows) -> None:
        self._member = member
        self._training_rows = training_rows
        self._metrics = laplace_and_matern(member)
        self._has_cuts = any(partition.tree.thresholds.size for partition in member.partitions)

        self._experts: list[list[Any]] = []  # of each partition's leaves
        if training_rows.positions.size + training_rows.codes.size <= MOST_VALUES_KEPT:
            for partition in member.partitions:
                n_leaves = len(partition.starts) - 1
                self._experts.append([self._build_expert(partition, leaf) for leaf in range(n_leaves)])

    def _build_expert(self, partition: Partition, leaf: int) -> Any:
        in_leaf = np.arange(partition.starts[leaf], partition.starts[leaf + 1])
        rows = self._training_rows.take(partition.rows[in_leaf])
        centres = [embed(metric, rows) for metric in self._metrics]
        amplitudes = tuple(float(metric.amplitude) for metric in self._metrics)
        expert_class: Any = shortcuts.QuickExpert or PlainExpert
        return expert_class(*centres, partition.coef.take(in_leaf, axis=1), amplitudes)

    def scores(self, rows: Rows) -> Array:
        """Return the mean prediction of the member's partitions for each target that it solved (rows x targets)."""
        member = self._member
        points = {metric.kernel: embed(metric, rows) for metric in member.metrics}
        laplace = points[self._metrics[0].kernel]
        matern = points[self._metrics[1].kernel]
        layout = layout_of_points(member.metrics, member.spreads, list(points.values())) if self._has_cuts else None

        n_rows = len(rows.codes)
        total = np.zeros((n_rows, len(member.partitions[0].coef)))
        for index, partition in enumerate(member.partitions):
            visits = [(0, np.arange(n_rows))] if layout is None else leaves_and_visitors(partition.tree, layout)
            for leaf, visitors in visits:
                expert = self._experts[index][leaf] if self._experts else self._build_expert(partition, leaf)
                total[visitors] += expert.predict(laplace, matern, visitors)
        return total / len(member.partitions)
