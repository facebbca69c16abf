"""Refuse input that is too large. Each limit is checked before the memory that it guards is taken."""

from pathlib import Path

from elmlab.common.errors import InputError
from elmlab.tables.byte_counts import count_bytes

MAX_FILE_BYTES = 500 << 20
MAX_UNPACKED_BYTES = 500 << 20
MAX_LINE_BYTES = 4 << 20
MAX_CELLS = 50_000_000
MAX_COLUMNS = 5000  # in the file, and after text is encoded
MAX_ENCODED_VALUES = 250_000_000
_BLOCKS_A_SAMPLE, _ESTIMATE_MARGIN = 16, 1.2


def check_size(n_bytes: int, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if n_bytes > limit:
        raise InputError(f"it {'unpacks to more' if unpacked else 'is larger'} than the limit of {limit >> 20} MB.")


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("it is a folder, not a file." if path.is_dir() else "there is no such file.")
    check_size(path.stat().st_size)


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"it spans {n_columns:,} columns, more than the limit of {MAX_COLUMNS:,}.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"it spans {n_rows:,} rows x {n_columns:,} columns, more than the limit of {MAX_CELLS:,} cells."
        )


def check_text(content: bytes) -> None:
    """Refuse text with too many cells or too long a line, before decoding copies it.

    The cells are estimated here, and counted once the delimiter is known.
    """
    n_lines, *n_delimiters = count_bytes(content, b"\n,;\t|", every=_BLOCKS_A_SAMPLE)
    if n_lines + max(n_delimiters) > _ESTIMATE_MARGIN * MAX_CELLS:
        raise InputError(f"it has more than the limit of {MAX_CELLS:,} cells.")
    for start in range(0, len(content) - MAX_LINE_BYTES, MAX_LINE_BYTES):
        if all(content.find(end, start, start + MAX_LINE_BYTES) < 0 for end in b"\n\r"):
            raise InputError(f"it has a line longer than the limit of {MAX_LINE_BYTES >> 20} MB.")
