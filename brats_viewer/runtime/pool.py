"""Spread independent work over the cores. joblib's processes cannot start in the desktop build; these can."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from threadpoolctl import threadpool_limits

from brats_viewer.runtime.cores import usable_cores

T = TypeVar("T")


def in_processes(function: Callable[..., T], tasks: list[tuple], jobs: int) -> Iterator[T]:
    """The results in order. One job runs here, and -1 means one for each core."""
    cores = usable_cores()
    jobs = min(cores if jobs < 0 else jobs, len(tasks))
    if jobs <= 1:
        yield from (function(*task) for task in tasks)
        return
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), _share_cores, (max(cores // jobs, 1),))
    try:
        yield from pool.map(function, *zip(*tasks, strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def _share_cores(threads: int) -> None:
    threadpool_limits(threads)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)  # for those not yet loaded
