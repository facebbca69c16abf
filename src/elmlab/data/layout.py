"""Find the table in a grid: past its title, without blank rows and columns, and with or without a header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import zip_longest

from elmlab.common.errors import InputError
from elmlab.data.dates import looks_like_date
from elmlab.data.grid import Grid, RawValue
from elmlab.data.numbers import is_missing, looks_numeric, tidy

_SAMPLE_ROWS = 100
_TOTAL = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt|average|mean|median|sd|std|min|max|count)(:| ?\(.*\))?"
)


def name_key(name: object) -> str:
    """Names match whatever their case and spacing."""
    return unicodedata.normalize("NFC", tidy(str(name))).casefold()


def as_text(cell: RawValue) -> str:
    return unicodedata.normalize("NFC", tidy(cell)) if isinstance(cell, str) else f"{cell:.16g}"


@dataclass(frozen=True)
class Layout:
    names: list[str]
    columns: list[tuple[RawValue, ...]]
    lines: list[int]
    header: str  # where the names came from, in words
    has_names: bool


def _is_filled(cell: RawValue) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def _n_filled(row: list[RawValue]) -> int:
    return sum(map(_is_filled, row))


def _is_value(cell: RawValue) -> bool:
    return looks_numeric(cell) or looks_like_date(cell)


class _Body:
    """What the data rows look like, judged from rows below any title."""

    def __init__(self, rows: list[list[RawValue]]) -> None:
        head = rows[:_SAMPLE_ROWS]
        sample = head[len(head) // 2 :]
        self.width = sorted(map(_n_filled, sample))[len(sample) // 2]
        self._occurrences = Counter(place for row in head for place in enumerate(row))
        self.value_columns = []
        for position, cells in enumerate(zip_longest(*sample, fillvalue="")):
            present = [cell for cell in cells if not is_missing(cell)]
            if 2 * sum(map(_is_value, present)) > len(present):
                self.value_columns.append(position)

    def count(self, row: list[RawValue]) -> tuple[int, int]:
        """Of the row's cells in the columns of numbers and dates: how many are such values, and how many words."""
        cells = [row[i] for i in self.value_columns if i < len(row) and not is_missing(row[i])]
        n_values = sum(map(_is_value, cells))
        return n_values, len(cells) - n_values

    def is_data(self, row: list[RawValue]) -> bool:
        """It has no word where the values are, and either a value or a category that recurs."""
        n_values, n_words = self.count(row)
        recurs = any(self._occurrences[place] > 1 for place in enumerate(row) if _is_filled(place[1]))
        return not n_words and (n_values > 0 or recurs)


def _counts_up(row: list[RawValue]) -> bool:
    """Like the names 0, 1, 2 that pandas gives, or like years."""
    numbers = [int(text) for text in map(as_text, row) if text.isdecimal() and len(text) < 5]
    if len(numbers) < max(2, sum(map(_is_value, row))) or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return False
    return numbers[0] == 0 or 1800 < numbers[0] < 2100


def _find_header(rows: list[list[RawValue]], lines: list[int], body: _Body, wanted: set[str]) -> tuple[int | None, int]:
    """The header's index, if there is one, and that of the first row after it."""

    def is_wide(row: list[RawValue]) -> bool:
        return 2 * _n_filled(row) > body.width

    head = rows[:_SAMPLE_ROWS]
    first_data = next((i for i, row in enumerate(head) if body.is_data(row) and is_wide(row)), len(head))
    for index, row in enumerate(head[: first_data + 1]):
        # A small number on its own is a position, not a name.
        expected = {name for name in wanted if len(wanted) > 1 or not name.isdecimal() or int(name) > len(row)}
        found = expected & {name_key(as_text(cell)).removeprefix(mark) for cell in row for mark in ("", "# ", "#")}
        if is_wide(row) and found and (found == expected or not body.is_data(row)):
            return index, index + 1
    above = [index for index in range(first_data) if is_wide(rows[index])]
    if not above:
        below = [cell for row in head[first_data + 1 :] for cell in row if looks_numeric(cell)]
        is_toy = len(head[first_data]) < 3 and all(as_text(cell).isdecimal() for cell in below) if below else True
        if not is_toy and _counts_up(head[first_data]) and not any(map(_counts_up, head[first_data + 1 :])):
            return first_data, first_data + 1
        # Sparse rows are data too; only words above them are a title.
        return None, next((i for i, row in enumerate(head) if body.is_data(row)), 0)
    index = max(above, key=lambda i: (not str(rows[i][0]).startswith("#"), min(_n_filled(rows[i]), body.width)))
    n_values, n_words = body.count(rows[index])
    if n_values >= max(1, n_words):
        raise InputError(
            f"line {lines[index]} mixes numbers and words, so it could be the header or data; "
            f"settle it with --header-line {lines[index]} or --no-header."
        )
    return index, index + 1


def _is_remark(row: list[RawValue], body: _Body, width: int) -> bool:
    """A comment, a footnote or a line of units: words, and no value where the values are."""
    n_values, n_words = body.count(row)
    is_short = _n_filled(row) == 1 and len(row) < width
    return not n_values and (n_words > 0 or is_short or str(row[0]).startswith("# "))


