"""A raw table holds cells that have no type yet. A column's index has their lines, for messages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from elmlab.common.messages import DataWarning
from elmlab.tables.column_schema import ColumnSchema


def arrow_series(cells: pa.Array | pa.ChunkedArray, lines: pd.Index) -> pd.Series:
    """Wrap the cells without a copy, and without a Python object for each."""
    return pd.Series(pd.arrays.ArrowExtensionArray(cells), lines, copy=False)


@dataclass(frozen=True)
class RawColumn:
    name: str
    cells: pd.Series
    # What the format declares:
    kind: str | None = None
    values: np.ndarray | None = None  # if it has typed them too
    zone: str = ""  # of those values, which are then in UTC
    unit: str = ""  # that has been taken off the cells
    trained: ColumnSchema | None = None  # what the training rows had, if these are new rows
    date_format: str = ""  # for strptime
    stored: pa.ChunkedArray | None = None  # in Parquet's own type
    fault: str = ""  # why the column cannot be read; an error only if it is wanted


@dataclass(frozen=True)
class RawTable:
    columns: Sequence[RawColumn]
    description: str
    header: str = "declared by the format"  # where the names came from, in words
    has_names: bool = True
    delimiter: str = ""
    warnings: tuple[DataWarning, ...] = ()
    is_file: bool = True
