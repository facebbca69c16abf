"""Independent fits side by side, without oversubscribing the cores."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from elmlab.core.design import Workspace

_controller = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.


def for_each(fit: Callable[[int, Workspace], None], n_fits: int, n_jobs: int | None) -> None:
    """With a number of jobs, that many threads run and BLAS gets one each. With None, BLAS is left as it is."""
    if n_jobs is None:
        workspace = Workspace()
        for index in range(n_fits):
            fit(index, workspace)
        return
    own = threading.local()

    def start_thread() -> None:
        own.workspace = Workspace()

    n_threads = min(effective_n_jobs(n_jobs), n_fits)
    with (
        _controller().limit(limits=1, user_api="blas"),
        ThreadPoolExecutor(n_threads, initializer=start_thread) as pool,
    ):
        list(pool.map(lambda index: fit(index, own.workspace), range(n_fits)))
