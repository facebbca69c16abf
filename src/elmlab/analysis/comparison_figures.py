"""Draw the figures that compare methods: every run's score, the critical differences, and error against CPU time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.extension import PublishedError
from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import (
    GREY,
    INK,
    PAGE_HEIGHT,
    WIDTH,
    Colours,
    Plot,
    continued,
    in_pages,
    label_legend,
    legend_above,
    log_axis,
    panels,
    wrapped,
)
from elmlab.evaluation.ranking import Ranking
from elmlab.evaluation.splits import SPLIT_KINDS
from elmlab.evaluation.statistics import LEVEL

_GOLDEN_RATIO = 0.618  # Its multiples spread dots evenly, with no randomness.
_DOT_BAND = 0.55  # of the distance between two methods, so that their dots stay apart
_MOST_ENTRIES = 32  # in a panel. More lines would not fit a page.
_LONGEST_NAME = 34  # characters in a line, so that the names leave room for the panels
_LEGEND_LINE = 0.2  # inches
_FEW_DOTS = 20  # More would hide each other at full size.
_LOGARITHMIC_FROM = 8  # the highest score over the lowest. The caption states it.
_RULER_HEIGHT = 0.3  # inches above the axis, which clears its numbers
_LEAST_SECONDS = 1e-5  # A time of 0 cannot be shown on a logarithmic axis.
_PUBLISHED_STYLE: dict[str, Any] = {
    "marker": "D",
    "color": INK,
    "markerfacecolor": "white",
    "markersize": 4.5,
    "linestyle": "",
}
_MEAN_STYLE: dict[str, Any] = {
    "marker": "|",
    "color": INK,
    "markersize": 9,
    "markeredgewidth": 1.4,
    "zorder": 3,
    "linestyle": "",
}


def _jitter(n_dots: int) -> np.ndarray:
    """Return the vertical offsets that keep the dots of one method from hiding each other."""
    if n_dots == 1:
        return np.zeros(1)
    return (np.arange(n_dots) * _GOLDEN_RATIO % 1 - 0.5) * _DOT_BAND


class _RunDots:
    """Draws a dot for each run of one kind of split, with each entry's mean and any published error."""

    def __init__(self, results: StudyResults, split: str, colours: Colours, published_error: PublishedError) -> None:
        self._results = results
        self._split = split
        self._colours = colours
        self._published_error = published_error
        self._factor = results.score_format().factor
        self.run = SPLIT_KINDS[split].run_name(results.sizes)

    def _draw_entry(self, axis: Any, entry: str, scores: pd.Series, position: int) -> None:
        style = self._colours.dot(self._results.method_of[entry])
        size = 3.6 if len(scores) <= _FEW_DOTS else 2.4
        axis.plot(scores, position + _jitter(len(scores)), **style, markersize=size)
        axis.plot(scores.mean(skipna=False), position, **_MEAN_STYLE)

    def _draw_panel(self, axis: Any, dataset: str, entries: list[str]) -> dict[str, Any]:
        """Draw one data set, and return what it adds to the legend."""
        runs = self._results.runs_on(dataset, self._split)
        completed = runs[(runs["status"] == "ok") & runs["entry"].isin(entries)]
        handles = {}
        for entry, scores in completed.groupby("entry", sort=False)[self._results.score]:
            position = entries.index(entry)
            self._draw_entry(axis, entry, self._factor * scores, position)
            published = self._published_error(dataset, self._split, entry)
            if published is not None:
                [handles["published"]] = axis.plot(self._factor * published, position, **_PUBLISHED_STYLE)

        low, high = axis.dataLim.intervalx
        if 0 < low < high / _LOGARITHMIC_FROM:
            log_axis(axis, "x")
        axis.tick_params(axis="y", length=0)
        return handles

    def figures(self, entries: list[str]) -> Iterator[Figure]:
        results = self._results
        names = [wrapped(results.name(entry), _LONGEST_NAME) for entry in entries]
        n_lines = max(name.count("\n") for name in names) + 1
        height = 0.55 + (0.07 + 0.12 * n_lines) * len(entries)
        for datasets in in_pages([dataset for dataset, _ in results.groups(self._split)], height):
            figure, axes = panels([results.title(dataset) for dataset in datasets], height=height, sharey=True)
            handles = {
                f"one {self.run}": Line2D([], [], marker=".", color=GREY, linestyle=""),
                "mean": Line2D([], [], **_MEAN_STYLE),
            }
            for axis, dataset in zip(axes, datasets, strict=True):
                handles |= self._draw_panel(axis, dataset, entries)
            axes[0].set_yticks(range(len(entries)), names)
            axes[0].set_ylim(len(entries) - 0.4, -0.6)
            figure.supxlabel(results.test_label)
            legend_above(figure, handles)
            yield figure


