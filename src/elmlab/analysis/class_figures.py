"""Draw the figures of a classification study: confusion matrices and reliability diagrams."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.style import FAINT, INK, Colours, Plot, label_axes, legend_above, panels, short_labels

_MOST_CLASSES_WITH_NUMBERS, _MOST_CLASSES_NAMED = 8, 30
_LONGEST_LABEL = 16
LEAST_BIN_ROWS = 5  # in a bin of a reliability diagram, over all runs


def draw_confusion(axis: Any, counts: pd.DataFrame) -> None:
    """Draw a confusion matrix from `counts` (true classes x predicted classes)."""
    shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy()
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = short_labels(counts.index, _LONGEST_LABEL) if len(counts) <= _MOST_CLASSES_NAMED else []
    size = 7 if len(counts) <= _MOST_CLASSES_WITH_NUMBERS else 4.5
    axis.set_xticks(range(len(names)), names, rotation=90 * (sum(map(len, names)) > 2 * _LONGEST_LABEL), fontsize=size)
    axis.set_yticks(range(len(names)), names, fontsize=size)
    axis.tick_params(length=0)
    for (i, j), share in np.ndenumerate(shares) if len(counts) <= _MOST_CLASSES_WITH_NUMBERS else ():
        text = f"{share:.0%}" + (f"\n{counts.iloc[i, j]}" if len(counts) <= 3 else "")
        axis.text(
            j,
            i,
            text,
            ha="center",
            va="center",
            fontsize=size - len(counts) / 5,
            color="white" if share > 0.55 else INK,
        )


def _confusion_figure(comparison: Comparison, confusion: pd.DataFrame) -> Plot:
    results = comparison.results
    best = {
        dataset: comparison.best(dataset) or rows["entry"].iloc[0]
        for dataset, rows in confusion.groupby("dataset", sort=False)
    }
    best = {dataset: best[dataset] for dataset in comparison.runs if dataset in best}
    figure, axes = panels([f"{results.title(d)}\n{results.name(entry)}" for d, entry in best.items()], height=2.55)
    for axis, (dataset, entry) in zip(axes, best.items(), strict=True):
        rows = confusion[(confusion["dataset"] == dataset) & (confusion["entry"] == entry)]
        classes = list(dict.fromkeys([*results.datasets[dataset].classes, *rows["true_class"]]))
        counts = rows.pivot_table("rows", "true_class", "predicted_class", "sum", fill_value=0)
        draw_confusion(axis, counts.reindex(index=classes, columns=classes, fill_value=0))
    label_axes(figure, axes, "Predicted class", "True class")
    caption = (
        f"Of the method with the {comparison.metric.best} {comparison.metric.title}: the share of each class's test "
        "rows, over all runs."
    )
    return Plot(f"confusion_{comparison.split.name}", f"Confusion matrix, {comparison.split.title}", caption, figure)


def _reliability_figure(comparison: Comparison, reliability: pd.DataFrame, colours: Colours) -> Plot:
    results, handles = comparison.results, {}
    datasets = [dataset for dataset in comparison.runs if dataset in set(reliability["dataset"])]
    classes = [list(results.datasets[dataset].classes) for dataset in datasets]
    titles = [
        results.title(d) + (f": {short_labels(c, _LONGEST_LABEL)[1]}" if len(c) == 2 else "")
        for d, c in zip(datasets, classes, strict=True)
    ]
    figure, axes = panels(titles, height=2.1 if len(titles) > 1 else 2.8)
    totals = reliability.groupby(["dataset", "entry", "bin"])[["rows", "probability_sum", "hits"]].sum()
    for axis, dataset in zip(axes, datasets, strict=True):
        axis.plot([0, 1], [0, 1], color=FAINT)
        axis.set_aspect("equal")
        for entry in (entry for entry in comparison.entries if (dataset, entry) in totals.index):
            own, method = totals.loc[dataset, entry].query(f"rows >= {LEAST_BIN_ROWS}"), results.method_of[entry]
            style = colours.dot(method) | {"marker": colours.marker(method), "linestyle": "-", "markersize": 4}
            [handles[results.name(entry)]] = axis.plot(
                own["probability_sum"] / own["rows"], own["hits"] / own["rows"], **style
            )
    label_axes(figure, axes, "Stated probability", "Share of such rows that had the class")
    legend_above(figure, handles)
    caption = (
        "Well-calibrated probabilities lie on the diagonal. For two classes it is the probability of the class named, "
        f"and for more that of the likeliest class. Bins of fewer than {LEAST_BIN_ROWS} test rows are left out."
    )
    return Plot(
        f"reliability_{comparison.split.name}", f"Reliability diagram, {comparison.split.title}", caption, figure
    )


def class_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    if (confusion := comparison.side_table("confusion")) is not None and len(confusion):
        yield _confusion_figure(comparison, confusion)
    if (reliability := comparison.side_table("reliability")) is not None and len(reliability):
        yield _reliability_figure(comparison, reliability, colours)
