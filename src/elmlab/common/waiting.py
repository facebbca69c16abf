"""Show that a long step is still at work, and how far it has come.

`waiting` is for any step that may be slow, and shows only on a terminal. `counting` is for progress that someone asked
for, and reaches a log or a notebook too. rich is imported only when there is something to draw.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.live import Live

_DELAY_SECONDS = 1.0  # A quicker step is over before anyone wonders.
_LOG_SECONDS = 10.0  # between a bar's lines in a log, where each of them stays
_BAR_WIDTH = 24  # With its title and its clock, a bar then fits into 80 columns.


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes:02}:{seconds:02}"


@dataclass(eq=False)
class Bar:
    """One step's progress. It only counts, so a bar that nothing shows costs next to nothing."""

    title: str
    total: int | None = None
    unit: str = ""  # what is counted, in the plural. Without it, the count is not shown.
    is_steady: bool = True  # whether items take about equally long, so that the time to go can be told
    done: int = 0
    started: float = field(default_factory=time.monotonic)
    log: TextIO | None = None  # gets a line now and then, where nothing can be redrawn
    _logged_at: float = field(default_factory=time.monotonic)

    def update(self, n_items: int = 1) -> None:
        """Count more items as done."""
        self.done += n_items
        if self.log and time.monotonic() - self._logged_at >= _LOG_SECONDS:
            self._logged_at = time.monotonic()
            print(self, file=self.log, flush=True)

    def heading(self) -> str:
        if not self.total:
            return f"{self.title},"
        return f"{self.title}: {min(self.done / self.total, 1):4.0%}"

    def figures(self) -> str:
        parts = []
        if self.unit and self.total:
            parts.append(f"{self.done:,}/{self.total:,} {self.unit}")
        elif self.unit:
            parts.append(f"{self.done:,} {self.unit}")

        elapsed = time.monotonic() - self.started
        parts.append(_clock(elapsed))
        if self.is_steady and self.total and 0 < self.done < self.total:
            remaining = elapsed * (self.total - self.done) / self.done
            parts.append(f"{_clock(remaining)} to go")
        return ", ".join(parts)

    def __str__(self) -> str:
        return f"{self.heading()} {self.figures()}"

    def __rich__(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        parts: list[RenderableType] = [Text(self.heading(), no_wrap=True)]
        if self.total:
            parts.append(ProgressBar(total=self.total, completed=self.done, width=_BAR_WIDTH))
        parts.append(Text(self.figures(), no_wrap=True))
        row = Table.grid(padding=(0, 1))
        row.add_row(*parts)
        return row


def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    class ConsoleWithCursor(Console):
        """rich hides the cursor while it draws. A killed or suspended command would leave the shell without one."""

        def show_cursor(self, show: bool = True) -> bool:
            return False

    return ConsoleWithCursor(file=stream, force_terminal=True, force_interactive=True, force_jupyter=False)


class _Terminal:
    """Draws all the open bars of one stream, one below another. Two displays would overwrite each other."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._bars: list[Bar] = []
        self._live: Live | None = None
        self._lock = threading.RLock()

    def add(self, bar: Bar) -> None:
        with self.cleared():
            self._bars.append(bar)
            self._bars.sort(key=lambda shown: shown.started)

    def remove(self, bar: Bar, leaves_line: bool = False) -> None:
        with self.cleared():
            if bar in self._bars:
                self._bars.remove(bar)
            if leaves_line:
                _console(self._stream).print(bar)

    @contextmanager
    def cleared(self) -> Iterator[None]:
        """Erase the bars, and afterwards draw those that are open. With none, no thread goes on drawing."""
        with self._lock:
            if self._live:
                self._live.stop()
                self._live = None
            try:
                yield
            finally:
                if self._bars and not self._live:
                    self._draw()

    def _draw(self) -> None:
        from rich.console import Group
        from rich.live import Live

        # Predictions go to the standard output, which rich must not reroute.
        self._live = Live(
            Group(*self._bars),
            console=_console(self._stream),
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)


@cache
def _terminal(stream: TextIO) -> _Terminal:
    return _Terminal(stream)


def _can_redraw(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") not in ("dumb", "unknown")


@contextmanager
def waiting(title: str, total: int | None = None) -> Iterator[Bar]:
    """Show the title, the time so far, and with a `total` a bar, if the step is slow and stderr is a terminal.

    Anything that is printed meanwhile must be inside `bars_hidden`.
    """
    bar = Bar(title, total)
    if not _can_redraw(sys.stderr):
        yield bar
        return

    terminal = _terminal(sys.stderr)
    delay = threading.Timer(_DELAY_SECONDS, terminal.add, [bar])
    delay.daemon = True
    delay.start()
    try:
        yield bar
    finally:
        delay.cancel()
        delay.join()
        terminal.remove(bar)


@contextmanager
def counting(bar: Bar, stream: TextIO | None = None, leaves_line: bool = True) -> Iterator[Bar]:
    """Show the bar at once, on stderr or the stream. If that is no terminal, print a line now and then, and at the end.

    A terminal keeps the bar's last state only if it `leaves_line`.
    """
    stream = stream or sys.stderr
    if _can_redraw(stream):
        terminal = _terminal(stream)
        try:
            terminal.add(bar)
            yield bar
        finally:
            terminal.remove(bar, leaves_line)
    else:
        bar.log = stream
        try:
            yield bar
        finally:
            print(bar, file=stream, flush=True)


def bars_hidden() -> AbstractContextManager[None]:
    """Take the bars off the terminal for a while, so that whole lines can be printed where they were."""
    return _terminal(sys.stderr).cleared() if _can_redraw(sys.stderr) else nullcontext()