def errors_figures(
    results: StudyResults, split: str, colours: Colours, published_error: PublishedError
) -> Iterator[Plot]:
    """Yield a panel for each data set, with a dot for each run, each entry's mean, and any published error."""
    dots = _RunDots(results, split, colours, published_error)
    entries = results.entries(split)
    figures: list[Figure] = []
    for some in np.array_split(entries, math.ceil(len(entries) / _MOST_ENTRIES)):
        figures += dots.figures(some.tolist())

    caption = "An axis that spans more than a factor of eight is logarithmic."
    title = f"The test {results.metric.title} of every {dots.run}, {SPLIT_KINDS[split].title}"
    return continued(f"errors_{split}", title, caption, figures)


def _draw_ruler(axis: Any, difference: float, n_methods: int) -> None:
    """Draw the critical difference above the axis of ranks, in its units, and move that axis's label aside."""
    above = axis.get_xaxis_transform() + ScaledTranslation(0, _RULER_HEIGHT, axis.figure.dpi_scale_trans)
    ends = [1, min(1 + difference, n_methods)]
    axis.plot(ends, [1, 1], "|-", color=INK, transform=above, clip_on=False)
    label = f"CD = {difference:.2f}"
    axis.annotate(label, (sum(ends) / 2, 1), xytext=(0, 3), xycoords=above, textcoords="offset points", ha="center")

    axis.set_xlabel("")
    axis.annotate(
        "Mean rank", (0, 1), xytext=(-10, 7), xycoords="axes fraction", textcoords="offset points", ha="right"
    )


def _draw_rank(axis: Any, label: str, rank: float, edge: float, depth: float, style: dict[str, Any]) -> None:
    """Draw a line from a rank down to `depth` and out to `edge`, where the label stands."""
    is_left = edge < rank
    axis.plot([rank, rank, edge], [0, depth, depth], clip_on=False, **style)
    axis.annotate(
        f"{label} ({rank:.2f})",
        (edge, depth),
        xytext=(-3 if is_left else 3, 0),
        textcoords="offset points",
        ha="right" if is_left else "left",
        va="center",
        annotation_clip=False,
    )


