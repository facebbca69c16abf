"""Write the log of a workflow's step, and read its last line."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from elmlab.common.errors import InputError

_TAIL_BYTES = 2000  # A longer last line is cut, since it goes into a message.


@contextmanager
def logged_step(log: str) -> Iterator[None]:
    """Send errors and warnings to the log, which ends with the cause. An error that a user can mend is also printed."""
    with Path(log).open("w") as stream:
        os.dup2(stream.fileno(), sys.stderr.fileno())  # also for what compiled code writes
    try:
        yield
    except (InputError, OSError) as error:
        traceback.print_exc()
        print(f"Error: {error}")
        sys.exit(str(error))


def last_line(log: str | Path) -> str:
    """Return the log's last line, or "" if the log is empty or missing."""
    path = Path(log)
    if not path.is_file():
        return ""
    tail = path.read_bytes()[-_TAIL_BYTES:].decode(errors="replace")
    return tail.strip().split("\n")[-1]
