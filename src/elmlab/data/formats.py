"""Open a file, whatever its name says, and hand it to the reader of its format."""

import gzip
import re
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from elmlab.common.errors import InputError
from elmlab.data import limits
from elmlab.data.arff import read_arff
from elmlab.data.binary_formats import read_parquet, read_workbook
from elmlab.data.delimited import read_delimited
from elmlab.data.grid import Grid, ReadOptions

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


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"--encoding {encoding} does not fit ({error}).") from error
    likely = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
    match = from_bytes(content, cp_isolation=likely, threshold=1.0, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise InputError(
            "it is not text in UTF-8, UTF-16 or Windows-1252; name its encoding, as in --encoding utf-16-le."
        )
    return str(match)


def read_grid(path: Path, options: ReadOptions) -> Grid:
    content = _content(path)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(content, options.sheet)
    if options.sheet is not None:
        raise InputError("it is not a workbook, so --sheet does not apply.")
    if content.startswith(b"PAR1"):
        return read_parquet(content)
    for magic, name in _OTHER_FORMATS.items():
        if content.startswith(magic):
            raise InputError(f"it is {name}; save it as CSV, xlsx, ARFF or Parquet.")
    limits.check_text(content)
    text = _decode(content, options.encoding).lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    if re.search(r"(?im)^[ \t]*@attribute\s", text[: 1 << 20]):
        return read_arff(text)
    return read_delimited(text, options.delimiter, options.decimal)
