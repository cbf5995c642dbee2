"""Prepare the next patient while the reader works on this one."""

from collections.abc import Callable
from pathlib import Path

from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.intake.cohort import files_stamp
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.store.catalogue import find_case
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.batch.worklist import State, store_segmentation, stored_state
from brats_viewer.workflows.opening import load_study


class Prefetcher:
    """The outline goes into the store under the scans' fingerprint and never to the open case, so it cannot stray."""

    def __init__(self, workspace: Workspace, on_state: Callable[[Path, State], None]) -> None:
        self.place: Path | None = None
        self._workspace, self._on_state = workspace, on_state
        self._job: Job | None = None
        self._loaded: tuple[Study, str] | None = None

    def prepare(self, place: Path | None) -> None:
        """A failure is passed over: it shows, or becomes a question, when the patient is opened."""
        if place == self.place:
            return
        self.cancel()
        self.place, call = place, self._workspace.worker.call
        if place is None:
            return

        def load(progress: Progress) -> tuple[str, Study, State]:
            stamp, study = files_stamp(place), load_study(place, progress=progress, call=call)
            return stamp, study, stored_state(find_case(study).key)

        self._job = self._workspace.jobs.start(load, lambda loaded: self._segment(place, *loaded), lambda _: None)

    def take(self, place: Path) -> Callable[[], Study | None]:
        """For a job's thread: gives the prepared scans, if they are that patient's and the files are unchanged."""
        loaded = self._loaded if place == self.place else None
        self.cancel()
        return lambda: loaded[0] if loaded and loaded[1] == files_stamp(place) else None

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self.place = self._job = self._loaded = None

    def _segment(self, place: Path, stamp: str, study: Study, state: State) -> None:
        workspace, options = self._workspace, self._workspace.options
        self._loaded = study, stamp
        self._on_state(place, state)

        def done(segmentation: Segmentation) -> None:
            if workspace.options == options:
                store_segmentation(study, segmentation)
                self._on_state(place, stored_state(find_case(study).key))

        if state is State.NEW:
            self._job = workspace.jobs.start(
                lambda progress: segment(study, options, progress, workspace.worker.call), done, lambda _: None
            )
