"""Plot predicted against true values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.style import GREY, Colours, Plot, label_axes, panels

_FEW_DOTS = 300


def draw_dots(axis: Any, x: np.ndarray, y: np.ndarray, colour: str) -> None:
    """Draw a scatter plot. If the dots are many, they are small and pale, so that their density shows."""
    size, alpha = (12, 0.7) if len(x) <= _FEW_DOTS else (6, 0.4)
    axis.scatter(x, y, size, colour, alpha=alpha, linewidths=0)


def draw_predicted_against_true(axis: Any, true: np.ndarray, predicted: np.ndarray, colour: str) -> None:
    draw_dots(axis, true, predicted, colour)
    ends = [*axis.get_xlim(), *axis.get_ylim()]
    limits = min(ends), max(ends)
    axis.plot(limits, limits, color=GREY, linewidth=0.7, zorder=0)
    axis.set(xlim=limits, ylim=limits, aspect="equal")


def prediction_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    results, rows = comparison.results, comparison.side_table("shown_predictions")
    if rows is None:
        return
    best = [(dataset, comparison.best(dataset)) for dataset in comparison.runs]
    groups = dict(list(rows.groupby(["dataset", "entry"])))
    if not (shown := [(dataset, entry) for dataset, entry in best if entry and (dataset, entry) in groups]):
        return
    titles = [f"{results.title(dataset)}\n{results.name(entry)}" for dataset, entry in shown]
    figure, axes = panels(titles, height=2.25 if len(titles) > 1 else 3)
    for axis, (dataset, entry) in zip(axes, shown, strict=True):
        own = groups[dataset, entry]
        draw_predicted_against_true(axis, own["target"], own["prediction"], colours[results.method_of[entry]])
    target = results.datasets[shown[0][0]].target if len(shown) == 1 else "value"
    label_axes(figure, axes, f"True {target}", f"Predicted {target}")
    caption = (
        f"Of the method with the {comparison.metric.best} {comparison.metric.title}, on test rows of the first "
        "repetition, in the target's units. An exact prediction lies on the line."
    )
    yield Plot(
        f"predicted_{comparison.split.name}", f"Predicted against true, {comparison.split.title}", caption, figure
    )
