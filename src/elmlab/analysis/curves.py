"""Draw scores against a setting, such as a condition's level or a varied argument, as lines with their spread."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import COLUMN_WIDTH, Colours, label_axes, legend_above, log_axis, panels

SPREAD_NOTE = "A line joins the means, and its band spans one standard deviation over the runs to either side."
_LOGARITHMIC_FROM = 20  # the largest value over the least
_MOST_TICKS = 7
_LINE_STYLES = ("-", "--", ":", "-.")  # for the entries of one method, which share its colour
_BAND_OPACITY = 0.15
_LEGEND_LETTERS_AN_INCH = 12

Curve = Mapping[Any, pd.Series]  # the runs' scores at each value of the setting


def tick_label(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def in_order(values: Sequence[Any]) -> list[Any]:
    """Return the distinct values, rising if they are numbers and otherwise as they come."""
    distinct = list(dict.fromkeys(values))
    return sorted(distinct) if _are_numbers(distinct) else distinct


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def _lay_out_settings(axis: Any, values: list[Any]) -> dict[Any, float]:
    """Mark the values on the x axis, and return their places. Text, or 0 among orders of magnitude, steps evenly."""
    positive = [value for value in values if value > 0] if _are_numbers(values) else []
    is_wide = bool(positive) and positive[-1] >= _LOGARITHMIC_FROM * positive[0]
    is_measured = _are_numbers(values) and not (is_wide and positive != values)
    if is_measured and is_wide:
        axis.set_xscale("log")
        axis.minorticks_off()
    places = dict(zip(values, values if is_measured else range(len(values)), strict=True))
    marked = values[:: 1 + (len(values) - 1) // _MOST_TICKS]
    axis.set_xticks([places[value] for value in marked], list(map(tick_label, marked)))
    return places


def curve_figure(
    results: StudyResults,
    curves: Mapping[str, Mapping[str, Curve]],
    setting: str,
    colours: Colours,
    methods: Mapping[str, str],
) -> Figure:
    """Return a panel for each data set or title in `curves`, with a line for each name in its method's colour."""
    figure, axes = panels(
        [results.title(key) if key in results.datasets else key for key in curves], height=2, lone_width=COLUMN_WIDTH
    )
    handles = {}
    for axis, lines in zip(axes, curves.values(), strict=True):
        places = _lay_out_settings(axis, in_order([value for curve in lines.values() for value in curve]))
        for name, curve in lines.items():
            method, values = methods[name], [value for value in places if value in curve]
            x, runs = [places[value] for value in values], [curve[value] for value in values]
            means, spreads = np.array([(own.mean(skipna=False), own.std()) for own in runs]).T
            dashes = [other for other in methods if methods[other] == method].index(name) % len(_LINE_STYLES)
            style = colours.dot(method) | {"marker": colours.marker(method), "linestyle": _LINE_STYLES[dashes]}
            [handles[name]] = axis.plot(x, means, markersize=4, **style)
            least = min(
                own.min() for own in runs
            )  # A band must not reach an impossible score, such as an error below 0.
            axis.fill_between(
                x,
                np.maximum(means - spreads, least),
                means + spreads,
                color=colours[method],
                alpha=_BAND_OPACITY,
                linewidth=0,
            )
        low, high = axis.dataLim.intervaly
        if 0 < low < high / _LOGARITHMIC_FROM:
            log_axis(axis, "y")
    units = results.in_units(",\nin" if len(axes) <= 3 else ", in")  # One row of panels is too low for one line.
    label_axes(figure, axes, setting, f"Test {results.metric.title}{units}")
    columns = int(_LEGEND_LETTERS_AN_INCH * figure.get_figwidth()) // (max(map(len, handles), default=0) + 4)
    legend_above(figure, handles, max(columns, 1))
    figure.set_figheight(figure.get_figheight() + 0.17 * (len(handles) // max(columns, 1)))
    return figure
