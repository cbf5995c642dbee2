"""Share a layer's work among threads, a slab of planes at a time."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from threadpoolctl import ThreadpoolController

from brats_viewer.runtime.cores import usable_cores

_libraries = cache(ThreadpoolController)


def in_slabs(work: Callable[[int], None], planes: Iterable[int]) -> None:
    """Call `work` with each of `planes`, on as many threads as there are cores or as `OMP_NUM_THREADS` allows.

    No thread waits for another, as those of BLAS or OpenMP do after every product, so a busy computer slows it little.
    """
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(allowed) if allowed.isdecimal() and int(allowed) else usable_cores()
    with _libraries().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, planes))
