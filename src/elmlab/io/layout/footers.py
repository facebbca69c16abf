"""Find the totals and footnotes below a table.

A label alone makes no total: SD is also a state, Max a name and Total a company. The row's numbers have to agree.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from elmlab.common.messages import DataWarning, WarningKind
from elmlab.io.layout.grid import SAMPLE_ROWS, Body, Grid, Row, cells_at, n_filled
from elmlab.tables.cells import numbers
from elmlab.tables.cells.text import RawValue, as_text

_LONGEST_FOOTER = 9  # rows: enough for a few statistics and a few notes
_COLUMNS_CHECKED = 6  # Each takes a pass over the whole column.
_RELATIVE_ROUNDING = 0.02  # of a printed statistic
_ABSOLUTE_ROUNDING = 0.005  # of one with two decimals
_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:(total)s? .*|([a-z]+?)s?(?::| ?\(.*\))?)")


def _sample_std(values: np.ndarray) -> float:
    return float(np.std(values, ddof=1 if len(values) > 1 else 0))


# What each label may stand for. A row of totals often has the mean in columns that cannot be summed.
_STATISTICS: dict[str, list[Callable[[np.ndarray], float]]] = {
    "total": [np.sum, np.mean],
    "sum": [np.sum, np.mean],
    "summe": [np.sum, np.mean],
    "gesamt": [np.sum, np.mean],
    "all": [np.sum, np.mean],
    "overall": [np.sum, np.mean],
    "average": [np.mean],
    "mean": [np.mean],
    "sd": [np.std, _sample_std],
    "std": [np.std, _sample_std],
    "median": [np.median],
    "min": [np.min],
    "max": [np.max],
    "count": [len],
}


class _Total(NamedTuple):
    position: int
    row: Row
    statistic: str  # a key of `_STATISTICS`


def _statistic(label: RawValue) -> str | None:
    """Return the statistic that a label such as "Grand total" or "Mean:" names, if any."""
    match = _LABEL.fullmatch(as_text(label))
    if not match:
        return None
    word = (match[1] or match[2]).lower()
    return word if word in _STATISTICS else None


def _is_sum(statistic: str) -> bool:
    return np.sum in _STATISTICS[statistic]


def _is_statistic_of(stated: float, values: np.ndarray, statistic: str) -> bool:
    for function in _STATISTICS[statistic]:
        computed = function(values)
        if stated % 1 == 0:
            computed = round(computed)
        if np.isclose(stated, computed, rtol=_RELATIVE_ROUNDING, atol=_ABSOLUTE_ROUNDING):
            return True
    # A total may also sum rows that were filtered out.
    return _is_sum(statistic) and bool(stated > 2 * np.abs(values).max())


def _agrees(cell: RawValue, above: pd.Series, statistic: str) -> bool:
    """Return whether the cell is the statistic of the cells above it, under either decimal separator."""
    counts = above.value_counts()
    readings = [numbers.readings(distinct) for distinct in counts.index.tolist()]
    for separator, stated in numbers.readings(cell).items():
        distinct_values = [reading.get(separator, np.nan) for reading in readings]
        values = np.repeat(distinct_values, counts.to_numpy(int))
        values = values[~np.isnan(values)]
        if len(values) and _is_statistic_of(stated, values, statistic):
            return True
    return False


def _sums_up(grid: Grid, total: _Total, above: np.ndarray, body: Body) -> bool:
    """Return whether the row's numbers are what its label says of the rows `above`."""
    row = total.row
    if body.count(row).n_words:  # Its label stands where the numbers are.
        return True

    with_numbers = [index for index in body.value_columns if index < len(row) and numbers.looks_numeric(row[index])]
    agreements = [
        _agrees(row[index], cells_at(grid.columns[index], above), total.statistic)
        for index in with_numbers[-_COLUMNS_CHECKED:]
    ]
    # An ordinary row often has some column's minimum or maximum, but hardly a sum.
    if _is_sum(total.statistic):
        return 2 * sum(agreements) >= len(agreements)
    return all(agreements)


def _occurs_in(label: RawValue, grid: Grid, rows: np.ndarray) -> bool:
    return any(label in row for row in grid.rows(rows[:SAMPLE_ROWS]))


def footer_rows(grid: Grid, rows: np.ndarray, body: Body, width: int) -> tuple[list[int], list[DataWarning]]:
    """Return those of the last `rows` that are totals or footnotes, and a warning about one that only looks so."""
    tail = rows[1:][-_LONGEST_FOOTER:]
    footer = []  # from the bottom up
    totals = []
    for position, row in zip(tail[::-1], grid.rows(tail)[::-1], strict=True):
        label = next(cell for cell in row if cell != "")
        statistic = _statistic(label)
        if statistic and not _occurs_in(label, grid, rows[rows < position]):
            totals.append(_Total(position, row, statistic))
        elif not body.is_remark(row, width) or 2 * n_filled(row) > width:
            break
        footer.append(position)

    if len(totals) != 1:  # Several such labels in a row are no coincidence.
        return footer, []
    total = totals[0]
    if _sums_up(grid, total, rows[rows < footer[-1]], body):
        return footer, []

    message = (
        f"Line {grid.line(total.position)} is kept as data: it reads {total.statistic!r}, but its numbers are not "
        "that of the rows above."
    )
    below_it = [position for position in footer if position > total.position]
    return below_it, [DataWarning(WarningKind.LAYOUT, message)]
