"""Run repetitions in a child process, so that a crash or a hang costs one run and not the job."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

_POLL_SECONDS = 0.5  # how soon a child's death or a timeout is noticed
_EXIT_SECONDS = 5  # for the child to shut down any workers of its own
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)  # Someone is ending the job; no method is to blame.


@dataclass(frozen=True)
class Crash:
    """Why a child gave no further item, in words for a run's status."""

    cause: str
    may_be_memory: bool = False


def run_isolated(work: Callable[[], Iterator[Any]], timeouts: Iterator[float | None]) -> Iterator[Any]:
    """Yield what `work` yields in a forked child, and a final `Crash` if the child dies or an item times out.

    An OSError of the child, such as a full disk, is raised here.
    """
    context = multiprocessing.get_context("fork")
    receiving, sending = context.Pipe(duplex=False)
    child = context.Process(target=_serve, args=(work, sending))
    # Python warns of forking beside threads. A job has none, but a test runner has.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child.start()
    sending.close()

    try:
        while True:
            item = _next_item(child, receiving, next(timeouts))
            if isinstance(item, StopIteration):
                break
            if isinstance(item, OSError):
                raise item
            yield item
            if isinstance(item, Crash):
                return
        child.join(_EXIT_SECONDS)
    finally:
        if child.is_alive():
            _kill_with_descendants(child.pid)
        child.join()
        receiving.close()


def _kill_with_descendants(pid: int | None) -> None:
    import psutil

    family = []
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(pid)
        family = [child, *child.children(recursive=True)]
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _serve(work: Callable[[], Iterator[Any]], sending: Connection) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        for item in work():
            sys.stdout.flush()
            sending.send(item)
        sending.send(StopIteration())
    except OSError as error:
        sending.send(error)
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _next_item(child: Any, receiving: Connection, timeout: float | None) -> Any:
    """Return what the child sends next, or a `Crash`."""
    started = time.monotonic()
    poll_seconds = min(_POLL_SECONDS, timeout or _POLL_SECONDS)
    # Polled, because the child's own children may keep the pipe open after its death.
    while not receiving.poll(poll_seconds) and child.is_alive():
        if timeout and time.monotonic() - started > timeout:
            return Crash(f"it took longer than the timeout of {timeout:g} seconds")

    with suppress(EOFError, OSError):
        if receiving.poll():
            return receiving.recv()
    child.join()
    return _crash(child.exitcode)


def _crash(exit_code: int) -> Crash:
    if exit_code >= 0:
        return Crash(f"it ended the process with exit status {exit_code}")

    signal_number = -exit_code
    if signal_number in _STOP_SIGNALS:
        raise SystemExit(f"The job was stopped by {signal.Signals(signal_number).name}.")
    if signal_number == signal.SIGKILL:
        return Crash("it was killed (SIGKILL), most likely for lack of memory", may_be_memory=True)
    return Crash(f"it crashed ({signal.strsignal(signal_number)})")
