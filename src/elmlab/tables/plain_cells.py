"""Type a few new rows of a DataFrame from their Python values, where these need no inference.

This is a shortcut: converting a column through pandas and Arrow costs more than predicting a row. A column with any
other cell, such as "12 kg" or a time in another zone, is left to the general rules, which these must agree with.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from elmlab.tables.cells import dates
from elmlab.tables.cells.text import EXACT_UP_TO, as_text, category_order, raw_value
from elmlab.tables.column_schema import BLANK, ColumnSchema
from elmlab.tables.table import Column

MOST_ROWS = 32  # Beyond it, Arrow is quicker than a loop over the cells.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?")
_EPOCH = np.datetime64(0, "s")
_SECOND = np.timedelta64(1, "s")


def _is_missing(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (type(cell) is float and math.isnan(cell))


def _number(cell: Any) -> float | None:
    return float(cell) if type(cell) in (int, float) and abs(cell) < EXACT_UP_TO else None


def _days(cell: Any) -> float | None:
    if cell is pd.NaT:
        return math.nan
    if type(cell) is pd.Timestamp:
        return (cell.asm8 - _EPOCH) / _SECOND / dates.SECONDS_A_DAY
    if type(cell) is str and _ISO_DATE.fullmatch(cell):
        return dates.readings(cell).get("dmy")  # Both orders give the same.
    return None


def _text(cell: Any) -> str | None:
    if type(cell) in (str, bool) or _number(cell) is not None:
        return as_text(raw_value(cell))
    return None


# Each returns None for a cell that needs the general rules.
_READERS = {"number": _number, "date": _days, "text": _text}


def _has_mixed_types(cells: list[Any]) -> bool:
    return len({type(cell) for cell in cells if not pd.isna(cell)}) > 1


def _column(cells: list[Any], schema: ColumnSchema) -> Column | None:
    read = _READERS.get(schema.kind)
    if not read:
        return None
    missing = BLANK if schema.kind == "text" else math.nan
    values: list[Any] = [missing if _is_missing(cell) else read(cell) for cell in cells]
    if None in values or (len(cells) > 1 and _has_mixed_types(cells)):
        return None

    if schema.kind == "number":
        return Column(schema.name, "number", np.array(values))
    if schema.kind == "date":
        zones = {str(cell.tz or "") for cell in cells if type(cell) is pd.Timestamp} or {""}
        if zones not in ({""}, {schema.zone}):
            return None
        return Column(schema.name, "date", np.array(values), zone=zones.pop())

    categories = sorted(set(values) - {BLANK}, key=category_order)
    codes = [categories.index(text) if text else math.nan for text in values]
    return Column(schema.name, "text", np.array(codes, float), categories)


def _cells_by_column(frame: pd.DataFrame) -> list[list[Any]]:
    if len(frame) == 1:
        with suppress(ValueError):  # pandas may find no common type for the row.
            row = frame.iloc[0].tolist()
            return [[cell.item() if isinstance(cell, np.number | np.bool_) else cell] for cell in row]
    return frame.to_numpy(object).T.tolist()


def plain_columns(frame: pd.DataFrame, schemas: Sequence[ColumnSchema]) -> dict[str, Column | None]:
    """Return the wanted columns in the frame's order, with None for those that need the general rules.

    The result is empty unless the frame's labels are tidy and distinct, and all the wanted names are among them.
    """
    labels = frame.columns.tolist()
    wanted = {schema.name: schema for schema in schemas}
    are_tidy = all(type(label) is str and label and as_text(label) == label for label in labels)
    if not (are_tidy and len(set(labels)) == len(labels) and wanted.keys() <= set(labels)):
        return {}

    by_label = zip(labels, _cells_by_column(frame), strict=True)
    return {label: _column(cells, wanted[label]) for label, cells in by_label if label in wanted}
