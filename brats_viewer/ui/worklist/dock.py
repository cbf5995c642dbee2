"""A cohort's patients beside the images, each with its state."""

from collections import Counter
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDockWidget, QHeaderView, QPushButton, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from brats_viewer.intake.cohort import patient_folders, patient_ids
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui import theme
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.worklist.prefetch import Prefetcher
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.batch.worklist import State, stored_state, stored_states

_COLOURS = {
    State.NEW: theme.QUIET,
    State.ANALYSED: theme.TEXT,
    State.CORRECTED: theme.WARNING,
    State.SIGNED_OFF: theme.ACCENT,
    State.UNREADABLE: theme.WARNING,
}


class Worklist(QDockWidget):
    """The open patient is in bold. "Next" goes on from the last one asked for, so it passes one that fails to open."""

    changed = Signal()

    def __init__(self, workspace: Workspace, opener: Opener) -> None:
        super().__init__("Worklist")
        self.states: dict[Path, State] = {}
        self.table, self.next, self._counts = QTreeWidget(), QPushButton("Next patient"), label(role="small", wrap=True)
        self._workspace, self._opener = workspace, opener
        self._prefetcher = Prefetcher(workspace, self._set_state)
        self._items: dict[Path, QTreeWidgetItem] = {}
        self._asked: Path | None = None
        self._open: tuple[Path, str] | None = None
        self._assemble()
        self.table.itemActivated.connect(
            lambda item: self._go_to(list(self._items)[self.table.indexOfTopLevelItem(item)])
        )
        self.next.clicked.connect(self.go_to_next)
        workspace.case_changed.connect(self._follow_case)
        workspace.results.changed.connect(self._follow_results)
        self.hide()

    def open_cohort(self, cohort: Path) -> None:
        def read(_: Progress) -> tuple[dict[Path, str], dict[Path, State]]:
            places = patient_folders(cohort)
            ids = dict(zip(map(Path.resolve, places), patient_ids(cohort, places), strict=True))
            return ids, stored_states(list(ids))

        notices = self._workspace.notices
        notices.told.emit("Looking for patients…")
        self._workspace.jobs.start(
            read,
            lambda found: self._show_cohort(cohort.name, *found),
            lambda error: notices.show_error(error, "No worklist was opened."),
        )

    def next_place(self) -> Path | None:
        """The next that is not signed off, going round to the top."""
        places = list(self.states)
        start = places.index(self._asked) + 1 if self._asked in self.states else 0
        here = (self._asked, self._open and self._open[0])
        waiting = (place for place in places[start:] + places[:start] if self.states[place] is not State.SIGNED_OFF)
        return next((place for place in waiting if place not in here), None)

    def go_to_next(self) -> None:
        if place := self.next_place():
            self._go_to(place)

    def _assemble(self) -> None:
        self.table.setColumnCount(2)
        self.table.setHeaderHidden(True)
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setTextElideMode(Qt.TextElideMode.ElideLeft)
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("unreadable") + 10)
        self.next.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        content = QWidget()
        content.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 30))
        column = QVBoxLayout(content)
        column.setContentsMargins(4, 2, 2, 6)
        for widget in (self.table, self._counts, styled(self.next, "primary")):
            column.addWidget(widget)
        self.setWidget(content)
        self.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetClosable)

    def _show_cohort(self, name: str, ids: dict[Path, str], states: dict[Path, State]) -> None:
        self._prefetcher.cancel()
        self.table.clear()
        self.states, self._asked = states, None
        self._items = {place: QTreeWidgetItem(self.table, [each]) for place, each in ids.items()}
        for place in states:
            self._show_state(place)
        self.setWindowTitle(f"Worklist: {name.replace('&', '&&')}")
        self._workspace.notices.told.emit(f"{len(states)} patients in the worklist.")
        self.show()
        self._follow_case()
        self._follow_results()
        if self._workspace.case is None:
            self._prepare_next()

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
            self._mark(left[0], is_open=False)
            # From the store, since its last change may have come after its last results.
            self._workspace.jobs.start(
                lambda _: stored_state(left[1]), lambda state: self._set_state(left[0], state), lambda _: None
            )
        if case and case.study.folder in self.states:
            self._asked = case.study.folder
            self._mark(self._asked, is_open=True)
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
            self._show_state(place)
            self._summarise()

    def _show_state(self, place: Path) -> None:
        self._items[place].setText(1, self.states[place])
        self._items[place].setForeground(1, QColor(_COLOURS[self.states[place]]))

    def _mark(self, place: Path, *, is_open: bool) -> None:
        font = self.table.font()
        font.setBold(is_open)
        self._items[place].setFont(0, font)
        self._items[place].setSelected(False)
        if is_open:
            self.table.setCurrentItem(self._items[place])

    def _summarise(self) -> None:
        counts = Counter(self.states.values())
        self._counts.setText(", ".join(f"{counts[state]} {state}" for state in State if counts[state]))
        self.next.setEnabled(self.next_place() is not None)
        self.changed.emit()
