"""Compute AutoELM's searches and loops on the symbols of one row. `auto/fitted.py` has the arithmetic around them."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.boosting.trees import BoostedTrees
from elmlab.auto.features import BINS, Rows
from elmlab.auto.fitted import ClassModel, RegressionModel
from elmlab.auto.inputs import EncodedInputs
from elmlab.auto.kernel.experts import Partition
from elmlab.auto.kernel.functions import Points
from elmlab.auto.kernel.hashing import category_signs
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.metric import LearnedMetric, embed, is_manhattan, joint_layout
from elmlab.auto.kernel.partition import PartitionTree, project
from elmlab.auto.kernel.prepared import laplace_and_matern
from elmlab.auto.prepared import PreparedModel
from elmlab.auto.target_encoding import look_up_columns
from elmlab.common.look_up import look_up
from elmlab.core import Array
from elmlab.estimators.auto import AutoELMRegressor
from elmlab.estimators.auto_classifier import AutoELMClassifier
from elmlab.models.export.symbols import Graph

_MARGIN = 1e-11  # more than the rounding of a projection in double precision
_GAP = 1e300  # stands for NaN, so that gaps are equal


def _embed(member: KernelMember, rows: Rows) -> dict[str, Points]:
    """Return the rows as `embed` does for each kernel, but in double precision and as rows x coordinates."""
    passed, points = (rows.positions.astype(np.float64)[:, :, None] - np.arange(BINS)).clip(0, 1), {}  # of each bin
    for metric in member.metrics:
        lengths, mixing = metric.bin_lengths, metric.mixing
        warped = (passed * lengths).sum(axis=2) - lengths.sum(axis=1) / 2
        coordinates = warped @ mixing.reshape(len(lengths), -1).T if mixing.size else warped
        points[metric.kernel] = Points(coordinates, rows.codes, look_up_columns(metric.level_lengths, rows.codes))
    return points


def _thresholds(tree: PartitionTree, in_python: Floats, in_graph: Callable[[Integers], Array]) -> Array:
    """Return thresholds that leave every training row on its side, given those rows' layout in the two precisions.

    A threshold is a training row's own projection, so rounding alone would send that row's copies to either side.
    """
    thresholds, pending = tree.thresholds.astype(np.float64), [(0, np.arange(len(in_python), dtype=np.int32))]
    for cut, rows in pending:
        direction = tree.directions[cut]
        projections = project(in_python, rows, direction)
        is_above = projections > tree.thresholds[cut]
        if not is_above.any():  # All the rows tie, and the fit split them at random.
            thresholds[cut] = (in_graph(rows[:1]) @ direction)[0] + _MARGIN
        else:
            n_below = len(rows) - is_above.sum()
            below, above = in_graph(rows[projections.argsort()[[n_below - 1, n_below]]]) @ direction
            thresholds[cut] = min(max(thresholds[cut], below + _MARGIN), above - _MARGIN)
        sides = zip(tree.children[cut], (rows[~is_above], rows[is_above]), strict=True)
        pending += [(child, own) for child, own in sides if child > cut and len(own)]
    return thresholds


def _find_leaf(tree: PartitionTree, thresholds: Array, layout: Any) -> Any:
    """Follow the cuts from the root. The leaves are numbered after the cuts, and each leads to itself."""
    n_cuts, depths = len(thresholds), np.ones(2 * len(thresholds) + 1, int)
    children = np.where(tree.children < 0, n_cuts + ~tree.children, tree.children).astype(np.int64)
    for cut in range(n_cuts):
        depths[children[cut]] = depths[cut] + 1
    of_cuts = np.where(layout @ tree.directions.T > thresholds, children[:, 1], children[:, 0])
    following = np.hstack([of_cuts, np.arange(n_cuts, len(depths))[None]])
    node = following[:, :1]
    for _ in range(depths.max() - 2):
        node = np.take_along_axis(following, node, axis=1)
    return node[:, 0] - n_cuts


def _by_leaf(partition: Partition) -> tuple[np.ndarray, np.ndarray]:
    """Return each leaf's training rows (leaves x centres) and weights (leaves x centres x targets), filled up alike."""
    starts = partition.starts
    places = starts[:-1, None] + np.arange(np.diff(starts).max())
    is_own = places < starts[1:, None]
    return partition.rows[places * is_own], partition.coef.T[places * is_own] * is_own[..., None]


