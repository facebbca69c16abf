"""The largest input that is accepted. Each limit is checked before the memory that it guards is taken."""

from elmlab.common.errors import InputError

MAX_FILE_BYTES = 500 << 20
MAX_UNPACKED_BYTES = 500 << 20
MAX_CELLS = 50_000_000
MAX_COLUMNS = 5000  # in the file, and after text is encoded
MAX_ENCODED_VALUES = 250_000_000


def check_size(n_bytes: int, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if n_bytes > limit:
        raise InputError(f"it {'unpacks to more' if unpacked else 'is larger'} than the limit of {limit >> 20} MB.")


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"it spans {n_columns:,} columns, more than the limit of {MAX_COLUMNS:,}.")
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"it spans {n_rows:,} rows x {n_columns:,} columns, more than the limit of {MAX_CELLS:,} cells."
        )
