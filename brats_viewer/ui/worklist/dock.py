"""A cohort's patients beside the images, each with its state."""

import textwrap
from collections import Counter
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDockWidget, QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.intake.cohort import patient_folders, patient_ids
from brats_viewer.runtime.progress import Progress
from brats_viewer.tables.clinical import ClinicalTable, read_clinical_table
from brats_viewer.ui.notices import Notice
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.worklist.entries import enter_row
from brats_viewer.ui.worklist.prefetch import Prefetcher
from brats_viewer.ui.worklist.table import PatientTable
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.batch.worklist import State, stored_state, stored_states

_COHORT_SETTING, _TABLE_SETTING = "worklist/cohort", "worklist/clinical_table"


class Worklist(QDockWidget):
    """The open patient is in bold. "Next" goes on from the last one asked for, so it passes one that fails to open."""

    changed = Signal()

    def __init__(self, workspace: Workspace, opener: Opener, settings: Settings) -> None:
        super().__init__("Worklist")
        self.states: dict[Path, State] = {}
        self.table, self.next, self._counts = (
            PatientTable(),
            QPushButton("Next patient"),
            label(role="small", wrap=True),
        )
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self._add_table = QPushButton("Table…")
        self._workspace, self._opener, self._settings = workspace, opener, settings
        self._prefetcher = Prefetcher(workspace, self._set_state)
        self._ids: dict[Path, str] = {}
        self._clinical = ClinicalTable({}, [])
        self._asked: Path | None = None
        self._open: tuple[Path, str] | None = None
        self._requests = 0
        self._assemble()
        self.table.chosen.connect(self._go_to)
        self.table.header().sortIndicatorChanged.connect(self._summarise)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self._open_only_match)
        self._add_table.clicked.connect(self.choose_table)
        self.next.clicked.connect(self.go_to_next)
        workspace.case_changed.connect(self._follow_case)
        workspace.results.changed.connect(self._follow_results)
        self.hide()

    def restore(self) -> None:
        """Show the worklist that was open when the window was last closed."""
        if cohort := self._settings.text(_COHORT_SETTING):
            table = self._settings.text(_TABLE_SETTING)
            self._read_cohort(Path(cohort), Path(table) if table else None, is_asked_for=False)

    def open_cohort(self, cohort: Path) -> None:
        """`cohort` has a folder or zip for each patient."""
        self._workspace.notices.told.emit("Looking for patients…")
        self._read_cohort(cohort.resolve(), None, is_asked_for=True)

    def choose_table(self) -> None:
        kinds = "Tables (*.csv *.tsv *.txt *.xlsx);;All files (*)"
        start = self._settings.text(_COHORT_SETTING)
        if path := QFileDialog.getOpenFileName(self, "Add a clinical table", start, kinds)[0]:
            self.use_table(Path(path))

    def use_table(self, path: Path) -> None:
        """The rows of the clinical table at `path` are listed, and entered as their patients are opened."""
        ids, notices = self._ids, self._workspace.notices

        def done(clinical: ClinicalTable) -> None:
            if ids is self._ids:
                self._show_clinical(path, clinical)
                if clinical.notes:
                    notices.show("clinical table", Notice(_shortened(clinical.notes), "caution"))
                notices.told.emit(f"{path.name} has {len(clinical.entries)} of the {len(ids)} patients.")
                self._enter_row()

        notices.remove("clinical table")
        self._workspace.jobs.start(lambda _: read_clinical_table(path, list(ids.values())), done, self._refuse_table)

    def closeEvent(self, event: QCloseEvent) -> None:
        """A worklist that the reader has closed does not come back."""
        self._settings.set_text(_COHORT_SETTING, "")
        self._settings.set_text(_TABLE_SETTING, "")
        super().closeEvent(event)

    def _read_cohort(self, cohort: Path, table: Path | None, *, is_asked_for: bool) -> None:
        """In one job, so that no patient can be opened from the list before the table is read."""
        self._requests += 1
        request, notices = self._requests, self._workspace.notices

        def read(_: Progress) -> tuple[dict[Path, str], dict[Path, State], ClinicalTable | Exception]:
            places = patient_folders(cohort)
            ids = dict(zip(map(Path.resolve, places), patient_ids(cohort, places), strict=True))
            clinical: ClinicalTable | Exception
            try:
                clinical = read_clinical_table(table, list(ids.values())) if table else ClinicalTable({}, [])
            except (InputError, OSError) as error:
                clinical = error
            return ids, stored_states(list(ids)), clinical

        def done(found: tuple[dict[Path, str], dict[Path, State], ClinicalTable | Exception]) -> None:
            if request != self._requests:
                return
            self._ids, self.states, clinical = found
            notices.remove("clinical table")
            if isinstance(clinical, Exception):
                self._refuse_table(clinical)
                clinical = ClinicalTable({}, [])
            self._show_cohort(cohort, table, clinical)
            if is_asked_for:
                notices.told.emit(f"{len(self.states)} patients in the worklist.")
                if self._workspace.case is None:
                    self._prepare_next()

        def failed(error: Exception) -> None:
            if is_asked_for:
                notices.show_error(error, "No worklist was opened.")
            else:  # a share that is offline may be back next time
                notices.told.emit(f"The last worklist, {cohort.name}, cannot be read now.")

        self._workspace.jobs.start(read, done, failed)

    def _refuse_table(self, error: Exception) -> None:
        self._workspace.notices.show_error(error, "The clinical table was not used.", "clinical table")

    def next_place(self) -> Path | None:
        """The next that is not signed off, in the order shown and among the search's matches, going round."""
        places, matches = self.table.places(), set(self.table.matches())
        start = places.index(self._asked) + 1 if self._asked in places else 0
        here = (self._asked, self._open and self._open[0])
        waiting = (place for place in places[start:] + places[:start] if self.states[place] is not State.SIGNED_OFF)
        return next((place for place in waiting if place in matches and place not in here), None)

    def go_to_next(self) -> None:
        if place := self.next_place():
            self._go_to(place)

    def _assemble(self) -> None:
        self._add_table.setToolTip("Add a clinical table: age, diagnosis, resection, IDH and MGMT")
        for widget in (self.next, self._add_table):
            widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        content, top = QWidget(), QHBoxLayout()
        top.addWidget(self.search, 1)
        top.addWidget(self._add_table)
        column = QVBoxLayout(content)
        column.setContentsMargins(4, 2, 2, 6)
        column.addLayout(top)
        for part in (self.table, self._counts, styled(self.next, "primary")):
            column.addWidget(part)
        self.setWidget(content)
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)

    def _show_cohort(self, cohort: Path, table: Path | None, clinical: ClinicalTable) -> None:
        self._prefetcher.cancel()
        self._asked = None
        self.search.clear()
        self.table.show_patients(self._ids, self.states)
        self._settings.set_text(_COHORT_SETTING, str(cohort))
        self._show_clinical(table, clinical)
        self.setWindowTitle(f"Worklist: {cohort.name.replace('&', '&&')}")
        self.show()
        self._follow_case()
        self._follow_results()

    def _show_clinical(self, path: Path | None, clinical: ClinicalTable) -> None:
        self._clinical = clinical
        self._settings.set_text(_TABLE_SETTING, str(path or ""))
        rows = clinical.entries
        self.table.show_clinical({place: rows[each] for place, each in self._ids.items() if each in rows})
        self._search(self.search.text())

    def _enter_row(self) -> None:
        case = self._workspace.case
        patient = self._ids.get(case.study.folder, "") if case else ""
        enter_row(self._workspace, self._clinical.entries.get(patient))

    def _search(self, text: str) -> None:
        self.table.filter(text)
        self._summarise()

    def _open_only_match(self) -> None:
        if len(matches := self.table.matches()) == 1:
            self._go_to(matches[0])

    def _go_to(self, place: Path) -> None:
        self._asked = place
        self._opener.open(place, prepared=self._prefetcher.take(place))
        self._summarise()

    def _follow_case(self) -> None:
        case, left = self._workspace.case, self._open
        self._open = (case.study.folder, self._workspace.case_key) if case else None
        if self._workspace.is_blank:
            self._prefetcher.cancel()  # the model is needed here first
        if left and left[0] in self.states:
            self.table.mark(left[0], is_open=False)
            # From the store, since its last change may have come after its last results.
            self._workspace.jobs.start(
                lambda _: stored_state(left[1]), lambda state: self._set_state(left[0], state), lambda _: None
            )
        if case and case.study.folder in self.states:
            self._asked = case.study.folder
            self.table.mark(self._asked, is_open=True)
        self._enter_row()
        self._summarise()

    def _follow_results(self) -> None:
        """The next patient waits until this one has its results."""
        results = self._workspace.results
        if self.states and results.is_current and results.latest:
            snapshot, corrected = results.latest.snapshot, bool(results.latest.corrections.total_ml)
            self._set_state(snapshot.study.folder, State.of(snapshot.segmentation, corrected, bool(snapshot.sign_off)))
            self._prepare_next()

    def _prepare_next(self) -> None:
        if self.isVisible() and not self._workspace.activity.running:
            self._prefetcher.prepare(self.next_place())

    def _set_state(self, place: Path, state: State) -> None:
        if self.states.get(place, state) is not state:
            self.states[place] = state
            self.table.show_state(place, state)
            self._summarise()

    def _summarise(self) -> None:
        counts = Counter(self.states.values())
        states = ", ".join(f"{counts[state]} {state}" for state in State if counts[state])
        found = f"{len(self.table.matches())} found among " if self.search.text().strip() else ""
        self._counts.setText(found + states)
        self.next.setEnabled(self.next_place() is not None)
        self.changed.emit()


def _shortened(notes: list[str]) -> str:
    """A note may list hundreds of ids."""
    return "\n".join(textwrap.shorten(note, 240, placeholder=" …") for note in notes)
