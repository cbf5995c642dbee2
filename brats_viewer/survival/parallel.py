"""Spread independent work over the cores."""

import warnings
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


def in_processes(function: Callable[..., T], tasks: list[tuple], jobs: int) -> Iterator[T]:
    """The results in order. One job runs here, and -1 means one for each core."""
    if jobs == 1:
        return (function(*task) for task in tasks)
    from sklearn.utils.parallel import Parallel, delayed

    # joblib takes the import of torch for a leak, starts the process afresh, and says so.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    return Parallel(jobs, return_as="generator")(delayed(function)(*task) for task in tasks)
