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

# How each kind of column is fed. The graph's metadata has these words.
MEANINGS = {
    "number": "NaN is a gap",
    "text": "an empty string is a gap",
    "date": "seconds since 1970 on the table's clock; NaN is a gap",
    "time": "seconds, since midnight if it is a time of day; NaN is a gap",
    "duration": "seconds; NaN is a gap",
}


def _text_column(schema: ColumnSchema, symbol: Any, reading: ReadOptions) -> Column:
    """Return the column of codes for an input of strings. A string that matches no category gets 0, for unseen."""
    categories = [UNSEEN, BLANK]
    categories += [category for category in schema.categories if category not in (UNSEEN, BLANK)]
    code_of = {category: float(code) for code, category in enumerate(categories) if category != UNSEEN}
    for token in reading.missing:
        code_of[as_text(token)] = code_of[BLANK]

    matches = symbol == np.array(list(code_of), object)
    codes = matches @ np.array(list(code_of.values()))
    return Column(schema.name, "text", codes, categories)


def symbolic_column(schema: ColumnSchema, symbol: Any, reading: ReadOptions, in_utc: bool) -> Column:
    """Return the column for an input (rows x 1). Its dates are on the table's clock, or else `in_utc`.

    The user's missing tokens, which `reading` has, become missing values.
    """
    if schema.kind == "text":
        return _text_column(schema, symbol, reading)

    values = symbol[:, 0]
    if schema.kind != "number":
        values = values / SECONDS_A_DAY
    values = MissingTokens(reading).as_nan(values, schema.kind)
    if schema.kind == "date" and schema.zone and in_utc:
        starts, steps = changes_of_offset(schema.zone)
        values -= (values[:, None] >= starts) @ steps
    return Column(schema.name, schema.kind, values)


def graph_input(column: Column, schema: ColumnSchema) -> np.ndarray:
    """Return a typed column as the graph takes it, with known categories written as in the training rows."""
    if column.kind == "text":
        matched = schema.with_our_categories(column)
        strings = np.array([*matched.categories, BLANK], object)  # A missing value's code is -1.
        return strings[matched.codes][:, None]
    if column.kind == "number":
        return column.values[:, None]
    milliseconds = (clock_days(column) * MILLISECONDS_A_DAY).round()
    return milliseconds[:, None] / 1000
