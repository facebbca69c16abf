"""Tell a table's header from its title and from its data."""

from collections.abc import Sequence
from typing import NamedTuple

from elmlab.common.errors import InputError
from elmlab.common.messages import Option
from elmlab.io.layout.grid import Body, Row, n_filled
from elmlab.tables.cells.numbers import looks_numeric
from elmlab.tables.cells.text import as_text, folded
from elmlab.tables.inference.one_column import is_value

_YEARS = range(1801, 2100)  # that may name the first of a table's columns
_YEAR_DIGITS = 4  # A longer number names no column.
_FEWEST_COUNTED_NAMES = 3  # Among whole numbers, a shorter row such as 0, 1 counts up by chance.


class TableStart(NamedTuple):
    """These are positions among a grid's filled rows."""

    header: int | None  # None if the table has none
    first_row: int

    @classmethod
    def with_header(cls, header: int) -> "TableStart":
        return cls(header, header + 1)


def _counts_up(row: Row) -> bool:
    """Return whether the row counts up like the names 0, 1, 2 that pandas gives, or like years."""
    texts = [as_text(cell) for cell in row]
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) <= _YEAR_DIGITS]
    n_values = sum(is_value(cell) for cell in row)
    if len(numbers) < max(2, n_values):
        return False
    first = numbers[0]
    are_consecutive = numbers == list(range(first, first + len(numbers)))
    return are_consecutive and (first == 0 or first in _YEARS)


def _has_counted_names(row: Row, rows_below: list[Row]) -> bool:
    """Return whether a row that looks like data is a header such as 0, 1, 2, or 2021, 2022, 2023."""
    numbers_below = [cell for other in rows_below for cell in other if looks_numeric(cell)]
    if not numbers_below:
        return False
    if len(row) < _FEWEST_COUNTED_NAMES and all(as_text(cell).isdecimal() for cell in numbers_below):
        return False
    return _counts_up(row) and not any(_counts_up(other) for other in rows_below)


def _has_wanted_names(row: Row, wanted: set[str], body: Body) -> bool:
    # A small number on its own is a position, not a name.
    expected = {name for name in wanted if len(wanted) > 1 or not name.isdecimal() or int(name) > len(row)}
    names = {folded(cell).removeprefix(prefix) for cell in row for prefix in ("", "# ", "#")}
    found = expected & names
    return bool(found) and (found == expected or not body.is_data(row))


def _first_wide_data_row(head: list[Row], body: Body) -> int:
    """Return the row's position, or the number of rows if none is such."""
    for position, row in enumerate(head):
        if body.is_data(row) and body.is_wide(row):
            return position
    return len(head)


def _start_without_words_above(head: list[Row], first_data: int, body: Body) -> TableStart:
    if _has_counted_names(head[first_data], head[first_data + 1 :]):
        return TableStart.with_header(first_data)
    # Sparse rows are data too; only words above them are a title.
    for position, row in enumerate(head):
        if body.is_data(row):
            return TableStart(header=None, first_row=position)
    return TableStart(header=None, first_row=0)


def find_header(head: list[Row], lines: Sequence[int], body: Body, wanted: set[str]) -> TableStart:
    """Find where the table starts among the first filled rows. The header should have the folded names `wanted`."""
    first_data = _first_wide_data_row(head, body)
    for position, row in enumerate(head[: first_data + 1]):
        if body.is_wide(row) and _has_wanted_names(row, wanted, body):
            return TableStart.with_header(position)

    candidates = [position for position in range(first_data) if body.is_wide(head[position])]
    if not candidates:
        return _start_without_words_above(head, first_data, body)

    def likelihood(position: int) -> tuple[bool, int]:
        row = head[position]
        is_comment = str(row[0]).startswith("#")
        return not is_comment, min(n_filled(row), body.width)

    header = max(candidates, key=likelihood)
    n_values, n_words = body.count(head[header])
    if n_values >= max(1, n_words):
        raise InputError(
            f"line {lines[header]} mixes numbers and words, so it could be the header or data; settle it with ",
            Option("header_line", int(lines[header])),
            " or ",
            Option("no_header"),
            ".",
        )
    return TableStart.with_header(header)
