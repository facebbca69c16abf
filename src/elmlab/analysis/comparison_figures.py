"""Draw the figures that compare methods: the critical-difference diagram, and error against CPU time."""

import math
from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.style import INK, WIDTH, Colours, Plot, label_legend, log_axis
from elmlab.evaluation.statistics import LEVEL, Ranking

_RULER_HEIGHT = 0.3  # inches above the axis, which clears its numbers


def _draw_ruler(axis: Any, difference: float, n_methods: int) -> None:
    """Draw the critical difference above the axis of ranks, in its units, and move that axis's label aside."""
    above = axis.get_xaxis_transform() + ScaledTranslation(0, _RULER_HEIGHT, axis.figure.dpi_scale_trans)
    ends = [1, min(1 + difference, n_methods)]
    axis.plot(ends, [1, 1], "|-", color=INK, transform=above, clip_on=False)
    axis.annotate(f"CD = {difference:.2f}", (sum(ends) / 2, 1), (0, 3), above, "offset points", ha="center")
    axis.set_xlabel("")
    axis.annotate("Mean rank", (0, 1), (-10, 7), "axes fraction", "offset points", ha="right")


def critical_difference(comparison: Comparison, ranking: Ranking, colours: Colours) -> Plot:
    ranks, groups = ranking.ranks, ranking.groups()
    k, half = len(ranks), math.ceil(len(ranks) / 2)
    first_label = 0.9 + 0.55 * len(groups)
    figure = Figure(figsize=(WIDTH, 0.65 + 0.2 * (first_label + half)), layout="constrained")
    axis = figure.subplots()
    for position, (entry, rank) in enumerate(ranks.items()):
        is_left = position < half
        depth, edge = first_label + (position if is_left else k - 1 - position), 0.85 if is_left else k + 0.15
        colour = colours[comparison.results.method_of[entry]]
        axis.plot([rank, rank, edge], [0, depth, depth], color=colour, clip_on=False)
        place: dict[str, Any] = {
            "xytext": (-3 if is_left else 3, 0),
            "ha": "right" if is_left else "left",
            "va": "center",
        }
        axis.annotate(
            f"{comparison.results.name(entry)} ({rank:.2f})",
            (edge, depth),
            textcoords="offset points",
            annotation_clip=False,
            **place,
        )
    for level, group in enumerate(groups):
        axis.plot(
            ranks[group], [0.6 + 0.55 * level] * len(group), "o-", color=INK, linewidth=2, markersize=4, clip_on=False
        )
    axis.set(xlim=(1, k), ylim=(first_label + half - 0.5, 0), xticks=range(1, k + 1), yticks=[], xlabel="Mean rank")
    axis.xaxis.set(ticks_position="top", label_position="top")
    axis.spines[["left", "bottom"]].set_visible(False)
    axis.spines["top"].set_visible(True)
    test = "the Wilcoxon-Holm tests" if ranking.pair_p else "Nemenyi's test"
    caption = f"A bar joins, at its dots, methods that {test} cannot tell apart at p < {LEVEL}."
    if ranking.nemenyi_cd and not ranking.pair_p:
        _draw_ruler(axis, ranking.nemenyi_cd, k)
        caption += " Ranks differ if they are further apart than CD. The data sets are too few for Wilcoxon's test."
    caption += "" if groups else " Here every pair differs."
    title = f"Critical-difference diagram, {comparison.split.title}"
    return Plot(f"critical_difference_{comparison.split.name}", title, caption, figure)


def error_against_time(comparison: Comparison, colours: Colours) -> Plot:
    metric, is_single = comparison.metric, len(comparison.means) == 1
    errors = comparison.means.iloc[0] if is_single else comparison.relative_errors
    seconds = comparison.fit_seconds.clip(lower=1e-5)
    figure = Figure(figsize=(WIDTH, max(2.7, 0.2 * len(errors))), layout="constrained")
    axis, handles = figure.subplots(), {}
    for entry, error in errors.sort_values(ascending=False).items():
        method = comparison.results.method_of[entry]
        style: dict[str, Any] = colours.dot(method) | {"marker": colours.marker(method)}
        [handles[comparison.results.name(entry)]] = axis.plot(seconds[entry], error, markersize=8, **style)
        if entry != method:  # Architectures of one method share its colour.
            width = f" ({comparison.results.architecture_of[entry]})"
            axis.annotate(width, (seconds[entry], error), (3, 3), textcoords="offset points", fontsize=6)
    log_axis(axis, "x")
    axis.margins(0.08)
    axis.set_xlabel("CPU seconds for one fit" + ("" if is_single else f" on each of {len(comparison.means)} data sets"))
    axis.set_ylabel(comparison.results.test_label if is_single else f"Test {metric.title} / best (geometric mean)")
    label_legend(figure, handles, loc="outside right center")
    title = f"{'Error' if metric.is_an_error else 'Score'} against CPU time, {comparison.split.title}"
    caption = f"{'Higher' if metric.higher_is_better else 'Lower'} and further left is better."
    return Plot(f"error_vs_time_{comparison.split.name}", title, caption, figure)


def comparison_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    if comparison.ranking and (comparison.ranking.pair_p or comparison.ranking.nemenyi_cd):
        yield critical_difference(comparison, comparison.ranking, colours)
    n_datasets, n_entries = comparison.means.shape
    if n_entries > 1 and (n_datasets == 1 or (n_datasets > 1 and comparison.metric.is_an_error)):
        yield error_against_time(comparison, colours)
