"""Warnings about new rows that are unlike the training rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elmlab.common.errors import first_few, rows_in_words
from elmlab.data.encoding import BLANK, ColumnEncoding
from elmlab.tables.cells.text import is_mark
from elmlab.tables.table import Column, Table

_ROUNDING = float(np.finfo(np.float32).eps)  # A training value that was saved as a float32 is not outside.
_MILLISECOND = 1e-3 / 86_400  # in days: what a date or a time keeps in a DataFrame
_COLUMNS_IN_DETAIL = 5


class _Excess(NamedTuple):
    distance: float  # of the farthest value, in widths of the training range
    name: str
    in_words: str
    is_outside: np.ndarray


def _excess(column: Column, low: float, high: float) -> _Excess | None:
    beyond = np.nan_to_num(np.maximum(low - column.values, column.values - high))
    is_outside = beyond > (_ROUNDING * np.abs(column.values) if column.kind == "number" else _MILLISECOND)
    if not is_outside.any():
        return None
    row, spelled = int(beyond.argmax()), column.spelled
    in_words = f"{spelled(column.values[row])} in row {row + 1} (training: {spelled(low)} to {spelled(high)})"
    return _Excess(beyond[row] / ((high - low) or 1), column.name, in_words, is_outside)


def outside_range(table: Table, encodings: Sequence[ColumnEncoding]) -> Iterator[str]:
    """One warning, which starts with the column that is farthest out."""
    found = (_excess(table[e.name], e.low, e.high) for e in encodings if e.low is not None and e.high is not None)
    if not (excesses := sorted(filter(None, found), key=lambda excess: -excess.distance)):
        return
    n_rows = np.any([excess.is_outside for excess in excesses], axis=0).sum()
    details = [f"{excess.name!r} is {excess.in_words}" for excess in excesses[:_COLUMNS_IN_DETAIL]]
    if others := excesses[_COLUMNS_IN_DETAIL:]:
        details.append(f"also {', '.join(repr(excess.name) for excess in others)}")
    yield (
        f"{n_rows} of {len(table)} rows {'is' if n_rows == 1 else 'are'} outside the training range, where "
        f"predictions are less reliable: {'; '.join(details)}."
    )


def unseen_categories(table: Table, encodings: Sequence[ColumnEncoding]) -> Iterator[str]:
    for encoding in encodings:
        column = table[encoding.name]
        places = zip(column.categories, encoding.places(column.categories), strict=True)
        unseen = [code for code, (category, place) in enumerate(places) if place < 0 and not is_mark(category)]
        if unseen and encoding.kind == "text":
            shown = first_few([column.categories[code] for code in unseen])
            rows = rows_in_words(np.isin(column.values, unseen).sum())
            yield (
                f"Column {column.name!r} has categories unseen in training, in {rows}, "
                f"which get the average of the known ones: {shown}{'' if shown.endswith('...') else '.'}"
            )


def surprises(table: Table, encodings: Sequence[ColumnEncoding]) -> Iterator[str]:
    for encoding in encodings:
        if np.isnan(table[encoding.name].values).all() and (len(table) > 1 or BLANK not in encoding.categories):
            yield f"The input {encoding.name!r} is empty{' in every row' if len(table) > 1 else ''}."
    is_empty = np.all([np.isnan(table[encoding.name].values) for encoding in encodings], axis=0)
    if is_empty.any() and len(encodings) > 1:  # such as a line of units
        rows = first_few(table.row_numbers[is_empty].tolist())
        yield f"These rows have no input at all, so their prediction means little: {rows}"
    yield from unseen_categories(table, encodings)
    yield from outside_range(table, encodings)
