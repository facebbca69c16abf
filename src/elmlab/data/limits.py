"""The largest input that is accepted."""

MAX_FILE_BYTES = 1 << 30
MAX_UNPACKED_BYTES = 1 << 30
