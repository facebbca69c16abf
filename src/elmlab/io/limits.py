"""Refuse input that is too large. Each limit is checked before the memory that it guards is taken."""

from pathlib import Path

from elmlab.common.errors import InputError

MAX_FILE_BYTES = 500 << 20  # A file is held in memory, and twice while it is decoded.
MAX_UNPACKED_BYTES = 500 << 20  # A small file may unpack to any size.
MAX_LINE_BYTES = 4 << 20  # A longer line is no row of a table.
MAX_CELLS = 50_000_000  # Irregular text and sheets take about 100 bytes for each.
MAX_COLUMNS = 5000  # in the file, and after text is encoded
MAX_ENCODED_VALUES = 250_000_000  # 2 GB of floats


def check_size(n_bytes: int, unpacked: bool = False) -> None:
    if unpacked and n_bytes > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB.")
    if not unpacked and n_bytes > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")


def check_file(path: Path) -> None:
    """Refuse a path that is no file, or too large a one."""
    if path.is_dir():
        raise InputError("it is a folder, not a file.")
    if not path.is_file():
        raise InputError("there is no such file.")
    check_size(path.stat().st_size)


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"it spans {n_columns:,} columns, more than the limit of {MAX_COLUMNS:,}.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"it spans {n_rows:,} rows x {n_columns:,} columns, more than the limit of {MAX_CELLS:,} cells."
        )
