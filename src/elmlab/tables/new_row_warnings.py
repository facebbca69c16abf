"""Warn about new rows that are unlike the training rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import first_few, rows_in_words
from elmlab.common.messages import DataWarning, WarningKind
from elmlab.tables.cells.numbers import FLAGS
from elmlab.tables.cells.text import is_missing_token
from elmlab.tables.column_schema import BLANK, ColumnSchema
from elmlab.tables.table import MILLISECONDS_A_DAY, Column, Table

_ROUNDING = float(np.finfo(np.float32).eps)  # A training value that was saved as a float32 is not outside.
_MILLISECOND = 1 / MILLISECONDS_A_DAY  # in days: what a date or a time keeps in a DataFrame
_COLUMNS_IN_DETAIL = 5  # Further ones are only named, so that the warning stays readable.


class _Excess(NamedTuple):
    distance: float  # of the farthest value, in widths of the training range
    name: str
    in_words: str
    is_outside: np.ndarray


def _excess(column: Column, low: float, high: float) -> _Excess | None:
    """Describe the column's values outside the range, if it has any."""
    values = column.values
    if np.fmin.reduce(values, initial=low) >= low and np.fmax.reduce(values, initial=high) <= high:
        return None

    beyond = np.fmax(np.maximum(low - values, values - high), 0)
    tolerance = _ROUNDING * np.abs(values) if column.kind == "number" else _MILLISECOND
    is_outside = beyond > tolerance
    if not is_outside.any():
        return None

    row = int(beyond.argmax())
    training_range = f"{column.format_value(low)} to {column.format_value(high)}"
    in_words = f"{column.format_value(values[row])} in row {row + 1} (training: {training_range})"
    width = (high - low) or 1
    return _Excess(beyond[row] / width, column.name, in_words, is_outside)


def outside_range(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    """Yield one warning if any values lie outside the training range. The column that is farthest out comes first."""
    excesses = []
    for schema in schemas:
        if schema.low is not None and schema.high is not None:
            excess = _excess(table[schema.name], schema.low, schema.high)
            if excess:
                excesses.append(excess)
    if not excesses:
        return
    excesses.sort(key=lambda excess: -excess.distance)

    details = [f"{excess.name!r} is {excess.in_words}" for excess in excesses[:_COLUMNS_IN_DETAIL]]
    other_names = [repr(excess.name) for excess in excesses[_COLUMNS_IN_DETAIL:]]
    if other_names:
        details.append(f"also {', '.join(other_names)}")
    n_rows = np.any([excess.is_outside for excess in excesses], axis=0).sum()
    are = "is" if n_rows == 1 else "are"
    message = (
        f"{n_rows} of {len(table)} rows {are} outside the training range, where predictions are less reliable: "
        f"{'; '.join(details)}."
    )
    yield DataWarning(WarningKind.OUTSIDE_RANGE, message)


def _unseen(column: Column, codes: list[int]) -> Iterator[DataWarning]:
    codes = np.intersect1d(codes, column.codes).tolist()  # A category may have no row.
    if not codes:
        return
    n_rows = np.isin(column.values, codes).sum()
    shown = first_few([column.categories[code] for code in codes])
    full_stop = "" if shown.endswith("...") else "."
    message = (
        f"Column {column.name!r} has categories unseen in training, in {rows_in_words(n_rows)}, "
        f"which get the average of the known ones: {shown}{full_stop}"
    )
    yield DataWarning(WarningKind.UNSEEN_CATEGORY, message, column.name)


def _category_warnings(column: Column, schema: ColumnSchema) -> Iterator[DataWarning]:
    unseen_codes = []
    in_another_case = []
    for code, index in enumerate(schema.indices(column.categories)):
        category = column.categories[code]
        known = schema.categories[index] if index >= 0 else None
        if known == category or is_missing_token(category):
            continue
        if known is None:
            unseen_codes.append(code)
        elif known.casefold() == category.casefold() and category.casefold() not in FLAGS:  # Each program has its TRUE.
            in_another_case.append((category, known))

    if unseen_codes:
        yield from _unseen(column, unseen_codes)
    if in_another_case:
        category, known = in_another_case[0]
        message = (
            f"Column {column.name!r} has categories that are unseen in training but for their letter case, and they "
            f"are read as the known ones, such as {category!r} as {known!r}."
        )
        yield DataWarning(WarningKind.UNSEEN_CATEGORY, message, column.name)


def unseen_categories(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    for schema in schemas:
        if schema.kind == "text" and schema.categories:
            yield from _category_warnings(table[schema.name], schema)


def _empty_inputs(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    """Yield warnings about columns, and about rows, in which every value is missing."""
    is_missing = np.array([np.isnan(table[schema.name].values) for schema in schemas], bool)  # columns x rows
    is_missing = is_missing.reshape(len(schemas), len(table))

    is_empty_column = np.ravel(is_missing.all(axis=1))
    for schema, is_empty in zip(schemas, is_empty_column, strict=True):
        if not is_empty:
            continue
        if len(table) > 1:
            yield DataWarning(WarningKind.EMPTY_INPUT, f"The input {schema.name!r} is empty in every row.", schema.name)
        elif BLANK not in schema.categories:
            yield DataWarning(WarningKind.EMPTY_INPUT, f"The input {schema.name!r} is empty.", schema.name)

    is_empty_row = is_missing.all(axis=0)
    if is_empty_row.any() and len(schemas) > 1:  # such as a line of units
        rows = first_few(table.row_numbers[is_empty_row].tolist())
        message = f"These rows have no input at all, so their prediction means little: {rows}"
        yield DataWarning(WarningKind.EMPTY_INPUT, message)


def new_row_warnings(table: Table, schemas: Sequence[ColumnSchema]) -> Iterator[DataWarning]:
    yield from _empty_inputs(table, schemas)
    yield from unseen_categories(table, schemas)
    yield from outside_range(table, schemas)
