"""Read text whose fields are separated by commas, semicolons, tabs, bars or spaces."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, Option, WarningKind
from elmlab.io import limits
from elmlab.io.layout.grid import Grid
from elmlab.tables.byte_counts import count_bytes
from elmlab.tables.cells.numbers import looks_numeric
from elmlab.tables.raw import arrow_series

_ONE_COLUMN = "\x1f"
_DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space", _ONE_COLUMN: "nothing"}
_END = "\x1e"  # A record of its own after the last line, unless an open quote swallows it.
_SAMPLE_BYTES, _SAMPLE_RECORDS = 1 << 20, 300
_MOSTLY_WORDS = 0.3
_MOSTLY_CLOSED = 0.9  # of the fields that start with an apostrophe. Excel's mark for text, as in '007, is never closed.
_TITLE_LINES = 2  # So few lines without a # may be just a title and the header.


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of the line on which each record starts, and the record. Empty lines are skipped."""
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


def _fitness(records: list[list[str]], delimiter: str) -> float:
    """Score a delimiter highly if it gives the lines one length, gives numbers, and parts the header's words too."""
    if not records:
        return -1
    length, n_regular = Counter(map(len, reversed(records))).most_common(1)[0]
    cells = [cell for record in records[-50:] for cell in record[:200] if cell.strip()]
    # By characters, since cutting at decimal commas also leaves a few short numbers.
    numeric = sum(len(cell) for cell in cells if looks_numeric(cell)) / max(1, sum(map(len, cells)))
    if delimiter == _ONE_COLUMN:
        return 2 * numeric
    is_one_column_of_phrases = length == 2 and n_regular < len(records) and numeric < _MOSTLY_WORDS  # like "Site 1"
    if length == 1 or (delimiter == " " and (not numeric or is_one_column_of_phrases)):
        return -1
    inner = [cell for record in records[-50:] for cell in record[:-1]]
    if delimiter == " " and 2 * sum(cell.endswith((",", ";", "|")) for cell in inner) > len(inner):
        return -1  # The spaces pad another delimiter.
    # Spaces also stand inside names and values, so they lose against any mark that parts every line alike.
    table = list(dropwhile(lambda record: len(record) != length, records))
    has_header = len(table) > 1 and not any(map(looks_numeric, table[0]))
    parts_all = delimiter != " " and has_header and all(len(record) == length for record in table)
    return n_regular / len(records) + numeric + parts_all


def _score(sample: str, delimiter: str) -> float:
    """Score a delimiter on a sample, in which lines that start with # may be comments, or rows that start like #1."""
    everything = []
    with suppress(InputError):  # The sample may end inside a quote.
        for _, record in islice(_records(sample, delimiter), _SAMPLE_RECORDS):
            if any(record):
                everything.append(record)
    uncommented = [record for record in everything if not record[0].startswith("#")]
    has_plain_rows = len(uncommented) > _TITLE_LINES or everything[-1:] == uncommented[-1:]
    return _fitness(uncommented if has_plain_rows else everything, delimiter)


def _delimiter(text: bytes, given: str | None, decimal: str | None) -> str:
    if given is None:
        sample = text[:_SAMPLE_BYTES].decode(errors="ignore")
        candidates = [mark for mark in _DELIMITERS if mark != decimal or b'"' in text]
        return max(candidates, key=lambda candidate: _score(sample, candidate))
    delimiter = ({name: mark for mark, name in _DELIMITERS.items()} | {"\\t": "\t"}).get(given, given)
    if len(delimiter) != 1 or delimiter in '"\n':
        raise InputError(Option("delimiter"), f" must be one character, tab or space, not {given!r}.")
    return delimiter


def _with_double_quotes(text: bytes, delimiter: str) -> bytes:
    """Requote a file whose fields stand in single quotes, as Weka and SQL tools write them."""
    sample, mark = text[:_SAMPLE_BYTES], re.escape(delimiter.encode())
    if b"'" not in sample:
        return text
    start = rb"(?m)(^ *|%b *)" % mark
    quoted = re.compile(start + rb"'(.*?)'(?= *(?:%b|$))" % mark)
    if re.search(start + b'"', sample) or len(quoted.findall(sample)) <= _MOSTLY_CLOSED * len(
        re.findall(start + b"'", sample)
    ):
        return text

    def requoted(field: re.Match[bytes]) -> bytes:
        return b'%b"%b"' % (field[1], re.sub(rb"['\\]'", b"'", field[2]).replace(b'"', b'""'))

    # Apostrophes that only look like a pair would join two fields.
    before, after = (_score(own.decode(errors="ignore"), delimiter) for own in (sample, quoted.sub(requoted, sample)))
    return quoted.sub(requoted, text) if after >= before else text