class SymbolicModel(PreparedModel):
    def __init__(self, model: RegressionModel | ClassModel, graph: Graph) -> None:
        super().__init__(model.features, Rows(model.positions, model.codes), model.kernel_members, model.seen)
        self._graph, self._training_codes = graph, graph.constant(model.codes.T)

    def locate(self, values: Any, codes: Any) -> Rows:
        """Return each value's position, as the sum of the shares of its feature's bins that lie below it."""
        starts, widths = np.zeros((2, values.shape[1], BINS))
        for feature, knots in enumerate(self.features.knots):
            starts[feature, : len(knots) - 1], widths[feature] = knots[:-1], np.inf
            widths[feature, : len(knots) - 1] = np.diff(knots)
        return Rows(((values[:, :, None] - starts) / widths).clip(0, 1).sum(axis=2).astype(np.float32), codes)

    @staticmethod
    def sum_trees(member: BoostedTrees, values: Any) -> Any:
        if not len(coef := member.leaf_values):
            return np.zeros(1)
        is_above = values.astype(np.float32)[:, member.features.T] > member.thresholds.T
        leaves = 2 ** np.arange(is_above.shape[1], dtype=np.float32) @ is_above
        places = leaves.astype(np.int64) + coef.shape[1] * np.arange(len(coef))
        return look_up(places, coef.ravel()).astype(np.float64).sum(axis=1)

    def find_seen(self, inputs: EncodedInputs) -> tuple[Any, Any]:
        assert self.seen is not None
        own, known = inputs.side_by_side()[:, self.seen.columns], np.nan_to_num(self.seen.inputs.T, nan=_GAP)
        closeness = -np.ones(len(known)) @ abs(np.where(np.isnan(own), _GAP, own)[:, :, None] - known)
        return closeness.max(axis=1) == 0, closeness.argmax(axis=1)

    def kernel_scores(self, rows: Rows) -> list[Any]:
        return [self._member_scores(member, rows) for member in self.kernel_members]

    def _layout(self, member: KernelMember, points: dict[str, Points]) -> Any:
        """Return the row's `joint_layout`."""
        codes, parts = self.training_rows.codes, []
        every_code = np.tile(np.arange(codes.max(initial=0) + 2, dtype=np.int32), (codes.shape[1], 1))
        for metric, spread in zip(member.metrics, member.spreads, strict=True):
            coordinates, own_codes, lengths = points[metric.kernel]
            sizes = lengths if is_manhattan(metric) else np.sqrt(lengths / 2)
            of_text = [sizes * look_up_columns(signs, own_codes) for signs in category_signs(every_code)]
            parts.append(np.divide(np.hstack([coordinates, *of_text]), spread))
        return np.hstack(parts)

    def _leaves(self, member: KernelMember, points: dict[str, Points]) -> list[Any]:
        """Return the row's leaf in each partition."""
        trees, training = [partition.tree for partition in member.partitions], self.training_rows
        if not any(tree.thresholds.size for tree in trees):
            return [np.zeros(1, int)] * len(trees)

        def in_graph(rows: Integers) -> Array:
            return self._layout(member, _embed(member, training.take(rows)))

        layout, in_python = self._layout(member, points), joint_layout(member.metrics, member.spreads, training)
        return [_find_leaf(tree, _thresholds(tree, in_python, in_graph), layout) for tree in trees]

    def _member_scores(self, member: KernelMember, rows: Rows) -> Any:
        """Return the mean over the partitions. The file holds each centre once, and loading sorts them into leaves."""
        metrics, by_kernel = laplace_and_matern(member), _embed(member, rows)
        points = [by_kernel[metric.kernel] for metric in metrics]
        centres = [self._graph.constant(embed(metric, self.training_rows).coordinates) for metric in metrics]
        in_leaves = zip(member.partitions, self._leaves(member, by_kernel), strict=True)
        scores = [self._expert_scores(metrics, points, centres, partition, leaf) for partition, leaf in in_leaves]
        return reduce(np.add, scores) / len(scores)

    def _expert_scores(
        self, metrics: list[LearnedMetric], points: list[Points], centres: list[Any], partition: Partition, leaf: Any
    ) -> Any:
        """Return the prediction of the leaf's expert, by the formula and in the precision of `QuickExpert`."""
        in_leaf = partial(look_up, leaf)
        own_rows, coef = map(self._graph.constant, _by_leaf(partition))
        laplace, matern = (np.take(own, own_rows, axis=1).transpose(1, 0, 2) for own in centres)
        x, z, matern = points[0].coordinates.astype(np.float32), points[1].coordinates, matern.astype(np.float64)
        r = np.ones((1, x.shape[1]), np.float32) @ abs(x[:, :, None] - in_leaf(laplace))
        s = (-2 * z[:, None] @ in_leaf(matern)) + in_leaf(np.square(matern).sum(axis=1)[:, None])
        s += np.square(z).sum(axis=1)
        if self._training_codes.shape[0]:
            of_text = self._text_distances(metrics, points, own_rows, in_leaf)
            r, s = r + of_text[:, :1].astype(np.float32), s + of_text[:, 1:]
        root, (a, b) = np.sqrt(abs(s)), (metric.amplitude for metric in metrics)
        values = a * np.exp(-r).astype(np.float64) + b * (1 + root) * np.exp(-root)
        return (values @ in_leaf(coef.astype(np.float64)))[:, 0]

    def _text_distances(self, metrics: list[LearnedMetric], points: list[Points], own_rows: Any, in_leaf: Any) -> Any:
        """Return rows x metrics x centres: the lengths of both rows' levels, less those of the levels they share."""
        totals = [embed(metric, self.training_rows).level_lengths.sum(axis=0, dtype=np.float64) for metric in metrics]
        of_centres = np.take(self._graph.constant(totals), own_rows, axis=1).transpose(1, 0, 2)
        codes = np.take(self._training_codes, own_rows, axis=1).transpose(1, 0, 2)
        lengths = np.stack([own.level_lengths for own in points], axis=1)
        shared = lengths @ (points[0].codes[:, :, None] == in_leaf(codes))
        return lengths.sum(axis=2)[:, :, None] + in_leaf(of_centres) - 2 * shared


def auto_outputs(estimator: AutoELMRegressor | AutoELMClassifier, graph: Graph, inputs: EncodedInputs) -> Any:
    """Return a regressor's predictions, or a classifier's probabilities."""
    if isinstance(estimator, AutoELMClassifier):
        learned = estimator.model_.evaluate(inputs, SymbolicModel(estimator.model_, graph))
        return np.exp(estimator._of_all_classes(learned))

    models = [model.for_export() for model in estimator.models_]
    outputs = [model.evaluate(inputs, SymbolicModel(model, graph)).values for model in models]
    return outputs[0] if estimator.single_output_ else np.column_stack(outputs)
