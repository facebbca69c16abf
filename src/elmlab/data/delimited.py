"""Text whose fields are parted by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from elmlab.common.errors import InputError
from elmlab.data import limits
from elmlab.data.grid import Grid
from elmlab.data.numbers import looks_numeric

_ONE_COLUMN = "\x1f"
_DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space", _ONE_COLUMN: "nothing"}
_END = "\x1e"  # A record of its own after the last line, unless an open quote swallows it.
_SAMPLE_CHARACTERS, _SAMPLE_RECORDS = 1 << 20, 300


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record but empty lines, with the line on which it starts."""
    lines: Any = chain((line[0] for line in re.finditer(r".+\n?|\n", text)), [_END])
    if delimiter == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip(" \n") + "\n" for line in lines)
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for record in reader:
            if record == [_END]:
                return
            if record and _END in record[-1]:
                break
            if record:
                yield line, record
            line = reader.line_num + 1
    except csv.Error:
        pass
    raise InputError(f"line {line} opens a quote that is never closed, or has a field of over 128 kB.")


def _fitness(sample: str, delimiter: str) -> float:
    """High if the delimiter gives the lines one length, and gives numbers."""
    records = []
    try:
        for _, record in islice(_records(sample, delimiter), _SAMPLE_RECORDS):
            if any(record) and not record[0].startswith("#"):
                records.append(record)
    except InputError:  # The sample may end inside a quote.
        pass
    if not records:
        return -1
    length, n_regular = Counter(map(len, reversed(records))).most_common(1)[0]
    cells = [cell for record in records[-50:] for cell in record[:200] if cell.strip()]
    # By characters, since cutting at decimal commas also leaves a few short numbers.
    numeric = sum(len(cell) for cell in cells if looks_numeric(cell)) / max(1, sum(map(len, cells)))
    if delimiter == _ONE_COLUMN:
        return 2 * numeric
    return n_regular / len(records) + numeric if length > 1 and (numeric or delimiter != " ") else -1


def read_delimited(text: str, delimiter: str | None, decimal: str | None) -> Grid:
    if declared := re.match(r'(?i)"?sep=(.)"?.*', text):  # Excel's own hint
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    if delimiter is None:
        candidates = [mark for mark in _DELIMITERS if mark != decimal or '"' in text]
        delimiter = max(candidates, key=lambda candidate: _fitness(text[:_SAMPLE_CHARACTERS], candidate))
    else:
        delimiter = ({name: mark for mark, name in _DELIMITERS.items()} | {"\\t": "\t"}).get(delimiter, delimiter)
        if len(delimiter) != 1 or delimiter in '"\n':
            raise InputError(f"--delimiter must be one character, tab or space, not {delimiter!r}.")

    n_lines = text.count("\n") + 1
    if delimiter == " ":  # Columns may be padded, so spaces cannot be counted.
        width = max((len(line.split()) for line in text[:_SAMPLE_CHARACTERS].split("\n")[-3:]), default=1)
    else:
        width = text.count(delimiter) // n_lines + 1
    limits.check_shape(n_lines, width)
    lines, rows = [], []
    for line, record in _records(text, delimiter):
        lines.append(line)
        rows.append(record)
    description = f"text, fields parted by {_DELIMITERS.get(delimiter, repr(delimiter))}"
    grid = Grid(rows, lines, description, delimiter=delimiter)  # type: ignore[arg-type]
    if '"' in text and (long := [n for n, row in zip(lines, rows, strict=True) if any("\n" in cell for cell in row)]):
        grid.warnings.append(
            f"A quoted field runs on from line {long[0]}; if that quote is a stray one, rows are lost in it."
        )
    return grid