def _read_regular(text: bytes, delimiter: str, n_lines: int) -> list[pa.ChunkedArray] | None:
    """Return the columns as Arrow reads them, or None unless every line is one record and all have the same fields."""
    has_odd_quotes = b'"' in text and (b' "' in text or count_bytes(text, b'"')[0] % 2)
    if delimiter == " " or not delimiter.isascii() or has_odd_quotes:
        return None
    first_line = text[:_SAMPLE_BYTES].partition(b"\n")[0]
    names = list(map(str, range(first_line.count(delimiter.encode()) + 1)))  # at least as many as it has fields
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(autogenerate_column_names=True),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(column_types={f"f{name}": pa.string() for name in names}, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    end = text[-_SAMPLE_BYTES:]
    n_lines -= len(end) - len(end.rstrip(b"\n"))
    return table.columns if table.num_rows == n_lines and table.num_columns <= len(names) else None


def _run_on_quotes(records: dict[int, list[str]]) -> tuple[DataWarning, ...]:
    """Return a warning about the first record that spans several lines, if there is one."""
    for line, record in records.items():
        if any("\n" in field for field in record):
            message = f"A quoted field runs on from line {line}; if that quote is a stray one, rows are lost in it."
            return (DataWarning(WarningKind.LAYOUT, message),)
    return ()


def _read_irregular(text: str, delimiter: str) -> tuple[list[pa.Array], pd.Index, np.ndarray, tuple[DataWarning, ...]]:
    """Return the columns, each record's line, each record's number of fields, and any warnings."""
    records = dict(_records(text, delimiter))
    n_fields = np.array([len(record) for record in records.values()], int)
    limits.check_shape(len(records), int(n_fields.max(initial=0)))
    warnings = _run_on_quotes(records) if '"' in text else ()
    columns = [pa.array(cells) for cells in zip_longest(*records.values(), fillvalue="")]
    return columns, pd.Index(list(records)), n_fields, warnings


def read_delimited(text: bytes, delimiter: str | None, decimal: str | None) -> Grid:
    """Split the text into a grid of cells. `text` is UTF-8, with lines that end in a line feed."""
    if declared := re.match(rb'(?i)"?sep=([ -~\t])"?.*', text):  # Excel's own hint
        text, delimiter = text[declared.end() :], delimiter or declared[1].decode()
    delimiter = _delimiter(text, delimiter, decimal)
    text = _with_double_quotes(text, delimiter)
    n_breaks, n_delimiters = count_bytes(text, b"\n" + delimiter.encode()[-1:])
    n_lines = n_breaks + 1
    if delimiter == " ":  # Columns may be padded, so spaces cannot be counted.
        width = max((len(line.split()) for line in text[:_SAMPLE_BYTES].split(b"\n")[-3:]), default=1)
    else:
        width = n_delimiters // (n_lines - text.endswith(b"\n") or 1) + 1
    limits.check_shape(n_lines, width)

    warnings: tuple[DataWarning, ...] = ()
    if columns := _read_regular(text, delimiter, n_lines):
        lines = pd.RangeIndex(1, len(columns[0]) + 1)
        n_fields = np.full(len(columns[0]), len(columns))
    else:
        columns, lines, n_fields, warnings = _read_irregular(text.decode(), delimiter)
    has_padding = not text.isascii() or any(space in text for space in b" \t" if chr(space) != delimiter)
    trimmed = []
    while columns:  # One at a time, so that no second copy of the table is made.
        cells = columns.pop(0)
        if has_padding or delimiter == " ":
            cells = pc.utf8_trim_whitespace(cells)
        trimmed.append(arrow_series(cells, lines))
    description = f"text, fields separated by {_DELIMITERS.get(delimiter, repr(delimiter))}"
    return Grid(trimmed, n_fields, description, delimiter, warnings)
