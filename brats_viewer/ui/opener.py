"""Open patients in the window, asking the user where intake cannot tell."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QWidget

from brats_viewer.core.pose import Pose
from brats_viewer.core.study import Study, reference_of
from brats_viewer.demo import DEMO_CLINICAL, DEMO_ID, demo_folder
from brats_viewer.intake.identify.assign import NO_CHOICE, Choice, UnsureOfSequences
from brats_viewer.intake.identify.examinations import SeveralStudies, choose_study
from brats_viewer.intake.identify.series import Series
from brats_viewer.intake.identify.survey import survey
from brats_viewer.intake.prepare.overlay import Overlay
from brats_viewer.intake.study import FailedAlignment
from brats_viewer.intake.visits import FoundVisit
from brats_viewer.runtime.progress import Progress
from brats_viewer.store.catalogue import StoredCase
from brats_viewer.ui.alignment import AlignmentDialog
from brats_viewer.ui.chooser import SequenceChooser, StudyChooser, thumbnails
from brats_viewer.ui.label_chooser import ask_about_labels
from brats_viewer.ui.worklist.prefetch import Prefetched
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.demo_visits import load_demo_visits
from brats_viewer.workflows.linking import latest_visit
from brats_viewer.workflows.opening import load_realigned, load_stored_study, load_study


class Opener:
    """`opens_whole_patient` is set while the latest visit of a folder with several is being opened."""

    def __init__(self, window: QWidget, workspace: Workspace, may_leave: Callable[[], bool]) -> None:
        self._window, self._workspace, self._may_leave = window, workspace, may_leave
        self.opens_whole_patient = False
        workspace.labels_in_question.connect(partial(ask_about_labels, window, workspace))

    def open(self, path: Path, choice: Choice = NO_CHOICE, prepared: Prefetched | None = None) -> None:
        """`prepared` is what was read and outlined ahead of the patient at `path`."""

        def load(progress: Progress) -> Study:
            if prepared and prepared.is_fresh():
                return prepared.study
            return self._workspace.load_study(path, choice, progress)

        self._workspace.open(
            load,
            self._may_leave,
            lambda error: self._ask_or_tell(path, choice, error),
            lambda study: prepared.outline_for(study, self._workspace.options) if prepared else None,
        )

    def open_demo(self) -> None:
        self._workspace.open(_load_demo, self._may_leave, self._tell)

    def open_demo_visits(self) -> None:
        self.open_study(load_demo_visits)

    def open_study(self, load: Callable[[Progress], Study]) -> None:
        """The one that `load` gives, on a job's thread and without questions."""
        self._workspace.open(load, self._may_leave, self._tell)

    def choose_other_study(self) -> None:
        """Of those in the open study's folder."""
        if case := self._workspace.case:
            folder = case.study.folder
            self._workspace.activity.interrupt(
                "Looking through the files",
                lambda progress: choose_study(survey(folder, progress), None),
                lambda _: self._workspace.notices.told.emit("This folder holds no other study now."),
                lambda error: (
                    self._ask_for_study(folder, error) if isinstance(error, SeveralStudies) else self._tell(error)
                ),
            )

    def open_stored(self, case: StoredCase) -> None:
        if case.folder and _is_demo(case.folder):
            self.open_demo()
        else:
            load = partial(load_stored_study, case, call=self._workspace.worker.call)
            self._workspace.open(load, self._may_leave, self._tell)

    def reassign(self) -> None:
        """Let the user assign the open patient's sequences afresh."""
        if (case := self._workspace.case) is None:
            return
        study = case.study

        def ask(progress: Progress) -> UnsureOfSequences:
            _, series = choose_study(survey(study.folder, progress), study.number)
            by_title = {each.title: each for each in series}
            now = {sequence: by_title[title] for sequence, title in study.series.items() if title in by_title}
            return UnsureOfSequences("Another assignment opens as a new case; this one stays stored.", series, now)

        self._workspace.activity.interrupt(
            "Looking through the files", ask, partial(self._ask_or_tell, study.folder, Choice(study.number)), self._tell
        )

    def realign(self) -> None:
        """Let the user move the open patient's sequences, and open the case again with them."""
        if (case := self._workspace.case) is None:
            return
        study, reference = case.study, reference_of(case.study.scans)
        overlays = [Overlay.of(study, sequence) for sequence in study.scans if sequence is not reference]
        cause = f"Move a sequence until its edges continue those of the {reference.title}."
        caution = "The outline and your corrections stay as they are, and the model is not run again."
        caution += " The sign-off is withdrawn." if case.sign_off else ""
        dialog = AlignmentDialog(self._window, overlays, study.pose, cause, caution, failed=False)

        def apply() -> None:
            load = partial(_load_demo, choice=Choice(adjustments=dialog.adjustments()))
            if not _is_demo(study.folder):
                load = partial(load_realigned, study, dialog.adjustments(), call=self._workspace.worker.call)
            self._workspace.open(load, self._may_leave, self._tell)

        dialog.accepted.connect(apply)
        dialog.open()

    def _ask_for_alignment(self, path: Path, choice: Choice, error: FailedAlignment) -> None:
        caution = "Accept it only if both show the same head in the same place. The report will say that you did."
        dialog = AlignmentDialog(self._window, [error.overlay], Pose(), error.problem, caution, failed=True)
        dialog.accepted.connect(
            lambda: self.open(path, replace(choice, adjustments={**choice.adjustments, **dialog.adjustments()}))
        )
        question = UnsureOfSequences(error.cause, error.series, error.suggestion)
        dialog.other_series.connect(lambda: self._ask_or_tell(path, choice, question))
        dialog.open()

    def _tell(self, error: Exception) -> None:
        self._workspace.notices.show_error(error, "The patient was not opened.")

    def _ask_for_study(self, path: Path, question: SeveralStudies) -> None:
        studies = StudyChooser(self._window, question)
        studies.accepted.connect(lambda: self.open(path, Choice(studies.number())))
        studies.open()

    def _open_latest(self, path: Path, question: SeveralStudies, latest: FoundVisit | None) -> None:
        if latest is None:
            self._ask_for_study(path, question)
            return
        choice = Choice(latest.number)

        def failed(error: Exception) -> None:
            self.opens_whole_patient = False
            self._ask_or_tell(path, choice, error)
            if not isinstance(error, UnsureOfSequences | FailedAlignment):
                self._ask_for_study(path, question)  # an earlier one may be usable

        self.opens_whole_patient = True
        load = partial(self._workspace.load_study, path, choice)
        self._workspace.open(load, self._may_leave, failed)

    def _ask_or_tell(self, path: Path, choice: Choice, error: Exception) -> None:
        if isinstance(error, SeveralStudies):
            find, then = partial(latest_visit, path), partial(self._open_latest, path, error)
            self._workspace.activity.interrupt("Looking for visits", find, then, self._tell)
        elif isinstance(error, FailedAlignment):
            self._ask_for_alignment(path, choice, error)
        elif isinstance(error, UnsureOfSequences):

            def show(pictures: dict[Series, np.ndarray]) -> None:
                chooser = SequenceChooser(self._window, error, pictures)
                chooser.accepted.connect(
                    lambda: self.open(path, Choice(choice.study, chooser.sequences(), binding=True))
                )
                chooser.open()

            self._workspace.activity.interrupt("Making thumbnails", partial(thumbnails, error.series), show, self._tell)
        else:
            self._tell(error)


def _is_demo(folder: Path) -> bool:
    return folder.name == DEMO_ID and not folder.exists()


def _load_demo(progress: Progress, choice: Choice = NO_CHOICE) -> Study:
    progress("Generating a synthetic patient", 0.0)
    with demo_folder() as folder:
        return replace(load_study(folder, choice, progress), clinical=DEMO_CLINICAL)
