"""A grid holds the cells of a sheet or of delimited text. A column's index has their lines, for messages."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from elmlab.common.messages import DataWarning
from elmlab.tables.cells.text import RawValue


@dataclass(frozen=True)
class Grid:
    """A grid is text or a sheet in which the table has yet to be found. Cells are stripped, and "" is a blank one."""

    columns: list[pd.Series]
    n_fields: np.ndarray  # of each row, before short ones were padded
    description: str
    delimiter: str = ""
    warnings: tuple[DataWarning, ...] = ()

    def line(self, position: int) -> int:
        return int(self.columns[0].index[position])

    def rows(self, positions: np.ndarray) -> list[list[RawValue]]:
        padded = zip(*(cells_at(column, positions).tolist() for column in self.columns), strict=True)
        return [list(row[:n]) for row, n in zip(padded, self.n_fields[positions], strict=True)]

    def rows_equal_to(self, row: Iterable[RawValue], positions: np.ndarray) -> np.ndarray:
        """Return those of `positions` whose rows start with the cells of `row`."""
        for column, cell in zip(self.columns, row, strict=False):
            if len(positions):
                positions = positions[(cells_at(column, positions) == cell).to_numpy(bool)]
        return positions


def cells_at(column: pd.Series, positions: np.ndarray) -> pd.Series:
    """Return the column's cells at `positions`, which must ascend. If they have no gap, nothing is copied."""
    if not len(positions):
        return column.iloc[:0]
    has_no_gap = positions[-1] - positions[0] == len(positions) - 1
    return column.iloc[positions[0] : positions[-1] + 1] if has_no_gap else column.iloc[positions]
