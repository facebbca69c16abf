"""Tell a table's header from its title and from its data."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from elmlab.common.errors import InputError
from elmlab.common.messages import Option
from elmlab.tables.cells.numbers import looks_numeric
from elmlab.tables.cells.text import RawValue, as_text, folded, is_mark
from elmlab.tables.inference.one_column import is_value

SAMPLE_ROWS = 100


def n_filled(row: list[RawValue]) -> int:
    return sum(cell != "" for cell in row)


class Body:
    """A body describes what the data rows look like, judged from rows below any title."""

    def __init__(self, head: list[list[RawValue]]) -> None:
        sample = head[len(head) // 2 :]
        self.width = sorted(map(n_filled, sample))[len(sample) // 2]
        self._occurrences = Counter(place for row in head for place in enumerate(row))
        self.value_columns = []
        for position, cells in enumerate(zip_longest(*sample, fillvalue="")):
            present = [cell for cell in cells if not is_mark(cell)]
            if 2 * sum(map(is_value, present)) > len(present):
                self.value_columns.append(position)

    def count(self, row: list[RawValue]) -> tuple[int, int]:
        """Return how many values and how many words the row has in the columns of numbers and dates."""
        cells = [row[i] for i in self.value_columns if i < len(row) and not is_mark(row[i])]
        n_values = sum(map(is_value, cells))
        return n_values, len(cells) - n_values

    def is_data(self, row: list[RawValue]) -> bool:
        """Return whether the row has no word where the values are, and either a value or a category that recurs."""
        n_values, n_words = self.count(row)
        recurs = any(self._occurrences[place] > 1 for place in enumerate(row) if place[1] != "")
        return not n_words and (n_values > 0 or recurs)

    def is_remark(self, row: list[RawValue], width: int) -> bool:
        """Return whether the row is a comment, a footnote or a line of units, with no value where the values are."""
        n_values, n_words = self.count(row)
        is_short = n_filled(row) == 1 and len(row) < width
        return not n_values and (n_words > 0 or is_short or str(row[0]).startswith("# "))


def _counts_up(row: list[RawValue]) -> bool:
    """Return whether the row counts up like the names 0, 1, 2 that pandas gives, or like years."""
    numbers = [int(text) for text in map(as_text, row) if text.isdecimal() and len(text) < 5]
    if len(numbers) < max(2, sum(map(is_value, row))) or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return numbers[0] == 0 or 1800 < numbers[0] < 2100


def find_header(
    head: list[list[RawValue]], lines: Sequence[int], body: Body, wanted: set[str]
) -> tuple[int | None, int]:
    """Return the header's index, or None if there is no header, and the index at which the rows start."""

    def is_wide(row: list[RawValue]) -> bool:
        return 2 * n_filled(row) > body.width

    first_data = next((i for i, row in enumerate(head) if body.is_data(row) and is_wide(row)), len(head))
    for index, row in enumerate(head[: first_data + 1]):
        # A small number on its own is a position, not a name.
        expected = {name for name in wanted if len(wanted) > 1 or not name.isdecimal() or int(name) > len(row)}
        found = expected & {folded(cell).removeprefix(mark) for cell in row for mark in ("", "# ", "#")}
        if is_wide(row) and found and (found == expected or not body.is_data(row)):
            return index, index + 1
    above = [index for index in range(first_data) if is_wide(head[index])]
    if not above:
        below = [cell for row in head[first_data + 1 :] for cell in row if looks_numeric(cell)]
        is_toy = len(head[first_data]) < 3 and all(as_text(cell).isdecimal() for cell in below) if below else True
        if not is_toy and _counts_up(head[first_data]) and not any(map(_counts_up, head[first_data + 1 :])):
            return first_data, first_data + 1
        # Sparse rows are data too; only words above them are a title.
        return None, next((i for i, row in enumerate(head) if body.is_data(row)), 0)
    index = max(above, key=lambda i: (not str(head[i][0]).startswith("#"), min(n_filled(head[i]), body.width)))
    n_values, n_words = body.count(head[index])
    if n_values >= max(1, n_words):
        raise InputError(
            f"line {lines[index]} mixes numbers and words, so it could be the header or data; settle it with ",
            Option("header_line", int(lines[index])),
            " or ",
            Option("no_header"),
            ".",
        )
    return index, index + 1
