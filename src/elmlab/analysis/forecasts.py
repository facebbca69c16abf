"""Show forecasts: over time, against the horizon, and tested against the reference."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.curves import SPREAD_NOTE, curve_figure
from elmlab.analysis.report_table import Cell, ReportTable, count, number, p_value
from elmlab.analysis.style import INK, Colours, Plot, legend_above, panels
from elmlab.tables.table import MILLISECONDS_A_DAY

_TIMES_SHOWN = 120  # With more, the lines would blur into each other.
_MOST_PANELS = 8


def forecast_tables(comparison: Comparison) -> Iterator[ReportTable]:
    results, reference = comparison.results, comparison.reference
    rows: list[list[Cell | str]] = [
        [
            results.title(dataset),
            results.cell(entry),
            count(own["time"].nunique()),
            number(statistic, ".2f"),
            p_value(p),
        ]
        for dataset, own in comparison.forecasts.items()
        if comparison.tests_forecasts(dataset)
        for entry, (statistic, p) in comparison.forecast_tests(dataset, str(reference)).items()
    ]
    if rows:
        caption = (
            f"Each method against {results.name(str(reference))}, on the forecasts of the first repetition, with the "
            "correction for small samples. A negative statistic favours the method. The p-values are not adjusted."
        )
        title = f"Diebold-Mariano tests, {comparison.split.title}"
        header = ["Data set", "Method", "Times", "Statistic", "p"]
        yield ReportTable(comparison.file_name("diebold_mariano"), title, caption, header, rows)


def _over_time(comparison: Comparison, colours: Colours) -> Plot:
    results, shown = comparison.results, dict(list(comparison.forecasts.items())[:_MOST_PANELS])
    figure, axes = panels([results.title(dataset) for dataset in shown], columns=1)
    handles = {}
    for axis, (dataset, rows) in zip(axes, shown.items(), strict=True):
        rows, facts = rows[rows["series"] == rows["series"].min()].sort_values("time"), results.datasets[dataset]
        for entry in filter(None, dict.fromkeys([comparison.reference, comparison.best(dataset)])):
            own = rows[rows["entry"] == entry].tail(_TIMES_SHOWN)
            times = own["time"].to_numpy()
            if facts.time_kind == "date":
                times = np.round(times * MILLISECONDS_A_DAY).astype("datetime64[ms]")
            [handles["observed"]] = axis.plot(times, own["target"], color=INK, linewidth=0.9, zorder=1)
            style = {
                "color": colours[results.method_of[entry]],
                "linestyle": ":" if entry == comparison.reference else "-",
            }
            [handles[results.name(entry)]] = axis.plot(times, own["prediction"], **style)
        if facts.time_kind == "date":
            axis.xaxis.set(major_locator=(locator := AutoDateLocator()), major_formatter=ConciseDateFormatter(locator))
        axis.set_ylabel(facts.target)
    legend_above(figure, handles)
    caption = (
        f"The best method and the reference, on the last {_TIMES_SHOWN} test times of the first repetition at most. "
        "Of many series, the first is shown. Times with a zone are in UTC."
    )
    return Plot(comparison.file_name("forecasts"), f"Forecasts over time, {comparison.split.title}", caption, figure)


def _against_the_horizon(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    results = comparison.results
    curves: dict[str, dict[str, dict[int, pd.Series]]] = {}
    for dataset, scores in comparison.scores.items():
        facts = results.datasets[dataset]
        if len(facts.source.horizons) > 1:
            lines = curves.setdefault(facts.shared_title, {})
            for entry in scores:
                lines.setdefault(results.name(str(entry)), {})[facts.horizon] = scores[entry]
    if curves:
        methods = {results.name(entry): results.method_of[entry] for entry in comparison.entries}
        figure = curve_figure(results, curves, "Horizon, in steps", colours, methods)
        title = f"Test {comparison.metric.title} against the horizon, {comparison.split.title}"
        yield Plot(comparison.file_name("horizons"), title, SPREAD_NOTE, figure)


def forecast_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    if comparison.forecasts:
        yield _over_time(comparison, colours)
        yield from _against_the_horizon(comparison, colours)
