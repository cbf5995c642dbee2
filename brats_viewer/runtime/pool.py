"""Spread independent work over the cores. joblib's processes cannot start in the desktop build; these can."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from queue import LifoQueue
from typing import Any, TypeVar

from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Worker

T = TypeVar("T")


class ProcessPool:
    """`size` helper processes that share the cores. Each keeps what it has loaded; a crash costs one call only."""

    def __init__(self, size: int) -> None:
        share_cores = partial(_limit_threads, max(usable_cores() // size, 1))
        self._workers = [Worker(share_cores) for _ in range(size)]
        self._idle: LifoQueue[Worker] = LifoQueue()
        for worker in self._workers:
            self._idle.put(worker)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Waits for a free process and for its answer, so call it from as many threads as there are processes."""
        worker = self._idle.get()
        try:
            return worker.call(_without_progress, function, arguments, progress=no_progress)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        """Calls in progress end with an error."""
        for worker in self._workers:
            worker.close()


def in_processes(function: Callable[..., T], tasks: list[tuple], jobs: int) -> Iterator[T]:
    """`function`'s results for each of `tasks`, in order. One job runs here, and -1 means one for each core."""
    jobs = min(usable_cores() if jobs < 0 else jobs, len(tasks))
    if jobs <= 1:
        yield from (function(*task) for task in tasks)
        return
    with ThreadPoolExecutor(jobs) as threads, closing(ProcessPool(jobs)) as pool:
        yield from threads.map(lambda task: pool.call(function, *task), tasks)


def _without_progress(function: Callable[..., T], arguments: tuple, progress: Progress) -> T:
    return function(*arguments)


def _limit_threads(threads: int) -> None:
    from threadpoolctl import threadpool_limits

    threadpool_limits(threads)
    # For the libraries that are not loaded yet.
    for name in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{name}_NUM_THREADS"] = str(threads)
