"""Draw the figure that shows every run's score."""

from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from elmlab.analysis.extension import PublishedError
from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import GREY, INK, Colours, Plot, legend_above, log_axis, panels
from elmlab.evaluation.splits import SPLIT_KINDS

_GOLDEN_RATIO = 0.618  # Its multiples spread dots evenly, with no randomness.
_DOT_BAND = 0.55  # of the distance between two methods
_LOGARITHMIC_FROM = 8
_PUBLISHED: dict[str, Any] = {
    "marker": "D",
    "color": INK,
    "markerfacecolor": "white",
    "markersize": 4.5,
    "linestyle": "",
}
_MEAN: dict[str, Any] = {
    "marker": "|",
    "color": INK,
    "markersize": 9,
    "markeredgewidth": 1.4,
    "zorder": 3,
    "linestyle": "",
}


def _dot_size(n_dots: int) -> float:
    """Return the dots' size in points. It is smaller for many dots, which would hide each other."""
    return 3.6 if n_dots <= 20 else 2.4


def errors_figure(results: StudyResults, split: str, colours: Colours, published_error: PublishedError) -> Plot:
    groups = dict(results.groups(split))
    entries = list(dict.fromkeys(entry for rows in groups.values() for entry in rows["entry"]))
    height = 0.55 + 0.19 * len(entries)
    figure, axes = panels([results.title(dataset) for dataset in groups], height=height, sharey=True)
    run = "fold" if SPLIT_KINDS[split].n_folds(results.sizes) else "repetition"
    handles = {f"one {run}": Line2D([], [], marker=".", color=GREY, linestyle=""), "mean": Line2D([], [], **_MEAN)}
    for axis, (dataset, rows) in zip(axes, groups.items(), strict=True):
        rows = rows[rows["status"] == "ok"]
        for entry, errors in rows.groupby("entry", sort=False)[results.score]:
            level, method = entries.index(entry), results.method_of[entry]
            spread = (np.arange(len(errors)) * _GOLDEN_RATIO % 1 - 0.5) * _DOT_BAND if len(errors) > 1 else np.zeros(1)
            axis.plot(errors, level + spread, **colours.dot(method), markersize=_dot_size(len(errors)))
            axis.plot(errors.mean(skipna=False), level, **_MEAN)
            if (published := published_error(dataset, split, entry)) is not None:
                [handles["published"]] = axis.plot(published, level, **_PUBLISHED)
        low, high = axis.dataLim.intervalx
        if 0 < low < high / _LOGARITHMIC_FROM:
            log_axis(axis, "x")
        axis.set_yticks(range(len(entries)), list(map(results.name, entries)))
        axis.set_ylim(len(entries) - 0.4, -0.6)
        axis.tick_params(axis="y", length=0)
    figure.supxlabel(results.test_label)
    legend_above(figure, handles)
    caption = "An axis that spans more than a factor of eight is logarithmic."
    title = f"The test {results.metric.title} of every {run}, {SPLIT_KINDS[split].title}"
    return Plot(f"errors_{split}", title, caption, figure)
