"""Show how a method's score depends on the arguments that it varies: as lines for one, and as a heat map for two."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.curves import SPREAD_NOTE, curve_figure, in_order, tick_label
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.analysis.style import COLUMN_WIDTH, INK, Colours, Plot, label_axes, panels
from elmlab.study.description import file_name

_WIDTH = "n_hidden"
_COLOURED_SHARE = 0.8  # of the cells. One setting that blows up must not leave all the others one colour.
_MOST_NUMBERED_CELLS = 7  # across, in one column of a page
_DARK = 0.4  # of the colour scale. Beyond it, white text is the more legible.


class Sensitivity:
    """A sensitivity holds the entries of one method that differ in their arguments, or in the study's width."""

    def __init__(self, comparison: Comparison, method: str, settings: dict[str, dict[str, Any]]) -> None:
        self.comparison, self.method, self.settings = comparison, method, settings
        values = {name: in_order([own[name] for own in settings.values()]) for name in next(iter(settings.values()))}
        self.values = {name: own for name, own in values.items() if len(own) > 1}
        first = next(iter(settings))
        self.label = comparison.results.method_of[first]  # It gives the colour.
        self.title = comparison.results.description.methods[self.label].shared_title

    def curve(self, dataset: str) -> dict[Any, pd.Series]:
        [name], scores = self.values, self.comparison.scores[dataset]
        return {own[name]: scores[entry] for entry, own in self.settings.items() if entry in scores}

    def grid(self, dataset: str) -> np.ndarray:
        """Return the mean scores by the first two arguments, averaged over any others."""
        (down, rows), (across, columns), *_ = self.values.items()
        sums, counts = np.zeros((2, len(rows), len(columns)))
        for entry, own in self.settings.items():
            cell = rows.index(own[down]), columns.index(own[across])
            sums[cell] += self.comparison.all_means.loc[dataset][entry]
            counts[cell] += 1
        return sums / np.where(counts, counts, np.nan)

    @property
    def _heading(self) -> tuple[str, str, str]:
        """Return the file name, the title and the caption of its table and its heat map."""
        comparison, (down, across, *_) = self.comparison, self.values
        title = f"{self.title}: test {comparison.metric.title} against {down} and {across}, {comparison.split.title}"
        caption = f"{self._plain_caption} The {comparison.metric.best} mean is in bold."
        return _file_name(comparison, self.method), title, caption

    @property
    def _plain_caption(self) -> str:
        others = list(self.values)[2:]
        averaged = f", averaged over {' and '.join(others)}" if others else ""
        return f"Means over the runs{averaged}{self.comparison.results.in_units(', in')}."

    def table(self) -> ReportTable:
        (down, values), (across, columns), *_ = self.values.items()
        rows: list[list[Cell | str]] = []
        for dataset in self.comparison.runs:
            grid = self.grid(dataset)
            for value, means, are_best in zip(values, grid, self._is_best(grid), strict=True):
                cells = [number(mean, bold=is_best) for mean, is_best in zip(means, are_best, strict=True)]
                rows.append([self.comparison.results.title(dataset), tick_label(value), *cells])
        header = ["Data set", down, *(f"{across}={tick_label(value)}" for value in columns)]
        return ReportTable(*self._heading, header, rows, n_key_columns=2, plain_caption=self._plain_caption)

    def _is_best(self, grid: np.ndarray) -> np.ndarray:
        losses = self.comparison.metric.sign * grid
        return losses == np.fmin.reduce(losses, axis=None)

    def heat_map(self) -> Plot:
        (down, rows), (across, columns), *_ = self.values.items()
        titles = [self.comparison.results.title(dataset) for dataset in self.comparison.runs]
        figure, axes = panels(titles, columns=2, height=0.6 + 0.3 * len(rows), lone_width=COLUMN_WIDTH)
        for axis, dataset in zip(axes, self.comparison.runs, strict=True):
            grid = self.grid(dataset)
            shades = _shades(self.comparison.metric.sign * grid)
            axis.imshow(shades, cmap="cividis_r", vmin=0, vmax=1, aspect="auto")
            for (row, column), is_best in np.ndenumerate(self._is_best(grid)):
                if is_best or len(columns) <= _MOST_NUMBERED_CELLS:
                    colour, weight = "white" if shades[row, column] > _DARK else INK, "bold" if is_best else "normal"
                    text = number(grid[row, column], ".3g").text
                    axis.text(column, row, text, color=colour, weight=weight, ha="center", va="center", fontsize=7)
            axis.set_xticks(range(len(columns)), list(map(tick_label, columns)))
            axis.set_yticks(range(len(rows)), list(map(tick_label, rows)))
            axis.tick_params(length=0)
            axis.spines[:].set_visible(False)
        label_axes(figure, axes, across, down)
        name, title, caption = self._heading
        return Plot(name, title, f"{caption} Lighter is better, within each panel.", figure)


def _shades(losses: np.ndarray) -> np.ndarray:
    """Return each cell's place on the colour scale, from 0 for the best to 1."""
    if not (known := losses[np.isfinite(losses)]).size:
        return losses
    return np.ma.filled(Normalize(known.min(), np.quantile(known, _COLOURED_SHARE), clip=True)(losses), np.nan)


def _file_name(comparison: Comparison, name: str) -> str:
    return file_name("sensitivity", name, comparison.split.name)


def sensitivities(comparison: Comparison) -> list[Sensitivity]:
    results = comparison.results
    by_method: dict[str, dict[str, dict[str, Any]]] = {}
    for entry in comparison.entries:
        label, width = results.method_of[entry], results.architecture_of[entry]
        facts = results.description.methods[label]
        listed = {_WIDTH: int(width) if width.isdigit() else width} if entry != label else {}
        by_method.setdefault(facts.varied_from or label, {})[entry] = listed | facts.varied
    return [own for method, settings in by_method.items() if (own := Sensitivity(comparison, method, settings)).values]


def sensitivity_figures(comparison: Comparison, colours: Colours) -> Iterator[Plot]:
    """Yield a heat map for each method that varies several arguments, and lines for those that vary the same one."""
    by_argument: dict[str, list[Sensitivity]] = {}
    for own in sensitivities(comparison):
        if len(own.values) > 1:
            yield own.heat_map()
        else:
            by_argument.setdefault(next(iter(own.values)), []).append(own)
    for name, methods in by_argument.items():
        curves = {d: {own.title: own.curve(d) for own in methods if own.curve(d)} for d in comparison.runs}
        figure = curve_figure(comparison.results, curves, name, colours, {own.title: own.label for own in methods})
        title = f"Test {comparison.metric.title} against {name}, {comparison.split.title}"
        yield Plot(_file_name(comparison, f"to_{name}"), title, SPREAD_NOTE, figure)


def with_grids(main: ReportTable, comparison: Comparison) -> list[ReportTable]:
    """Return the main table and each method's grid. If it is too wide for a page, it is folded under the grids."""
    grids = [own.table() for own in sensitivities(comparison) if len(own.values) > 1]
    if grids and main.is_main and len(main.parts) > 1:
        return [*(replace(grid, is_main=True) for grid in grids), replace(main, folded=True)]
    return [main, *grids]
