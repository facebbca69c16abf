"""Warn about new rows that are unlike the training rows."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import first_few, rows_in_words
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.tables.cells.numbers import FLAGS
from elmlab.tables.cells.text import is_mark
from elmlab.tables.column_schema import BLANK, ColumnSchema
from elmlab.tables.table import MILLISECONDS_A_DAY, Column, Table

_ROUNDING = float(np.finfo(np.float32).eps)  # A training value that was saved as a float32 is not outside.
_MILLISECOND = 1 / MILLISECONDS_A_DAY  # in days: what a date or a time keeps in a DataFrame
_COLUMNS_IN_DETAIL = 5


class _Excess(NamedTuple):
    distance: float  # of the farthest value, in widths of the training range
    name: str
    in_words: str
    is_outside: np.ndarray


def _excess(column: Column, low: float, high: float) -> _Excess | None:
    if not (np.fmin.reduce(column.values, initial=low) < low or np.fmax.reduce(column.values, initial=high) > high):
        return None
    beyond = np.fmax(np.maximum(low - column.values, column.values - high), 0)
    is_outside = beyond > (_ROUNDING * np.abs(column.values) if column.kind == "number" else _MILLISECOND)
    if not is_outside.any():
        return None
    row, spelled = int(beyond.argmax()), column.spelled
    in_words = f"{spelled(column.values[row])} in row {row + 1} (training: {spelled(low)} to {spelled(high)})"
    return _Excess(beyond[row] / ((high - low) or 1), column.name, in_words, is_outside)


def outside_range(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    """Yield one warning if any values lie outside the training range. The column that is farthest out comes first."""
    found = (_excess(table[s.name], s.low, s.high) for s in schemas if s.low is not None and s.high is not None)
    if not (excesses := sorted(filter(None, found), key=lambda excess: -excess.distance)):
        return
    n_rows = np.any([excess.is_outside for excess in excesses], axis=0).sum()
    details = [f"{excess.name!r} is {excess.in_words}" for excess in excesses[:_COLUMNS_IN_DETAIL]]
    if others := excesses[_COLUMNS_IN_DETAIL:]:
        details.append(f"also {', '.join(repr(excess.name) for excess in others)}")
    message = (
        f"{n_rows} of {len(table)} rows {'is' if n_rows == 1 else 'are'} outside the training range, where "
        f"predictions are less reliable: {'; '.join(details)}."
    )
    yield DataWarning(WarningKind.OUTSIDE_RANGE, message)


def _category_warnings(column: Column, schema: ColumnSchema) -> Iterator[DataWarning]:
    unseen, recased = [], []
    for code, (category, place) in enumerate(zip(column.categories, schema.places(column.categories), strict=True)):
        if place >= 0 and schema.categories[place] == category:
            continue
        if is_mark(category) or (category.casefold() in FLAGS and place >= 0):  # Programs respell these.
            continue
        if place < 0:
            unseen.append(code)
        elif (known := schema.categories[place]).casefold() == category.casefold():
            recased.append((category, known))
    if unseen := np.intersect1d(unseen, column.codes).tolist() if unseen else []:  # A category may have no row.
        shown, rows = first_few([column.categories[code] for code in unseen]), np.isin(column.values, unseen).sum()
        message = (
            f"Column {column.name!r} has categories unseen in training, in {rows_in_words(rows)}, "
            f"which get the average of the known ones: {shown}{'' if shown.endswith('...') else '.'}"
        )
        yield DataWarning(WarningKind.UNSEEN_CATEGORY, message, column.name)
    if recased:
        message = (
            f"Column {column.name!r} has categories that are unseen in training but for their letter case, and they "
            f"are read as the known ones, such as {recased[0][0]!r} as {recased[0][1]!r}."
        )
        yield DataWarning(WarningKind.UNSEEN_CATEGORY, message, column.name)


def unseen_categories(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    for schema in schemas:
        if schema.kind == "text" and schema.categories:
            yield from _category_warnings(table[schema.name], schema)


def new_row_warnings(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    gaps = np.array([np.isnan(table[schema.name].values) for schema in schemas]).reshape(len(schemas), len(table))
    for schema in compress(schemas, np.ravel(gaps.all(axis=1))):
        if len(table) > 1 or BLANK not in schema.categories:
            message = f"The input {schema.name!r} is empty{' in every row' if len(table) > 1 else ''}."
            yield DataWarning(WarningKind.EMPTY_INPUT, message, schema.name)
    is_empty = gaps.all(axis=0)
    if is_empty.any() and len(schemas) > 1:  # such as a line of units
        rows = first_few(table.row_numbers[is_empty].tolist())
        message = f"These rows have no input at all, so their prediction means little: {rows}"
        yield DataWarning(WarningKind.EMPTY_INPUT, message)
    yield from unseen_categories(table, schemas)
    yield from outside_range(table, schemas)
