"""Let a workflow tell the command that started it what is going on.

Each step writes a log, whose last line is the cause of a failure. Events are lines of JSON on a file descriptor.
"""

import json
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from elmlab.common.errors import InputError

_TAIL_BYTES = 2000  # A longer last line is cut, since it goes into a message.

_descriptor: int | None = None  # on which the command listens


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


def send_to(descriptor: int) -> None:
    """Send all further events of this process to the file descriptor."""
    global _descriptor
    _descriptor = descriptor


def send(**event: Any) -> None:
    """Send an event if a command is listening. Under plain Snakemake none is."""
    if _descriptor is not None:
        with suppress(BrokenPipeError):
            os.write(_descriptor, f"{json.dumps(event)}\n".encode())
