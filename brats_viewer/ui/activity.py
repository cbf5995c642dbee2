"""The one job that the user is waiting for."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from brats_viewer.runtime.jobs import Job, JobRunner
from brats_viewer.runtime.progress import Progress

T = TypeVar("T")


class Activity(QObject):
    """Opening, segmenting or a slow tool. Starting one cancels the last. The mask is locked meanwhile."""

    changed = Signal()

    def __init__(self, parent: QObject, jobs: JobRunner) -> None:
        super().__init__(parent)
        self.stage, self.fraction = "", 0.0
        self._jobs = jobs
        self._job: Job | None = None
        self._restart: Callable[[], None] | None = None
        self._interrupted: Callable[[], None] | None = None
        self._waiting: list[Callable[[], None]] = []

    @property
    def running(self) -> bool:
        return self._job is not None

    def start(
        self,
        stage: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        if self._job:
            self._job.cancel()
        self._job = self._jobs.start(work, self._ending(on_done), self._ending(on_error), self._advance)
        self._restart, self._interrupted = partial(self.start, stage, work, on_done, on_error), None
        self._advance(stage, 0.0)

    def interrupt(
        self,
        stage: str,
        work: Callable[[Progress], T],
        on_done: Callable[[T], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        """As `start`, but the job that this displaces starts again afterwards, unless `drop_interrupted` is called."""
        interrupted = self._interrupted or self._restart
        self.start(stage, work, on_done, on_error)
        self._restart, self._interrupted = None, interrupted

    def drop_interrupted(self) -> None:
        self._interrupted = None

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            self._job = self._restart = None
            self._settle()

    def after(self, callback: Callable[[], None]) -> None:
        """Call back once nothing is running, which may be now."""
        self._waiting.append(callback)
        self._settle()

    def _advance(self, stage: str, fraction: float) -> None:
        self.stage, self.fraction = stage, fraction
        self.changed.emit()

    def _ending(self, callback: Callable[[T], None]) -> Callable[[T], None]:
        def end(outcome: T) -> None:
            self._job = self._restart = None
            callback(outcome)
            self._settle()

        return end

    def _settle(self) -> None:
        if self._interrupted and not self.running:
            self._interrupted()
        self.changed.emit()
        while self._waiting and not self.running:
            self._waiting.pop(0)()
