"""Show on a terminal that a long step is still at work."""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from tqdm import tqdm

_TICK_SECONDS = 1.0  # Also the delay: a quicker step shows nothing.


@contextmanager
def ticking(bar: tqdm) -> Iterator[tqdm]:
    """Keep the bar's clock moving on a terminal, however long one item takes. The bar needs `miniters=0`."""
    is_over = threading.Event()

    def tick() -> None:
        while sys.stderr.isatty() and not is_over.wait(_TICK_SECONDS / 2):
            bar.update(0)

    clock = threading.Thread(target=tick, daemon=True)
    with bar:
        clock.start()
        try:
            yield bar
        finally:
            is_over.set()
            clock.join()


def waiting(title: str, total: int | None = None) -> AbstractContextManager[tqdm]:
    """Show the title, the time so far, and with a `total` a bar. Nothing else may be printed meanwhile."""
    layout = "{desc}, {elapsed}" if total is None else "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} to go"
    options = {"leave": False, "disable": None, "delay": _TICK_SECONDS, "miniters": 0, "smoothing": 0}
    return ticking(tqdm(desc=title, total=total, bar_format=layout, **options))
