"""Keep the results in step with the case."""

import time
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from brats_viewer.case.results import Results, compute_results
from brats_viewer.case.snapshot import Snapshot
from brats_viewer.case.state import Case
from brats_viewer.features import tasks
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.runtime.jobs import Job, JobRunner
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Worker
from brats_viewer.ui.notices import Notices

_PAUSE_MS = 80  # lets a held key's next step come first
_BURST_SECONDS = 0.25


class Recomputer(QObject):
    """`latest` is always this case's, but is of its present state only when `is_current`."""

    changed = Signal()

    def __init__(self, parent: QObject, jobs: JobRunner, notices: Notices) -> None:
        super().__init__(parent)
        self.latest: Results | None = None
        self._jobs, self._notices = jobs, notices
        self.worker = Worker()  # numba's compiler and the formulas would hold up the window's thread
        self._case: Case | None = None
        self._job: Job | None = None
        self._changed_at = 0.0
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self.now)

    @property
    def is_current(self) -> bool:
        return bool(self._case and self.latest and self._case.is_current(self.latest))

    @property
    def findings(self) -> Findings | None:
        """Of the present mask, with the reader's lines as they are now; None until that mask has been measured."""
        case, latest = self._case, self.latest
        if case is None or latest is None or latest.snapshot.revision != case.mask.revision:
            return None
        if latest.snapshot.lesion_edits == case.lesion_edits:
            return latest.findings
        if latest.snapshot.lesion_edits.regrouping != case.lesion_edits.regrouping:
            return None
        return latest.measurements.findings.as_edited(case.lesion_edits)

    def warm_up(self) -> None:
        self._jobs.start_quietly(lambda progress: self.worker.call(tasks.warm_up, progress=progress))

    def close(self) -> None:
        self.worker.close()

    def compute(self, snapshot: Snapshot, progress: Progress = no_progress) -> Results:
        """For a job's thread. It takes over from `latest` what is still true."""
        return compute_results(snapshot, self.latest, progress, call=self.worker.call)

    def follow(self, case: Case | None) -> None:
        self._case, self.latest = case, None
        self.hold()

    def hold(self) -> None:
        """The case is changing, so whatever is being computed is of no use."""
        self._pause.stop()
        if self._job:
            self._job.cancel()
        self._job = None
        self.changed.emit()

    def soon(self) -> None:
        """At once after a single change. In a burst of them, once it has ended."""
        self.hold()
        last, self._changed_at = self._changed_at, time.monotonic()
        self._pause.start(_PAUSE_MS if self._changed_at - last < _BURST_SECONDS else 0)

    def now(self) -> None:
        self.hold()
        if self._case:
            self._job = self._jobs.start(
                partial(self.compute, self._case.snapshot()),
                self._accept,
                lambda error: self._notices.show_error(error, "The measurements could not be computed."),
            )

    def _accept(self, results: Results) -> None:
        self.latest, self._job = results, None
        if self._case:
            self._case.known_lesions = results.findings.footprints
        self.changed.emit()
