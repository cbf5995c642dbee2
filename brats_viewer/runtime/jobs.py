"""Background work with progress and cancel."""

import logging
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from brats_viewer.core.errors import Cancelled, InputError
from brats_viewer.runtime.progress import Progress, no_progress

T = TypeVar("T")


class Job:
    def __init__(self) -> None:
        self._cancelled = threading.Event()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        """None of the job's callbacks runs after this, even if its work has just finished."""
        self._cancelled.set()


class JobRunner:
    """Runs work on threads. `deliver` hands a callback to the thread that owns the state, which runs it."""

    def __init__(self, deliver: Callable[[Callable[[], None]], None]) -> None:
        self._deliver = deliver
        self._threads = ThreadPoolExecutor(8, thread_name_prefix="job")

    def start(
        self,
        work: Callable[[Progress], T],
        on_done: Callable[[T], None],
        on_error: Callable[[Exception], None],
        on_progress: Progress = no_progress,
    ) -> Job:
        job = Job()

        def tell(callback: Callable[..., None], *arguments: Any) -> None:
            self._deliver(lambda: None if job.cancelled else callback(*arguments))

        def progress(stage: str, fraction: float) -> None:
            if job.cancelled:
                raise Cancelled
            tell(on_progress, stage, fraction)

        def run() -> None:
            try:
                tell(on_done, work(progress))
            except Exception as error:  # noqa: BLE001 - the boundary of a job
                if not job.cancelled and not isinstance(error, InputError):
                    # The message is left out: it may hold a patient's path or name.
                    frames = "".join(traceback.format_tb(error.__traceback__))
                    logging.getLogger(__name__).error("%s in a job:\n%s", type(error).__name__, frames)
                tell(on_error, error)

        self._threads.submit(run)
        return job

    def start_quietly(self, work: Callable[[Progress], object]) -> None:
        """For work whose outcome nobody waits for."""
        self.start(work, lambda _: None, lambda _: None)

    def close(self) -> None:
        """Wait for the running work."""
        self._threads.shutdown()
