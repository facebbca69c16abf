"""Allow one run at a time in a folder. The system drops the lock when its owner dies, so it is never stale."""

import fcntl
import os
import socket
import sys
import time
from pathlib import Path
from typing import TextIO

from elmlab.common.errors import InputError

INHERITED = "ELMLAB_LOCKED_FOLDER"  # tells the workflow that the command which started it holds the lock
_PATIENCE_SECONDS = 3  # The children of a killed run take a moment to follow it.
_POLL_SECONDS = 0.1  # between tries, since flock has no timeout


def lock_folder(folder: Path) -> TextIO:
    """Lock the folder until the returned file is closed in every process that has inherited it."""
    path = folder / ".snakemake" / "elmlab.lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = path.open("a")
    if os.environ.get(INHERITED) == str(folder.resolve()):
        return lock

    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                owner = path.read_text().strip()
                lock.close()
                raise InputError(
                    f"{folder.resolve()} is in use by another run (process {owner}); wait, or end it."
                ) from None
            time.sleep(_POLL_SECONDS)
        except OSError:  # The file system has no locks. Two runs then waste time, but outputs stay whole.
            print(f"Warning: {folder.resolve()} cannot be locked, so start no second run in it.", file=sys.stderr)
            return lock

    lock.truncate(0)
    print(f"{os.getpid()} on {socket.gethostname()}", file=lock, flush=True)
    return lock
