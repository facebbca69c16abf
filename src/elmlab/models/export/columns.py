"""Turn the graph's inputs into a typed table of symbols, which the models' own encoders then take."""

from typing import Any

import numpy as np

from elmlab.tables.cells.dates import SECONDS_A_DAY
from elmlab.tables.cells.text import as_text
from elmlab.tables.clocks import changes_of_offset, clock_days
from elmlab.tables.column_schema import BLANK, UNSEEN, ColumnSchema
from elmlab.tables.inference.missing import MissingTokens
from elmlab.tables.options import ReadOptions
from elmlab.tables.table import MILLISECONDS_A_DAY, Column

MEANINGS = {
    "number": "NaN is a gap",
    "text": "an empty string is a gap",
    "date": "seconds since 1970 on the table's clock; NaN is a gap",
    "time": "seconds, since midnight if it is a time of day; NaN is a gap",
    "duration": "seconds; NaN is a gap",
}


def symbolic_column(schema: ColumnSchema, cells: Any, reading: ReadOptions, in_utc: bool) -> Column:
    """Return the column for an input (rows x 1). Its dates are on the table's clock, or else `in_utc`.

    The user's own marks for missing values, which `reading` has, are gaps.
    """
    if schema.kind == "text":
        categories = list(dict.fromkeys([UNSEEN, BLANK, *schema.categories]))
        codes = {category: float(code) for code, category in enumerate(categories) if code}
        codes |= dict.fromkeys(map(as_text, reading.missing), codes[BLANK])
        return Column(
            schema.name, "text", (cells == np.array(list(codes), object)) @ np.r_[*codes.values()], categories
        )
    values = cells[:, 0] if schema.kind == "number" else cells[:, 0] / SECONDS_A_DAY
    values = MissingTokens(reading).as_nan(values, schema.kind)
    if schema.kind == "date" and schema.zone and in_utc:
        starts, steps = changes_of_offset(schema.zone)
        values -= (values[:, None] >= starts) @ steps
    return Column(schema.name, schema.kind, values)


def graph_input(column: Column, schema: ColumnSchema) -> np.ndarray:
    """Return a typed column as the graph takes it, with known categories in the training rows' spelling."""
    if column.kind == "text":
        spelled = schema.with_our_categories(column)
        return np.array([*spelled.categories, BLANK], object)[spelled.codes][:, None]
    if column.kind == "number":
        return column.values[:, None]
    return (clock_days(column) * MILLISECONDS_A_DAY).round()[:, None] / 1000
