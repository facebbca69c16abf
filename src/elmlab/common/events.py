"""Send a workflow's events to the command that started it, as lines of JSON on a file descriptor."""

import json
import os
from contextlib import suppress
from typing import Any

_descriptor: int | None = None


def send_to(descriptor: int) -> None:
    global _descriptor
    _descriptor = descriptor


def send(**event: Any) -> None:
    """Send an event if a command is listening. Under plain Snakemake none is."""
    if _descriptor is not None:
        with suppress(BrokenPipeError):
            os.write(_descriptor, f"{json.dumps(event)}\n".encode())
