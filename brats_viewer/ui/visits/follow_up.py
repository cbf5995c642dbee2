"""The open patient's record, and the comparison of its visits. Widgets only observe it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication

from brats_viewer.case.patient import Patient, Visit
from brats_viewer.case.results import Results
from brats_viewer.case.state import Case
from brats_viewer.case.summary import summary_of
from brats_viewer.core.errors import InputError, describe
from brats_viewer.core.study import Study
from brats_viewer.response.comparison import ComparedVisit, Comparison
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.store.database import StoreError
from brats_viewer.store.journal import stored_case
from brats_viewer.store.patients import change_patient, patient_of
from brats_viewer.store.summaries import case_stamp
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.follow_up_entries import is_after_surgery
from brats_viewer.workflows.visits import (
    mark_after_surgery,
    open_visit,
    outline_visit,
    refresh_summary,
    stored_comparison,
)

TOPIC = "visits"
_STUDIES_KEPT = 2


class FollowUp(QObject):
    """`patient` is None for a study that is linked with nothing. `comparison` may be shown only while `is_current`.

    The other visits are outlined and measured in the background, one at a time: `measuring` is the key of that one.
    `problems` says, by key, why a visit could not be. `outlined` carries the key of one whose outline was replaced.
    `comparisons` counts those that have been made, so that a widget knows whether it shows the latest.
    """

    changed = Signal()
    outlined = Signal(str)

    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self.workspace = workspace
        self.patient: Patient | None = None
        self.comparison: Comparison | None = None
        self.comparisons = 0
        self.measuring: str | None = None
        self.problems: dict[str, str] = {}
        self._compared: Results | None = None
        self._to_outline: set[str] = set()
        self._tried: set[str] = set()
        self._stamps: dict[str, str | None] = {}
        self._studies: dict[str, Study] = {}
        self._comparing: Job | None = None
        self._catching_up: Job | None = None
        workspace.case_changed.connect(self._start)
        workspace.results.changed.connect(self._compare)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._follow_other_windows)

    @property
    def key(self) -> str:
        return self.workspace.case_key

    @property
    def visit(self) -> Visit | None:
        """The open one."""
        return self.patient.visit(self.key) if self.patient and self.key in self.patient.keys else None

    @property
    def others(self) -> list[Visit]:
        return [visit for visit in self.patient.visits if visit.key != self.key] if self.patient else []

    @property
    def is_current(self) -> bool:
        results = self.workspace.results
        return self._comparing is None and results.is_current and results.latest is self._compared

    @property
    def compared(self) -> ComparedVisit | None:
        """The open visit, while the comparison is current."""
        return self.comparison.at(self.key) if self.comparison and self.is_current else None

    def reload(self) -> None:
        """Read the record, which is one small file, and compare afresh."""
        try:
            self.patient = patient_of(self.key) if self.workspace.case else None
        except InputError as error:
            self.patient = None
            self.workspace.notices.show_error(error, topic=TOPIC)
        if self.comparison and (self.patient is None or self.patient.keys != self.comparison.patient.keys):
            self.comparison = None
        if self.patient and self.workspace.case:
            self.keep(self.key, self.workspace.case.study)
            self._mark_open_visit(self.workspace.case)
        self._compare()
        self.changed.emit()

    def change(self, change: Callable[[Patient], Patient]) -> None:
        """Store a `change` to the record. Raises `InputError` when it is refused or cannot be stored."""
        if self.patient:
            change_patient(self.patient.id, change)
            self.workspace.notices.remove(TOPIC)
            self._tried &= self.problems.keys()  # an operation may have been entered
            self.reload()

    def try_to_change(self, change: Callable[[Patient], Patient]) -> None:
        """As `change`, but a refusal is shown."""
        try:
            self.change(change)
        except InputError as error:
            self.workspace.notices.show_error(error, "Nothing was changed.", TOPIC)

    def keep(self, key: str, study: Study) -> None:
        """The last few are kept, so that going to a prior and back reads no scans. Any thread may call it."""
        kept = [item for item in self._studies.items() if item[0] != key]
        self._studies = dict([*kept, (key, study)][-_STUDIES_KEPT:])

    def case_of(self, key: str, progress: Progress) -> Case:
        """The stored case of a visit, for a job's thread. Changing it changes nothing stored."""
        study = self._studies.get(key)
        return stored_case(study) if study else open_visit(key, progress, self.workspace.worker.call)

    def outline_again(self, keys: set[str]) -> None:
        """With the model in use, in place of their outlines."""
        self._to_outline |= keys - {self.key}
        if self.key in keys:
            self.workspace.run_model()
        self._catch_up()

    def _mark_open_visit(self, case: Case) -> None:
        """Whoever has entered an operation is not asked at each later visit whether there was one."""
        is_open_question = case.clinical.postoperative is None and self.workspace.can_enter
        if is_open_question and self.visit and self._follows_surgery(self.visit):
            self.workspace.enter(clinical=replace(case.clinical, postoperative=True))

    def _follows_surgery(self, visit: Visit) -> bool:
        return self.patient is not None and is_after_surgery(visit.date, self.patient.treatments)

    def _needs_work(self, compared: ComparedVisit) -> bool:
        visit, summary = compared.visit, compared.summary
        if visit.key in self._to_outline:
            return True
        if visit.key in (self.key, *self._tried):
            return False
        return not (summary and summary.outlined) or (summary.postoperative is None and self._follows_surgery(visit))

    def _follow_other_windows(self, state: Qt.ApplicationState) -> None:
        """The reader may be back from correcting a prior in another."""
        key, patient, stamps = self.key, self.patient, self._stamps
        if state is not Qt.ApplicationState.ApplicationActive or self.workspace.case is None:
            return

        def done(found: tuple[Patient | None, dict[str, str | None]]) -> None:
            changed = {each for each, stamp in found[1].items() if stamp != stamps[each]}
            if key == self.key and (changed or found[0] != patient):
                self._tried -= changed
                self.reload()
                for each in changed:
                    self.outlined.emit(each)

        self.workspace.jobs.start(lambda _: (patient_of(key), _stamps_of(stamps)), done, lambda _: self.reload())

    def _start(self) -> None:
        for job in (self._comparing, self._catching_up):
            if job:
                job.cancel()
        left, self._compared = self._compared, None
        self._comparing = self._catching_up = self.measuring = self.comparison = None
        self.problems, self._stamps, self._tried, before = {}, {}, set(), self.patient
        self.workspace.notices.remove(TOPIC)
        if not (self.workspace.case and before and self.key in before.keys):
            self._studies, self._to_outline = {}, set()
        elif left:  # the visit is then not measured again when it is the prior
            measure = partial(refresh_summary, left.snapshot.study, left, call=self.workspace.results.worker.call)
            self.workspace.jobs.start_quietly(measure)
        self._to_outline.discard(self.key)
        self.reload()

    def _compare(self) -> None:
        if self._comparing:
            self._comparing.cancel()
        self._comparing, patient, key, results = None, self.patient, self.key, self.workspace.results
        if patient is None or self.workspace.case is None or key not in patient.keys:
            self._compared = None
            return
        latest = results.latest if results.is_current else None
        if latest is None and self.comparison and self.comparison.patient == patient and not self.workspace.is_blank:
            return  # the measurements are on their way

        def work(_: Progress) -> tuple[dict[str, str | None], Comparison]:
            stamps = _stamps_of(set(patient.keys) - {key})
            return stamps, stored_comparison(patient, {key: summary_of(latest) if latest else None})

        def done(found: tuple[dict[str, str | None], Comparison]) -> None:
            self._stamps, self.comparison = found
            self._compared, self._comparing = latest, None
            self.comparisons += 1
            self._catch_up()
            self.changed.emit()

        def failed(error: Exception) -> None:
            self.comparison = self._compared = self._comparing = None
            self.workspace.notices.show_error(error, "The visits could not be compared.", TOPIC)
            self.changed.emit()

        self._comparing = self.workspace.jobs.start(work, done, failed)

    def _catch_up(self) -> None:
        if self._catching_up or self.comparison is None:
            return
        waiting = [each.visit for each in self.comparison.visits if self._needs_work(each)]
        if not waiting:
            return
        key, is_replaced = waiting[-1].key, waiting[-1].key in self._to_outline
        after_surgery = self._follows_surgery(waiting[-1])

        def end(was_outlined: bool) -> None:
            self._catching_up = self.measuring = None
            self._tried.add(key)
            self._to_outline.discard(key)
            self._compared = None
            if was_outlined:
                self.outlined.emit(key)
            self._compare()
            self._catch_up()
            self.changed.emit()

        def failed(error: Exception) -> None:
            self.problems[key] = describe(error)
            end(False)

        self.measuring = key
        self.problems.pop(key, None)
        work = partial(self._outline_and_measure, key, is_replaced, after_surgery)
        self._catching_up = self.workspace.jobs.start(work, end, failed)
        self.changed.emit()

    def _outline_and_measure(self, key: str, is_replaced: bool, after_surgery: bool, progress: Progress) -> bool:
        case, call = self.case_of(key, progress), self.workspace.worker.call
        if is_replaced and case.sign_off:
            raise InputError("It is signed off, so its outline was kept. Open and unlock it to run the model.")
        if needs_mark := after_surgery and case.clinical.postoperative is None and not case.sign_off:
            mark_after_surgery(case.study)
        if needs_outline := is_replaced or case.mask.is_blank:
            outline = segment(case.study, self.workspace.options, progress, call)
            progress("Storing the outline", 1.0)  # ends here if the reader has gone on to that very visit
            outline_visit(case.study, lambda: outline, is_replaced)
        refresh_summary(case.study, None, progress, self.workspace.results.worker.call)
        return needs_outline or needs_mark


def _stamps_of(keys: Iterable[str]) -> dict[str, str | None]:
    """None for a case that is gone or cannot be read, which is told of when it is measured."""
    stamps = dict.fromkeys(keys)
    for key in stamps:
        with suppress(StoreError):
            stamps[key] = case_stamp(key)
    return stamps
