"""The open patient, and everything that can be done to the case. Widgets only observe it."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from brats_viewer.case.snapshot import SignOff, Snapshot
from brats_viewer.case.state import Case
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import LABELS
from brats_viewer.core.lesion_edits import LesionEdits
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.patch import Patch
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.first_look import FirstLook
from brats_viewer.intake.identify.assign import Choice
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.intake.label_maps.question import AmbiguousLabels
from brats_viewer.render.channels import Channel, channels_of
from brats_viewer.runtime.jobs import JobRunner
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.worker import Worker
from brats_viewer.segmentation import remote
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.segmentation.uncertainty import Uncertainty, find_uncertainty
from brats_viewer.store.database import InUse, StoreError
from brats_viewer.store.journal import Journal
from brats_viewer.text import results as results_text
from brats_viewer.text.edits import change_made
from brats_viewer.ui.activity import Activity
from brats_viewer.ui.notices import Notice, Notices
from brats_viewer.ui.outline_notices import ask_about_surgery, show_doubts
from brats_viewer.ui.recompute import Recomputer
from brats_viewer.workflows.opening import load_study


class Workspace(QObject):
    """`original` holds the labels before any correction, and `uncertainty` the model's about them."""

    case_changed = Signal()
    mask_changed = Signal()
    step_finished = Signal()
    segmentation_arrived = Signal()
    details_changed = Signal()
    labels_in_question = Signal(object, object)
    scans_read = Signal(object)
    _delivered = Signal(object)

    def __init__(self, parent: QObject, options: SegmentationOptions) -> None:
        super().__init__(parent)
        self._delivered.connect(self._run_delivered, Qt.ConnectionType.QueuedConnection)
        self.jobs = JobRunner(self._delivered.emit)
        self.notices = Notices(self)
        self.activity = Activity(self, self.jobs)
        self.results = Recomputer(self, self.jobs, self.notices)
        self.case: Case | None = None
        self.case_key = ""
        self._was_signed = False
        self._unlocked: SignOff | None = None
        self.channels: dict[str, Channel] = {}
        self.read_only = self.is_shut_down = False
        self.original = np.zeros(0, np.uint8)
        self.uncertainty: Uncertainty | None = None
        self.options = options
        self.worker = Worker()
        self._journal: Journal | None = None
        self._segmentation: Segmentation | None = None
        self.results.changed.connect(lambda: ask_about_surgery(self.notices, self.case, self.results, self.enter))

    @property
    def is_locked(self) -> bool:
        """A signed case is, until the reader unlocks it."""
        sign_off = self.case.sign_off if self.case else None
        return sign_off is not None and sign_off is not self._unlocked

    @property
    def can_enter(self) -> bool:
        """Whether the clinical entries and the remarks may change."""
        return self.case is not None and not self.read_only and not self.is_locked

    @property
    def can_sign(self) -> bool:
        return self.case is not None and not self.read_only and not self.activity.running

    @property
    def can_edit(self) -> bool:
        return self.can_enter and not self.activity.running

    def tell_why_not_editable(self) -> None:
        if self.read_only:
            self.notices.told.emit("Nothing can be edited while this patient is view only.")
        elif self.is_locked:
            self.notices.told.emit("This case is signed off and locked. Unlock it to change it.")
        else:
            self.notices.told.emit("The outline cannot be edited while a job is running.")

    def unlock(self) -> None:
        """The sign-off holds until something changes."""
        if self.case and self.is_locked and not self.read_only:
            self._unlocked = self.case.sign_off
            self._report_sign_off()
            self.details_changed.emit()

    @property
    def is_blank(self) -> bool:
        return self.case is None or self.case.mask.is_blank

    def warm_up(self) -> None:
        """Load the model and the features' kernels ahead of need. A failure shows when they are used."""

        def then_features(_: object) -> None:
            self.results.warm_up()  # not before: two at once would take both cores from the window as it opens

        self.jobs.start(
            lambda progress: self.worker.call(remote.warm_up, self.options, progress=progress),
            then_features,
            then_features,
        )

    def load_study(self, place: Path, choice: Choice, progress: Progress) -> Study:
        """For a job's thread, of the patient that is being opened. `scans_read` gives a first look meanwhile."""

        def show(look: FirstLook) -> None:
            progress("Preparing the scans", 0.4)  # raises if the reader has turned to another patient
            self.scans_read.emit(look)

        return load_study(place, choice, progress, call=self.worker.call, device=self.options.device, show=show)

    def open(
        self,
        load: Callable[[Progress], Study],
        may_leave: Callable[[], bool],
        on_error: Callable[[Exception], None],
        outlined: Callable[[Study], Segmentation | None] = lambda _: None,
    ) -> None:
        """The open patient stays until the new one has been read, and stays for good, with its job, if that fails.

        `outlined` gives the model's outline if it was made ahead.
        """

        def work(progress: Progress) -> tuple[Journal, dict[str, Channel]]:
            journal = Journal(load(progress))
            try:
                journal.restore()
            except StoreError:
                journal = Journal(journal.case.study)  # `begin` meets the same error, and it is reported there
            return journal, channels_of(journal.case.study)

        self.end_stroke()
        self.activity.interrupt(
            "Opening",
            work,
            lambda opened: self._adopt(*opened, outlined) if may_leave() else None,
            on_error,
        )

    def close_patient(self) -> None:
        self._release()
        self.case_changed.emit()

    def shut_down(self) -> None:
        """Exports that have begun are finished first."""
        self.close_patient()
        self.is_shut_down = True
        self.worker.close()
        self.jobs.close()
        self.results.close()

    def save(self) -> bool:
        """Try again what could not be stored. Returns whether all is on the disk."""
        self.end_stroke()
        if self._journal and self._journal.failure:
            self._journal.save()
            self._report_saving()
        return not (self._journal and self._journal.failure)

    def run_model(self) -> None:
        if self.is_locked:
            self.tell_why_not_editable()
            return
        self._replace_mask(
            "Starting the model",
            lambda study, progress: segment(study, self.options, progress, self.worker.call),
            lambda error: self.notices.show_error(error, "Nothing was segmented."),
        )

    def use_label_map(self, path: Entry, labels: str | Mapping[int, str] | None = None) -> None:
        """`labels` are as `load_label_map` takes them. Where they are needed, `labels_in_question` tells of it."""

        def failed(error: Exception) -> None:
            if isinstance(error, AmbiguousLabels):
                self.labels_in_question.emit(path, error)
            else:
                self.notices.show_error(error, "The label map was not used.")

        if self.can_enter:
            self.notices.remove("label map")
            self._replace_mask("Reading the label map", lambda study, _: load_label_map(path, study, labels), failed)
        else:
            self.tell_why_not_editable()

    def paint(self, patch: Patch, over: Collection[int] = LABELS) -> None:
        if self.case and self.can_edit and self.case.mask.paint(patch, over):
            self.results.hold()
            self.mask_changed.emit()

    def end_stroke(self) -> None:
        if self.case:
            self.case.mask.end_stroke()

    def apply_tool(self, title: str, tool: Callable[[Snapshot], Patch], over: Collection[int]) -> None:
        """Run `tool` off the window's thread, and apply what it gives as one undo step."""
        if not (self.case and self.can_edit):
            return
        self.end_stroke()
        mask, snapshot = self.case.mask, self.case.snapshot()

        def done(patch: Patch) -> None:
            before = snapshot.labels[patch.box]
            if mask.apply(patch, over):
                outcome = f"{change_made(before, mask.labels[patch.box])} {patch.place}".strip()
            elif (patch.where & (before != patch.labels)).any():
                outcome = "nothing changed, because the labels there are not ticked under Paint over"
            else:
                outcome = "nothing to change"
            self.notices.told.emit(f"{title}: {outcome}.")

        def failed(error: Exception) -> None:
            if isinstance(error, InputError):
                self.notices.told.emit(str(error))
            else:
                self.notices.show_error(error, f"{title} failed.")

        self.activity.start(title, lambda _: tool(snapshot), done, failed)

    def edit_lesions(self, change: Callable[[LesionEdits], LesionEdits]) -> None:
        """As one undo step. `change` gets the edits so far, and may refuse with an `InputError`."""
        findings = self.results.findings
        if self.case and self.can_edit and findings:
            try:
                self.case.mask.edit_lesions(change(findings.anchored(self.case.lesion_edits)))
            except InputError as error:
                self.notices.told.emit(str(error))

    def undo(self) -> None:
        if self.case and self.can_edit:
            if self.case.sign_off is None:
                self._unlocked = None  # so that undoing stops at the signed state
            self.case.mask.undo()

    def redo(self) -> None:
        if self.case and self.can_edit:
            self.case.mask.redo()

    def enter(self, **entries: object) -> None:
        """Set the case's entries: `clinical`, `remarks` or `survival_choice`. A sign-off covers all but the last."""
        if self.is_locked and entries.keys() != {"survival_choice"}:
            self.tell_why_not_editable()
        elif self.case and not self.read_only:
            for name, value in entries.items():
                setattr(self.case, name, value)

    def _run_delivered(self, callback: Callable[[], None]) -> None:
        if not self.is_shut_down:
            callback()

    def _release(self) -> None:
        self.end_stroke()
        self.activity.drop_interrupted()
        self.activity.cancel()
        if self._journal:
            self._journal.close()
        self.case, self._journal, self._segmentation, self.uncertainty = None, None, None, None
        self.channels, self.original, self.read_only = {}, np.zeros(0, np.uint8), False
        self.results.follow(None)
        self.notices.remove("error", "synthetic", "store", "label map", "doubts", "export", "sign-off")

    def _adopt(
        self, journal: Journal, channels: dict[str, Channel], outlined: Callable[[Study], Segmentation | None]
    ) -> None:
        self._release()
        case = journal.case
        self.case, self.case_key, self.channels = case, journal.key, channels
        if case.study.synthetic:
            self.notices.show("synthetic", Notice(results_text.SYNTHETIC, "caution", dismissible=False))
        try:
            journal.begin()
            self._journal = journal
        except StoreError as error:
            self.read_only = True
            remedy = " To edit, close it there and open it again." if isinstance(error, InUse) else ""
            self.notices.show("store", Notice(f"View only. {error}{remedy}", "caution", dismissible=False))
        was_restored = journal.was_stored and not case.mask.is_blank
        if case.mask.is_blank and (segmentation := outlined(case.study)):
            case.use(segmentation)
        self._was_signed, self._unlocked = False, None
        self._report_sign_off()
        case.mask.observers.append(lambda *_: self._after_step())
        case.observers.append(self._after_details)
        self.results.follow(case)
        self._follow_segmentation(case)
        self._report_saving()
        self._offer_label_maps(case)
        self.case_changed.emit()
        if self.is_blank:
            self.run_model()
        else:
            if was_restored:
                self.notices.told.emit("The stored case was restored.")
            self.results.now()
            self.segmentation_arrived.emit()

    def _offer_label_maps(self, case: Case) -> None:
        paths = [path for path in case.study.label_maps if path.name != case.mask.segmentation.name][:3]
        if paths and self.can_enter:
            offers = tuple(("Use it" if len(paths) == 1 else p.name, partial(self.use_label_map, p)) for p in paths)
            held = f"a label map, {paths[0].name}." if len(paths) == 1 else "label maps. Use one:"
            self.notices.show("label map", Notice(f"This folder holds {held}", "information", offers))

    def _replace_mask(
        self, stage: str, make: Callable[[Study, Progress], Segmentation], on_error: Callable[[Exception], None]
    ) -> None:
        case = self.case
        if case is None:
            return

        def done(segmentation: Segmentation) -> None:
            had_mask = not self.is_blank
            case.use(segmentation)
            self.results.now()
            self.segmentation_arrived.emit()
            if had_mask:
                self.notices.told.emit("The outline was replaced. Undo brings the last one back.")

        self.end_stroke()
        self.notices.remove("error")
        self.activity.start(stage, partial(make, case.study), done, on_error)

    def _after_step(self) -> None:
        if self.case:
            self._follow_segmentation(self.case)
        self._report_saving()
        self._report_sign_off()
        self.results.soon()
        self.mask_changed.emit()
        self.step_finished.emit()

    def _after_details(self) -> None:
        self._report_saving()
        self._report_sign_off()
        self.results.soon()
        self.details_changed.emit()

    def _follow_segmentation(self, case: Case) -> None:
        segmentation, shape = case.mask.segmentation, case.study.grid.shape
        if segmentation is self._segmentation:
            return
        self._segmentation, self.original, self.uncertainty = segmentation, segmentation.labels.full(shape), None
        show_doubts(self.notices, case)

        def done(uncertainty: Uncertainty) -> None:
            if segmentation is self._segmentation:
                self.uncertainty = uncertainty
                self.mask_changed.emit()

        if segmentation.probabilities:
            self.jobs.start(lambda _: find_uncertainty(segmentation, shape), done, self.notices.show_error)

    def _report_sign_off(self) -> None:
        is_signed = self.case is not None and self.case.sign_off is not None
        if self.is_locked and not self.read_only:
            offers = (("Unlock", self.unlock),)
            self.notices.show("sign-off", Notice("Signed off and locked.", "information", offers, dismissible=False))
        elif is_signed and not self.read_only:
            self.notices.show("sign-off", Notice("Unlocked. A change withdraws the sign-off.", "information"))
        elif self._was_signed and not is_signed:
            text = "This change has withdrawn the sign-off. Take the change back, or sign off again."
            self.notices.show("sign-off", Notice(text, "caution"))
        self._was_signed = is_signed

    def _report_saving(self) -> None:
        if self._journal and self._journal.failure:
            text = (
                f"Changes are not being saved ({self._journal.failure}). They are kept while this patient stays open."
            )
            self.notices.show("store", Notice(text, "error", (("Try again", self.save),), dismissible=False))
        elif self._journal:
            self.notices.remove("store")