def _unique_names(header: list[RawValue], warnings: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for position, cell in enumerate(header, 1):
        name = as_text(cell) or f"column_{position}"
        while name_key(name) in names:
            warnings.append(f"Two columns are called {name!r}; the later one is read as '{name}_{position}'.")
            name = f"{name}_{position}"
        names[name_key(name)] = name
    return list(names.values())


def find_layout(grid: Grid, header_line: int | None, wanted: Collection[str], every_row: bool) -> Layout:
    """`wanted` are names that the header is expected to have. What is skipped is added to the grid's warnings.

    With `every_row`, as for predictions, any line below the header that has the table's fields stays a row.
    """
    keys = {name_key(name) for name in wanted}
    if grid.names is not None:
        if not grid.rows:
            raise InputError("it has no rows.")
        names = _unique_names(list(grid.names), grid.warnings)
        return Layout(names, list(zip(*grid.rows, strict=True)), list(grid.lines), "declared by the format", True)

    filled = [index for index, row in enumerate(grid.rows) if any(map(_is_filled, row))]
    rows, lines = [grid.rows[i] for i in filled], [grid.lines[i] for i in filled]
    if not rows:
        raise InputError("it is empty.")
    body = _Body(rows)
    if header_line is None:
        header_index, start = _find_header(rows, lines, body, keys)
    elif header_line == 0:
        header_index, start = None, 0
    elif header_line in lines:
        header_index, start = lines.index(header_line), lines.index(header_line) + 1
    else:
        raise InputError(f"--header-line {header_line} is blank, or past the end.")
    header = [] if header_index is None else list(rows[header_index])
    if header and str(header[0]).startswith("# ") and name_key(header[0]) not in keys:  # as NumPy's savetxt writes it
        header[0] = str(header[0])[2:]
    elif header[:1] == ["#"] and grid.delimiter == " " and len(header) == body.width + 1:
        del header[0]
    where = "none" if header_index is None else f"line {lines[header_index]}"

    if every_row:
        first = filled[start - 1] + 1 if header else filled[start]
        n_fields = max(len(header), body.width)
        kept_rows = [i for i in range(first, len(grid.rows)) if len(grid.rows[i]) > 1 or n_fields == 1]
        if lone := [grid.lines[i] for i in filled[start:] if len(grid.rows[i]) == 1 < n_fields]:
            grid.warnings.append(f"{len(lone)} lines have a single field, and get no row: {str(lone[:8])[1:-1]}.")
        rows, lines = [grid.rows[i] for i in kept_rows], [grid.lines[i] for i in kept_rows]
        if blank := [line for row, line in zip(rows, lines, strict=True) if not _n_filled(row)]:
            grid.warnings.append(
                f"{len(blank)} rows are empty, and count as all missing: lines {str(blank[:8])[1:-1]}."
            )
            rows = [row if _n_filled(row) else [""] * max(len(header), len(row)) for row in rows]
    else:
        rows, lines = _without_remarks(rows[start:], lines[start:], header, body, grid.warnings)
    if not rows:
        raise InputError("it has no rows of data.")
    if header and all(len(row) == len(header) + 1 and row[0] == str(n) for n, row in enumerate(rows, 1)):
        header.insert(0, "")  # R writes row names without a name for them.
    _check_lengths(rows, lines, header, where)
    padded = zip_longest(header, zip_longest(*rows, fillvalue=""), fillvalue="")
    kept = [(name, cells) for name, cells in padded if _is_filled(name) or any(map(_is_filled, cells))]
    names = _unique_names([name for name, _ in kept], grid.warnings)
    return Layout(names, [tuple(cells) or ("",) * len(rows) for _, cells in kept], lines, where, bool(header))


def _without_remarks(
    rows: list[list[RawValue]], lines: list[int], header: list[RawValue], body: _Body, warnings: list[str]
) -> tuple[list[list[RawValue]], list[int]]:
    skipped = {
        index
        for index, row in enumerate(rows)
        if row == header or (len(row) == 1 and str(row[0])[0] == "#" and not is_missing(row[0]))
    }
    width = max(len(header), body.width)
    if width > 1:
        for index in range(len(rows) - 1, max(0, len(rows) - 10), -1):
            label = next(filter(_is_filled, rows[index]))
            is_total = _TOTAL.fullmatch(as_text(label)) and not any(label in row for row in rows[:index][:_SAMPLE_ROWS])
            if not (is_total or (_is_remark(rows[index], body, width) and 2 * _n_filled(rows[index]) <= width)):
                break
            skipped.add(index)
        if header and rows and body.count(rows[0])[1] and _is_remark(rows[0], body, width):
            skipped.add(0)
    if not skipped:
        return rows, lines
    shown = ", ".join(str(lines[index]) for index in sorted(skipped)[:8])
    warnings.append(f"{len(skipped)} lines of comments, units, totals or repeated names were skipped: {shown}.")
    kept = [index for index in range(len(rows)) if index not in skipped]
    return [rows[i] for i in kept], [lines[i] for i in kept]


def _check_lengths(rows: list[list[RawValue]], lines: list[int], header: list[RawValue], where: str) -> None:
    """A field too many or too few shifts the values after it into the wrong columns."""
    model = header or rows[0]
    needed = max(position for position, cell in enumerate(model, 1) if _is_filled(cell) or not header)
    for row, line in zip(rows, lines, strict=True):
        if len(row) != len(model) and (len(row) < needed or any(map(_is_filled, row[needed:]))):
            raise InputError(
                f"line {line} has {len(row)} fields, but {f'the header ({where})' if header else f'line {lines[0]}'} "
                f"has {len(model)}. Mend the line, or set --delimiter or --header-line."
            )
