"""Turn the history of one or many series into rows to learn from, and into the rows of the next forecasts.

A row is for one time t, forecast at its origin t - h. Its target is the change from the last value known at the origin,
and its lags of the target are differences from that value too. So a trend takes no row out of the training range.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.data.dataset import Dataset
from elmlab.data.series.calendar import calendar_inputs
from elmlab.data.series.lagging import Lagging
from elmlab.data.series.steps import spelled_time
from elmlab.io import limits
from elmlab.tables.table import Column, Table

SEASONAL_CHANGE = "same time last season - last"
# The level is measured from the mean of so many times the lags, or of at least so many steps.
_LEVEL_LAGS, _LEAST_LEVEL_STEPS = 10, 50
_FEWEST_ROWS = 10


class NextRows(NamedTuple):
    """This tuple holds a row for each series."""

    inputs: Table
    last_values: np.ndarray
    last_rows: np.ndarray  # in the history: the latest with a target
    times: Column  # that are forecast


def series_numbers(table: Table, columns: list[str]) -> np.ndarray:
    return table.row_keys(columns) if columns else np.zeros(len(table), int)


class History:
    """A history holds a table's rows, sorted by series and time, and finds a series' values at any step."""

    def __init__(self, table: Table, lagging: Lagging) -> None:
        series, steps = series_numbers(table, lagging.series), lagging.step.counted(table[lagging.time])
        order = np.lexsort([steps, series])
        self.table, self.lagging = table.take(order), lagging
        self._series, self._steps, self._y = series[order], steps[order], self.table[lagging.target].values
        self._span = int(steps.max()) + 1
        self._keys = self._series * self._span + self._steps
        self._observed = np.flatnonzero(~np.isnan(self._y))
        self._starts = np.full(series.max() + 1, self._span)  # each series' first step with a target
        np.minimum.at(self._starts, self._series[self._observed], self._steps[self._observed])
        self._check_no_time_repeats()

    def _check_no_time_repeats(self) -> None:
        if not (repeats := np.flatnonzero(np.diff(self._keys) == 0)).size:
            return
        row, times = repeats[0], self.table[self.lagging.time]
        first, second = sorted(self.table.row_numbers[row : row + 2])
        advice = "If the file holds several series, name the columns that tell them apart with --group."
        if times.kind == "date" and not times.zone and self.lagging.step.size < 1:
            advice += " If the clocks went back, write the times with their UTC offsets."
        raise InputError(
            f"the time {spelled_time(times, row)} is repeated{self._in_series(row)}, in rows {first} and {second}. "
            + advice
        )

    def _in_series(self, row: int) -> str:
        columns = [self.table[name] for name in self.lagging.series]
        names = ", ".join([*column.categories, ""][column.codes[row]] for column in columns)
        return f" in the series {names!r}" if columns else ""

    @property
    def n_missing_times(self) -> int:
        return int((np.diff(self._steps) - 1)[np.diff(self._series) == 0].sum())

    def _values_at(self, name: str, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return a column's values, with NaN where a series has no such time."""
        keys = series * self._span + steps
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        is_found = (self._keys[rows] == keys) & (self._series[rows] == series)
        return np.where(is_found, self.table[name].values[rows], np.nan)

    def _n_observed_until(self, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Return how many targets are observed in the earlier series, and in this one up to that step."""
        return np.searchsorted(self._keys[self._observed], series * self._span + np.maximum(steps, -1), side="right")

    def _last_values(self, series: np.ndarray, origins: np.ndarray) -> np.ndarray:
        return self._y[self._observed[self._n_observed_until(series, origins) - 1]]

    def _inputs(self, series: np.ndarray, origins: np.ndarray, horizon: int, times: Column) -> Iterator[Column]:
        """Yield what is known at the origins."""
        lagging, y = self.lagging, self._y[self._observed]
        target, season, ends = lagging.target, lagging.season, self._n_observed_until(series, origins)
        last = self._last_values(series, origins)

        def change(name: str, steps: np.ndarray) -> Column:
            return Column(name, "number", self._values_at(target, series, steps) - last)

        # This shows how far the series is from its usual level, to which it may return.
        starts = self._n_observed_until(series, origins - max(_LEVEL_LAGS * lagging.lags, _LEAST_LEVEL_STEPS))
        starts, sums = np.minimum(starts, ends - 1), np.r_[0, (y - y[0]).cumsum()]
        yield Column(f"mean of {target} - last", "number", y[0] + (sums[ends] - sums[starts]) / (ends - starts) - last)
        yield from (change(f"{target}[t-{horizon + lag}] - last", origins - lag) for lag in range(1, lagging.lags))
        if season:
            yield change(SEASONAL_CHANGE, origins - -horizon % season)
            yield change("a season before the last - last", origins - season)
        for column in map(self.table.__getitem__, lagging.past):
            past = range(horizon, horizon + (lagging.lags if column.kind == "number" else 1))
            for back in [*[0] * (column.name in lagging.known), *past]:
                values = self._values_at(column.name, series, origins + horizon - back)
                yield replace(column, name=f"{column.name}[t{f'-{back}' if back else ''}]", values=values)
        yield from calendar_inputs(times, lagging.cycles, lagging.step, season)

    def _check_size(self, n_rows: int, horizon: int) -> None:
        lagging = self.lagging
        if n_rows < _FEWEST_ROWS:
            longest = np.bincount(self._series[self._observed]).max()
            raise InputError(
                f"the series is too short for {lagging.lags} lags at a horizon of {horizon}: with {longest} values"
                f"{' in the longest' if lagging.series else ''}, {n_rows} rows are left to learn from, and "
                f"{_FEWEST_ROWS} are needed."
            )
        if lagging.season and lagging.season >= self._span:
            raise InputError(
                f"the series spans {self._span} steps, which is not more than a season of {lagging.season}."
            )
        n_inputs = lagging.lags * (1 + len(lagging.past))
        if n_inputs > limits.MAX_COLUMNS or n_inputs * n_rows > limits.MAX_ENCODED_VALUES:
            raise InputError(f"{lagging.lags} lags of each column make too large a table: {n_rows:,} x {n_inputs:,}.")

    def training_rows(self, horizon: int) -> Dataset:
        """Return a row for each observed target whose lags lie within its series, in the order of time."""
        lagging, rows = self.lagging, self._observed
        rows = rows[self._steps[rows] - horizon - (lagging.lags - 1) >= self._starts[self._series[rows]]]
        rows = rows[self._steps[rows].argsort(kind="stable")]
        self._check_size(len(rows), horizon)
        series, steps, times = self._series[rows], self._steps[rows], self.table[lagging.time]
        # All series get the same time for a step, even if their clocks differ a little.
        all_steps, firsts = np.unique(self._steps, return_index=True)
        at_target, at_origin = (
            times.values[firsts[np.searchsorted(all_steps, own, side="right") - 1]] for own in (steps, steps - horizon)
        )
        times = replace(times, values=at_target)
        inputs = list(self._inputs(series, steps - horizon, horizon, times))
        last_values = self._last_values(series, steps - horizon)
        changes = Column(lagging.target, "number", self._y[rows] - last_values)
        if taken := {column.name for column in inputs} & {lagging.target, lagging.time}:
            raise InputError(f"the column {min(taken)!r} has the name of one of the forecast's inputs; rename it.")
        table = Table([*inputs, changes, times], self.table.row_numbers[rows])
        return Dataset(
            table,
            lagging.target,
            [column.name for column in inputs],
            order_by=lagging.time,
            origins=at_origin,
            last_values=last_values,
            series=series,
        )

    def next_rows(self, horizon: int) -> NextRows:
        """Return the rows that forecast each series from its last observed target. A short series gets none."""
        lagging, series = self.lagging, np.flatnonzero(self._starts < self._span)
        last_rows = self._observed[self._n_observed_until(series, np.full(len(series), self._span - 1)) - 1]
        lengths = self._steps[last_rows] - self._starts[series] + 1
        if not (is_long := lengths >= lagging.lags).any():
            raise InputError(
                f"the history is too short: its targets span {lengths.max(initial=0)} steps, for {lagging.lags} lags."
            )
        series, last_rows, origins = series[is_long], last_rows[is_long], self._steps[last_rows[is_long]]
        left_out = np.searchsorted(self._series, np.setdiff1d(self._series, series))
        warnings = []
        for row in left_out:
            message = f"There are too few values{self._in_series(row)} for {lagging.lags} lags, so it gets no forecast."
            warnings.append(DataWarning(WarningKind.SERIES, message))
        times = lagging.step.after(self.table.take(last_rows)[lagging.time], horizon)
        for name in lagging.known:
            is_text = self.table[name].kind == "text"  # A blank is then a category, and only the row must be there.
            if (lacks := np.isnan(self._values_at(lagging.time if is_text else name, series, origins + horizon))).any():
                when = f"{spelled_time(times, int(lacks.argmax()))}{self._in_series(last_rows[lacks.argmax()])}"
                raise InputError(
                    f"the forecast needs {name!r} for {when}. Add rows for the coming times, with an empty target."
                )
        inputs = Table(list(self._inputs(series, origins, horizon, times)), self.table.row_numbers[last_rows])
        return NextRows(inputs.with_warnings(warnings), self._last_values(series, origins), last_rows, times)

    def naive_errors(self, until: float) -> np.ndarray:
        """Return each series' mean absolute change over a season, or a step, up to a time. The MASE divides by it."""
        earlier = self._values_at(self.lagging.target, self._series, self._steps - (self.lagging.season or 1))
        changes = np.abs(self._y - earlier)
        counts = (self.table[self.lagging.time].values <= until) & ~np.isnan(changes)
        sums, n = (np.bincount(self._series, np.where(counts, own, 0)) for own in (changes, 1.0))
        return np.where(sums > 0, sums / np.maximum(n, 1), np.nan)
