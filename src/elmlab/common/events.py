"""How a workflow tells the command that started it what happens: a JSON object a line, on a file descriptor."""

import json
import os
from contextlib import suppress
from typing import Any

_descriptor: int | None = None


def send_to(descriptor: int) -> None:
    global _descriptor
    _descriptor = descriptor


def send(**event: Any) -> None:
    """Under plain Snakemake nobody listens."""
    if _descriptor is not None:
        with suppress(BrokenPipeError):
            os.write(_descriptor, f"{json.dumps(event)}\n".encode())
