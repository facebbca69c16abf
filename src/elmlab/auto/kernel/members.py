"""Fit the kernel members of the stack, each of which is a set of Gaussian-process experts.

A member learns its metrics on one scale of the target, and then solves its experts on every scale.

A member's leave-one-out predictions are unbiased only as far as its metrics do not remember single rows. On a small
table they do. There each member learns them without one fold of the rows, and only that fold's predictions count.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from elmlab.auto import Floats, Integers
from elmlab.auto.features import Rows
from elmlab.auto.kernel.experts import Expert, Partition, fit_expert, join_experts
from elmlab.auto.kernel.learning import RATE, RATE_A_FOLD, learn_metrics
from elmlab.auto.kernel.likelihood import Block
from elmlab.auto.kernel.metric import LearnedMetric, Noise, joint_layout, layout_spreads
from elmlab.auto.kernel.partition import PartitionTree, grow_partition
from elmlab.auto.recipe import Recipe
from elmlab.auto.target_scales import TargetScale, from_scales, learn_scale, unbiased
from elmlab.auto.training_rows import TrainingRows, draw_folds
from elmlab.common.records import stored
from elmlab.core import Array
from elmlab.core.threads import Workers

_ENOUGH_GROUPS, _ENOUGH_GROUPS_A_FEATURE = 1000, 30  # With fewer rows or groups, the members are cross-fitted.
_LEAVES_SOLVED_WHOLE = 2.5  # One exact solution then costs no more than the partitions.
_SPREAD_ROWS = 1000


@stored
@dataclass(frozen=True, eq=False)
class KernelMember:
    """Gaussian-process experts that share their metrics. The member predicts the mean over its partitions."""

    metrics: list[LearnedMetric]
    spreads: list[float]  # of the metrics' layouts
    partitions: list[Partition]
    scales: list[TargetScale]
    shares: Array  # of the scales in its prediction


class Candidate(NamedTuple):
    """A candidate holds members whose mean prediction on each scale competes for a weight in the stack."""

    members: list[KernelMember]
    out_of_fold: Array  # rows x scales
    noise: float  # the variance that was learned with the first member's metrics


class _MemberFit(NamedTuple):
    member: KernelMember
    left_out: Array  # rows x targets: the predictions without each row's group
    noise: float


class _Plan(NamedTuple):
    scale: int  # on which it learns
    held_out: np.ndarray | None  # the rows that it does not learn from
    rng: np.random.Generator


class _Learned(NamedTuple):
    metrics: list[LearnedMetric]
    noise: Noise
    spreads: list[float]
    trees: list[tuple[PartitionTree, list[Integers]]]


def needs_cross_fitting(sample: TrainingRows, rows: Rows) -> bool:
    return sample.n_groups < max(_ENOUGH_GROUPS, _ENOUGH_GROUPS_A_FEATURE * rows.positions.shape[1])


def _plan_candidates(
    sample: TrainingRows, cross_fitted: bool, recipe: Recipe, rng: np.random.Generator
) -> list[list[_Plan]]:
    scales = range(len(recipe.scales))
    if not cross_fitted:
        return [[_Plan(scale, None, own)] for scale in scales for own in rng.spawn(recipe.members_a_scale)]
    folds = draw_folds(sample.groups, recipe.folds, rng)
    return [[_Plan(scale, folds == fold, rng.spawn(1)[0]) for fold in np.unique(folds)] for scale in scales]


def _learn(plan: _Plan, table: Block, first_lengths: Array, recipe: Recipe) -> _Learned:
    if plan.held_out is None:
        metrics, noise = learn_metrics(table, first_lengths, recipe.steps, RATE, recipe, plan.rng)
    else:
        seen = table.take(np.flatnonzero(~plan.held_out))
        metrics, noise = learn_metrics(seen, first_lengths, recipe.steps_a_fold, RATE_A_FOLD, recipe, plan.rng)
    n_rows = len(table.y)
    spreads = layout_spreads(metrics, table.rows.take(plan.rng.permutation(n_rows)[:_SPREAD_ROWS]))
    layout = joint_layout(metrics, spreads, table.rows)
    is_whole = n_rows <= _LEAVES_SOLVED_WHOLE * recipe.leaf_rows
    leaf_rows, n_partitions = (n_rows, 1) if is_whole else (recipe.leaf_rows, recipe.partitions)
    return _Learned(metrics, noise, spreads, [grow_partition(layout, leaf_rows, plan.rng) for _ in range(n_partitions)])


def _fit_members(
    plans: list[_Plan], tables: list[Block], targets: Floats, first_lengths: Array, recipe: Recipe, workers: Workers
) -> Iterator[_MemberFit]:
    """Yield each plan's member and its left-out predictions (rows x targets).

    A member learns its metrics from its own scale's table, and then solves all the targets.
    """
    rows, _, weights, groups = tables[0]

    def solve(task: tuple[_Learned, Integers]) -> Expert:
        (metrics, noise, *_), leaf = task
        return fit_expert(metrics, noise, rows.take(leaf), targets[:, leaf], weights[leaf], groups[leaf])

    learned = workers.map(
        lambda plan: _learn(plan, tables[plan.scale], first_lengths, recipe), plans, "Learning metrics"
    )
    tasks = [(member, leaf) for member in learned for _, leaves in member.trees for leaf in leaves]
    experts = iter(workers.map(solve, tasks, "Solving experts"))
    for metrics, noise, spreads, trees in learned:
        joined = [join_experts(tree, leaves, [next(experts) for _ in leaves]) for tree, leaves in trees]
        left_out = targets - np.mean([residuals for _, residuals in joined], axis=0, dtype=np.float64)
        partitions = [partition for partition, _ in joined]
        member = KernelMember(metrics=metrics, spreads=spreads, partitions=partitions, scales=[], shares=np.zeros(0))
        yield _MemberFit(member, left_out.T, noise.own + noise.shared)


def fit_kernel_candidates(
    sample: TrainingRows,
    rows: Rows,
    first_lengths: Array,
    cross_fitted: bool,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> list[Candidate]:
    scales, on_scales = zip(*(learn_scale(kind, sample.y, sample.weights) for kind in recipe.scales), strict=True)
    targets, planned = np.array(on_scales, np.float32), _plan_candidates(sample, cross_fitted, recipe, rng)
    tables = [Block(rows, target, sample.weights, sample.groups) for target in targets]

    def on_its_scales(member: KernelMember, left_out: Array, noise: float) -> _MemberFit:
        own = [unbiased(s, values, sample.y, sample.weights) for s, values in zip(scales, left_out.T, strict=True)]
        return _MemberFit(replace(member, scales=own), from_scales(own, left_out), noise)

    fits = _fit_members([plan for plans in planned for plan in plans], tables, targets, first_lengths, recipe, workers)
    return [_candidate(plans, [on_its_scales(*next(fits)) for _ in plans]) for plans in planned]


def fit_class_members(
    sample: TrainingRows,
    centred: Array,
    rows: Rows,
    first_lengths: Array,
    cross_fitted: bool,
    recipe: Recipe,
    rng: np.random.Generator,
    workers: Workers,
) -> tuple[list[KernelMember], Array]:
    """Return the members and the out-of-fold scores of their mean. The centred one-hot targets share each metric."""
    targets, planned = centred.astype(np.float32), _plan_candidates(sample, cross_fitted, recipe, rng)
    tables = [Block(rows, targets, sample.weights, sample.groups)] * len(recipe.scales)
    fits = _fit_members(
        [plan for plans in planned for plan in plans], tables, targets.T, first_lengths, recipe, workers
    )
    fitted = [_candidate(plans, [next(fits) for _ in plans]) for plans in planned]
    return [member for candidate in fitted for member in candidate.members], np.mean(
        [candidate.out_of_fold for candidate in fitted], axis=0
    )


def _candidate(plans: list[_Plan], fits: list[_MemberFit]) -> Candidate:
    out_of_fold = fits[0].left_out
    for plan, fit in zip(plans[1:], fits[1:], strict=True):
        out_of_fold[plan.held_out] = fit.left_out[plan.held_out]
    return Candidate([fit.member for fit in fits], out_of_fold, fits[0].noise)
