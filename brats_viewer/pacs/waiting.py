"""Wait for a server without losing the means to cancel."""

import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")
_TICK_S = 0.1


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a thread that can be abandoned: a silent server holds up neither a cancel nor quitting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - the boundary of a job
            future.set_exception(error)

    threading.Thread(target=run, name="pacs", daemon=True).start()
    return future


def watch(futures: Collection[Future[T]], tick: Callable[[], None]) -> None:
    """Wait for all `futures`. `tick` is called all the while, and may raise to stop waiting."""
    while wait(futures, _TICK_S).not_done:
        tick()


def watched(work: Callable[[], T], tick: Callable[[], None]) -> T:
    tick()
    future = in_background(work)
    watch([future], tick)
    return future.result()
