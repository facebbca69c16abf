"""Find the totals and footnotes below a table.

A label alone makes no total: SD is also a state, Max a name and Total a company. The row's numbers have to agree.
"""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from elmlab.common.messages import DataWarning, WarningKind
from elmlab.io.layout.grid import Grid, cells_at
from elmlab.io.layout.header import SAMPLE_ROWS, Body, n_filled
from elmlab.tables.cells import numbers
from elmlab.tables.cells.text import RawValue, as_text

_LONGEST_FOOTER = 9
_COLUMNS_CHECKED = 6
_ROUNDING = 0.02  # of a printed statistic
_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:(total)s? .*|([a-z]+?)s?(?::| ?\(.*\))?)")
_SPREADS: list[Callable[[np.ndarray], float]] = [np.std, lambda values: float(np.std(values, ddof=len(values) > 1))]
_STATISTICS: dict[str, list[Callable[[np.ndarray], float]]] = {
    **{label: [np.sum, np.mean] for label in ("total", "sum", "summe", "gesamt", "all", "overall")},
    **{label: [np.mean] for label in ("average", "mean")},
    **dict.fromkeys(("sd", "std"), _SPREADS),
    **{"median": [np.median], "min": [np.min], "max": [np.max], "count": [len]},
}


def _statistic(label: RawValue) -> str | None:
    match = _LABEL.fullmatch(as_text(label))
    word = (match[1] or match[2]).lower() if match else None
    return word if word in _STATISTICS else None


def _agrees(cell: RawValue, above: pd.Series, statistic: str) -> bool:
    counts = above.value_counts()
    readings = list(map(numbers.readings, counts.index.tolist()))
    for mark, stated in numbers.readings(cell).items():
        values = np.repeat([reading.get(mark, np.nan) for reading in readings], counts.to_numpy(int))
        if not len(values := values[~np.isnan(values)]):
            continue
        functions = _STATISTICS[statistic]
        if any(
            np.isclose(stated, round(f(values)) if stated % 1 == 0 else f(values), _ROUNDING, 0.005) for f in functions
        ):
            return True
        if np.sum in functions and stated > 2 * np.abs(values).max():  # It also sums rows that were filtered out.
            return True
    return False


def _sums_up(grid: Grid, row: list[RawValue], statistic: str, above: np.ndarray, body: Body) -> bool:
    if body.count(row)[1]:  # Its label stands where the numbers are.
        return True
    stated = [i for i in body.value_columns if i < len(row) and numbers.looks_numeric(row[i])][-_COLUMNS_CHECKED:]
    agreements = [_agrees(row[i], cells_at(grid.columns[i], above), statistic) for i in stated]
    # An ordinary row often has some column's minimum or maximum, but hardly a sum.
    return 2 * sum(agreements) >= len(stated) if np.sum in _STATISTICS[statistic] else all(agreements)


def footer_rows(grid: Grid, rows: np.ndarray, body: Body, width: int) -> tuple[list[int], list[DataWarning]]:
    """Return those of the last `rows` that are totals or footnotes, and a warning about one that only looks so."""
    tail = rows[1:][-_LONGEST_FOOTER:]
    footer: list[int] = []
    totals: list[tuple[int, list[RawValue], str]] = []
    for position, row in zip(tail[::-1], grid.rows(tail)[::-1], strict=True):
        label = next(cell for cell in row if cell != "")
        statistic = _statistic(label)
        if statistic and not any(label in earlier for earlier in grid.rows(rows[rows < position][:SAMPLE_ROWS])):
            totals.append((position, row, statistic))
        elif not (body.is_remark(row, width) and 2 * n_filled(row) <= width):
            break
        footer.append(position)
    if len(totals) == 1:  # Several such labels in a row are no coincidence.
        [(position, row, statistic)] = totals
        if not _sums_up(grid, row, statistic, rows[rows < footer[-1]], body):
            message = (
                f"Line {grid.line(position)} is kept as data: it reads {statistic!r}, but its numbers are not that of "
                "the rows above."
            )
            return [other for other in footer if other > position], [DataWarning(WarningKind.LAYOUT, message)]
    return footer, []
