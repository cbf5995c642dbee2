"""Prepare the next patient while the reader works on this one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.intake.cohort import files_stamp
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.store.catalogue import find_case
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.batch.worklist import State, stored_state
from brats_viewer.workflows.opening import load_study


@dataclass(frozen=True)
class Prefetched:
    """A patient read ahead, with the `stamp` that its files had, and any outline made since with `options`."""

    place: Path
    stamp: str
    study: Study
    segmentation: Segmentation | None = None
    options: SegmentationOptions | None = None

    def is_fresh(self) -> bool:
        """For a job's thread: whether the files are unchanged."""
        return self.stamp == files_stamp(self.place)

    def outline_for(self, study: Study, options: SegmentationOptions) -> Segmentation | None:
        """Only for the very scans that it was made from, so it cannot stray."""
        return self.segmentation if study is self.study and options == self.options else None


class Prefetcher:
    """Nothing is stored of a patient until the reader opens it."""

    def __init__(self, workspace: Workspace, on_state: Callable[[Path, State], None]) -> None:
        self.place: Path | None = None
        self._workspace, self._on_state = workspace, on_state
        self._job: Job | None = None
        self._prepared: Prefetched | None = None

    def prepare(self, place: Path | None) -> None:
        """A failure is passed over: it shows, or becomes a question, when the patient is opened."""
        if place == self.place:
            return
        self.cancel()
        self.place, call, device = place, self._workspace.worker.call, self._workspace.options.device
        if place is None:
            return

        def load(progress: Progress) -> tuple[Prefetched, State]:
            stamp = files_stamp(place)
            prepared = Prefetched(place, stamp, load_study(place, progress=progress, call=call, device=device))
            return prepared, stored_state(find_case(prepared.study).key)

        self._job = self._workspace.jobs.start(load, lambda loaded: self._segment(*loaded), lambda _: None)

    def take(self, place: Path) -> Prefetched | None:
        """What has been prepared, if it is of that patient."""
        prepared = self._prepared if place == self.place else None
        if prepared:
            self._prepared = None
        self.cancel()
        return prepared

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        if self._prepared and self._prepared.segmentation:
            self._on_state(self._prepared.place, State.NEW)
        self.place = self._job = self._prepared = None

    def _segment(self, prepared: Prefetched, state: State) -> None:
        workspace, options = self._workspace, self._workspace.options
        self._prepared = prepared
        self._on_state(prepared.place, state)

        def done(segmentation: Segmentation) -> None:
            self._prepared = replace(prepared, segmentation=segmentation, options=options)
            self._on_state(prepared.place, State.ANALYSED)

        if state is State.NEW:
            self._job = workspace.jobs.start(
                lambda progress: segment(prepared.study, options, progress, workspace.worker.call), done, lambda _: None
            )