def critical_difference(comparison: Comparison, ranking: Ranking, colours: Colours) -> Plot:
    """Return Demšar's diagram: the mean ranks on an axis, and bars that join the methods that no test tells apart."""
    results = comparison.results
    ranks = ranking.ranks
    groups = ranking.groups()
    n_methods = len(ranks)
    n_left = math.ceil(n_methods / 2)  # The better half has its labels on the left.
    first_label = 0.9 + 0.55 * len(groups)  # its depth, which is below the bars

    figure = Figure(figsize=(WIDTH, min(0.65 + 0.2 * (first_label + n_left), PAGE_HEIGHT)), layout="constrained")
    axis = figure.subplots()
    for position, (entry, rank) in enumerate(ranks.items()):
        if position < n_left:
            edge = 0.85
            depth = first_label + position
        else:
            edge = n_methods + 0.15
            depth = first_label + (n_methods - 1 - position)
        style = colours.stroke(results.method_of[entry])
        _draw_rank(axis, results.name(entry), rank, edge=edge, depth=depth, style=style)
    for index, group in enumerate(groups):
        depths = [0.6 + 0.55 * index] * len(group)
        axis.plot(ranks[group], depths, "o-", color=INK, linewidth=2, markersize=4, clip_on=False, zorder=3)

    axis.set(xlim=(1, n_methods), ylim=(first_label + n_left - 0.5, 0))
    axis.set(xticks=range(1, n_methods + 1), yticks=[], xlabel="Mean rank")
    axis.xaxis.set(ticks_position="top", label_position="top")
    axis.spines[["left", "bottom"]].set_visible(False)
    axis.spines["top"].set_visible(True)

    test = "the Wilcoxon-Holm tests" if ranking.pair_p else "Nemenyi's test"
    caption = f"A bar joins, at its dots, methods that {test} cannot tell apart at p < {LEVEL}."
    if ranking.nemenyi_cd and not ranking.pair_p:
        _draw_ruler(axis, ranking.nemenyi_cd, n_methods)
        caption += " Ranks differ if they are further apart than CD."
    if not groups:
        caption += " Here every pair differs."
    title = f"Critical-difference diagram of the test {comparison.metric.title}, {comparison.split.title}"
    return Plot(f"critical_difference_{comparison.split.name}", title, caption, figure)


def error_against_time(comparison: Comparison, colours: Colours) -> Plot:
    """Return a dot for each entry. Errors on several data sets are relative to the best, since their units differ."""
    results = comparison.results
    metric = comparison.metric
    n_datasets = len(comparison.means)
    if n_datasets == 1:
        errors = comparison.score_format.factor * comparison.means.iloc[0]
        x_label = "CPU seconds for one fit"
        y_label = results.test_label
    else:
        errors = comparison.relative_errors
        x_label = f"CPU seconds for one fit on each of {n_datasets} data sets"
        y_label = f"Test {metric.title} / best (geometric mean)"
    seconds = comparison.fit_seconds.clip(lower=_LEAST_SECONDS)

    legend_inches = _LEGEND_LINE * len(errors)
    figure = Figure(figsize=(WIDTH, np.clip(legend_inches, 2.7, PAGE_HEIGHT)), layout="constrained")
    axis = figure.subplots()
    handles = {}
    for entry, error in errors.sort_values(ascending=False).items():
        method = results.method_of[entry]
        style: dict[str, Any] = colours.dot(method) | {"marker": colours.marker(method)}
        [handles[results.name(entry)]] = axis.plot(seconds[entry], error, markersize=8, **style)
        if entry != method:  # Architectures of one method share its colour.
            width = f" ({results.architecture_of[entry]})"
            axis.annotate(width, (seconds[entry], error), xytext=(3, 3), textcoords="offset points", fontsize=6)

    log_axis(axis, "x")
    axis.margins(0.08)
    axis.set_xlabel(x_label)
    axis.set_ylabel(y_label)
    label_legend(figure, handles, loc="outside right center", ncols=math.ceil(legend_inches / PAGE_HEIGHT))
    title = f"{'Error' if metric.is_an_error else 'Score'} against CPU time, {comparison.split.title}"
    caption = f"{'Higher' if metric.higher_is_better else 'Lower'} and further left is better."
    return Plot(f"error_vs_time_{comparison.split.name}", title, caption, figure)


def comparison_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    """Yield the critical differences if a test across data sets applies, and error against time if scores combine."""
    ranking = comparison.ranking
    if ranking and (ranking.pair_p or ranking.nemenyi_cd):
        yield critical_difference(comparison, ranking, colours)

    n_datasets, n_entries = comparison.means.shape
    has_one_score_each = n_datasets == 1 or (n_datasets > 1 and comparison.metric.is_an_error)
    if n_entries > 1 and has_one_score_each:
        yield error_against_time(comparison, colours)
