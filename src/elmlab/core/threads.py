"""Run independent fits side by side, without oversubscribing the cores.

MKL and OpenMP have a thread limit for each thread, so every worker sets its own, which ends with it. OpenBLAS has one
for the whole process: the first of overlapping fits sets it, and the last restores it.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar
from weakref import WeakSet

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from elmlab.common.waiting import Bar, counting
from elmlab.core.ridge.design import Workspace

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache  # Finding the libraries takes milliseconds.
def _libraries(per_thread: bool) -> ThreadpoolController:
    """Return the loaded libraries whose limit holds for one thread, or else those whose limit is the process's."""

    def is_per_thread(library: dict[str, Any]) -> bool:
        return library["internal_api"] in ("mkl", "openmp") or library.get("threading_layer") == "openmp"

    everything = ThreadpoolController()
    paths = [library["filepath"] for library in everything.info() if is_per_thread(library) == per_thread]
    return everything.select(filepath=paths)


class _ProcessLimit:
    """The limit of the libraries that have one for the whole process, shared by the fits that overlap."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._n_fits = 0
        self._limiter: Any = None

    @contextmanager
    def one_thread(self) -> Iterator[None]:
        with self._lock:
            if not self._n_fits:
                self._limiter = _libraries(per_thread=False).limit(limits=1)
                self._let_go()
            self._n_fits += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_fits -= 1
                if not self._n_fits:
                    self._limiter.restore_original_limits()
                    self._let_go()

    @staticmethod
    def _let_go() -> None:
        """Let other threads set the limit: threadpoolctl obeys only the last setter, until it leaves a `with` block."""
        with _libraries(per_thread=False).limit(limits=None):
            pass


_PROCESS_LIMIT = _ProcessLimit()


def for_each(fit: Callable[[int, Workspace], None], n_fits: int, n_jobs: int | None) -> None:
    """Call `fit(index, workspace)` for each index below `n_fits`.

    With a number of jobs, that many threads run and BLAS gets one thread in each. With None, BLAS is left as it is.
    """
    if n_jobs is None:
        workspace = Workspace()
        for index in range(n_fits):
            fit(index, workspace)
        return

    thread_state = threading.local()
    per_thread = _libraries(per_thread=True)

    def start_thread() -> None:
        thread_state.workspace = Workspace()
        per_thread.limit(limits=1)

    n_threads = min(effective_n_jobs(n_jobs), n_fits)
    with _PROCESS_LIMIT.one_thread(), ThreadPoolExecutor(n_threads, initializer=start_thread) as pool:
        # Taking the results raises any error of a fit.
        list(pool.map(lambda index: fit(index, thread_state.workspace), range(n_fits)))


def _moving(bar: Bar, items: Iterable[Item]) -> Generator[Item, None, None]:
    with counting(bar, leaves_line=False):
        for item in items:
            yield item
            bar.update()


class Workers:
    """Workers run the many stages of one fit on threads. Results keep their order, whatever the threads do."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, shows_progress: bool = False) -> None:
        self._map = pool.map if pool else map
        self._shows_progress = shows_progress
        # They are held weakly, so that a loop which ends early takes its bar with it.
        self._counted_loops: WeakSet[Generator[Any, None, None]] = WeakSet()

    def counted(self, items: Iterable[Item], title: str | None, total: int | None = None) -> Iterable[Item]:
        """Return the items, which move a progress bar if there is a title and progress is shown."""
        if not (title and self._shows_progress):
            return items
        if total is None and isinstance(items, Sized):
            total = len(items)
        loop = _moving(Bar(title, total), items)
        self._counted_loops.add(loop)
        return loop

    def close_bars(self) -> None:
        """Close the bars of interrupted loops. A traceback keeps such a loop alive, and its bar would go on drawing."""
        for loop in list(self._counted_loops):
            loop.close()

    def each(self, work: Callable[[Any], Result], items: Any, title: str | None = None) -> Iterable[Result]:
        """Return the results one by one, each as soon as it and those before it are done."""
        return self.counted(self._map(work, items), title, len(items))

    def map(self, work: Callable[[Any], Result], items: Any, title: str | None = None) -> list[Result]:
        return list(self.each(work, items, title))


@contextmanager
def working(n_jobs: int | None, shows_progress: bool = False) -> Iterator[Workers]:
    """Yield workers with `n_jobs` threads, and limit BLAS to one thread meanwhile.

    The limit holds for one job too: on small matrices more BLAS threads are slower, and they round differently.
    """
    n_threads = effective_n_jobs(n_jobs)
    per_thread = _libraries(per_thread=True)
    pool = None
    if n_threads > 1:
        pool = ThreadPoolExecutor(n_threads, initializer=lambda: per_thread.limit(limits=1))

    workers = Workers(pool, shows_progress)
    with _PROCESS_LIMIT.one_thread(), per_thread.limit(limits=1):
        try:
            yield workers
        finally:
            if pool:
                pool.shutdown(cancel_futures=True)
            workers.close_bars()
