"""Open a file, whatever its name says, and hand it to the reader of its format."""

import codecs
import gzip
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from bs4 import UnicodeDammit

from elmlab.common.errors import InputError
from elmlab.common.messages import Message, Option
from elmlab.io import limits
from elmlab.io.formats.arff import read_arff
from elmlab.io.formats.delimited import read_delimited
from elmlab.io.formats.excel import read_workbook
from elmlab.io.formats.parquet import read_parquet
from elmlab.io.layout.finding import find_table
from elmlab.io.layout.grid import Grid
from elmlab.tables.options import ReadOptions
from elmlab.tables.raw import RawTable
from elmlab.tables.untyped import UntypedTable

_NOT_TEXT = Message(
    "it is not text in UTF-8, UTF-16 or Windows-1252; name its encoding, as in ", Option("encoding", "utf-16-le"), "."
)
_OTHER_FORMATS = {b"%PDF": "a PDF", b"BZh9": "bzip2", b"\xfd7zXZ": "xz", b"\x1f\x8b": "gzipped twice", b'{"': "JSON"}


def _content(path: Path) -> bytes:
    limits.check_file(path)
    with path.open("rb") as stream:
        if stream.read(2) != b"\x1f\x8b":
            return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            while stream.read(1 << 22):  # Measured before it is held.
                limits.check_size(stream.tell(), unpacked=True)
            size = stream.tell()
            stream.seek(0)
            return stream.read(size)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"its gzip packing is damaged ({error}).") from error


def _as_utf8(content: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return content.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(Option("encoding", encoding), f" does not fit ({error}).") from error
    # A byte-order mark decides; otherwise valid UTF-8 is UTF-8.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if decoded.contains_replacement_characters:
        raise InputError(_NOT_TEXT)
    return content if decoded.original_encoding == "utf-8" else (decoded.unicode_markup or "").encode()  # Saves a copy.


def _read_format(path: Path, options: ReadOptions) -> Grid | RawTable:
    content = _content(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, options.sheet)
    if options.sheet is not None:
        raise InputError("it is not a workbook, so ", Option("sheet"), " does not apply.")
    if content.startswith(b"PAR1"):
        return read_parquet(content)
    for magic, name in _OTHER_FORMATS.items():
        if content.startswith(magic):
            raise InputError(f"it is {name}; save it as CSV, xlsx, ARFF or Parquet.")
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raise InputError("it is empty.")
    limits.check_text(content)
    text = _as_utf8(content, options.encoding)
    del content  # A large file is held twice at most.
    while text.startswith(codecs.BOM_UTF8):
        text = text.removeprefix(codecs.BOM_UTF8)
    text = text.rstrip(b"\x1a")
    if b"\0" in text:
        raise InputError(_NOT_TEXT)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
        text = text.replace(b"\r", b"\n")
    if re.search(rb"(?im)^[ \t]*@attribute\s", text[: 1 << 20]):
        return read_arff(text.decode())
    return read_delimited(text, options.delimiter, options.decimal)


def open_table(
    path: Path, options: ReadOptions, wanted: Collection[object] = (), every_row: bool = False
) -> UntypedTable:
    """Find the table in a file.

    `wanted` are names that the header should have. With `every_row`, no line of the table is skipped.
    """
    content = _read_format(path, options)
    if isinstance(content, Grid):
        content = find_table(content, options.header_line, list(map(str, wanted)), every_row)
    return UntypedTable(content, options)
