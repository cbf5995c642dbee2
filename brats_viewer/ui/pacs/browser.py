"""Search a server, see a study's series, and fetch those that are ticked."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QTreeView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.pacs import search
from brats_viewer.pacs.search import Query, RemoteSeries, RemoteStudy, StudyMatches
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.pacs.server_box import ServerBox
from brats_viewer.ui.pacs.task_bar import TaskBar, button
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.workspace import Workspace
from brats_viewer.workflows.from_pacs import (
    RemoteExamination,
    examination_of,
    fetch_examination,
    priors_on_server,
    why_not_needed,
)

_Index = QModelIndex | QPersistentModelIndex
_ROOT, _SHOWN = QModelIndex(), Qt.ItemDataRole.DisplayRole
_DATE_COLUMN = search.STUDY_COLUMNS.index("Study date")
_TICKED, _UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class _Studies(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.rows: list[tuple[RemoteStudy, tuple[str, ...]]] = []

    def show(self, studies: list[RemoteStudy]) -> None:
        self.beginResetModel()
        self.rows = [(study, study.cells()) for study in studies]
        self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(search.STUDY_COLUMNS)

    def data(self, index: _Index, role: int = _SHOWN) -> Any:
        return self.rows[index.row()][1][index.column()] if role == _SHOWN else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _SHOWN) -> Any:
        return search.STUDY_COLUMNS[section] if role == _SHOWN else None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.beginResetModel()
        self.rows.sort(key=lambda row: row[1][column].casefold(), reverse=order is Qt.SortOrder.DescendingOrder)
        self.endResetModel()


class Browser(QDialog):
    """With `priors_of`, it lists that study's priors and has no search. `fetched` gives the server and the folder."""

    fetched = Signal(object, object)

    def __init__(
        self, parent: QWidget, workspace: Workspace, servers: ServerBox, priors_of: RemoteStudy | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Earlier studies on the PACS" if priors_of else "Open from the PACS")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._priors_of, self._is_fetching, self._opens_when_listed = priors_of, False, False
        self.examination: RemoteExamination | None = None
        self.servers, self.task = servers, TaskBar(self, workspace)
        self.name, self.patient_id = QLineEdit(placeholderText="Family, given"), QLineEdit()
        self.accession, self.date = QLineEdit(), QLineEdit(placeholderText="2024-03-05 or 2024-01-01..2024-06-30")
        self.model, self.studies, self.series = _Studies(self), QTreeView(), QTreeWidget()
        self.open_button = styled(button("Fetch and compare" if priors_of else "Open", self._fetch), "primary")
        self._series_heading, self._top = label("Series", "heading"), self._search_row()
        self._assemble()
        self.studies.selectionModel().selectionChanged.connect(self._list_series)
        self.model.modelReset.connect(self._list_series)
        self.studies.activated.connect(self._open_at_once)
        self.series.itemChanged.connect(self._enable)
        self.task.changed.connect(self._enable)
        servers.currentIndexChanged.connect(self.search if priors_of else lambda: self.model.show([]))
        self._enable()
        if priors_of:
            self.search()
        else:
            self.name.setFocus()

    def search(self) -> None:
        server, current = self.servers.server, self._priors_of
        query = Query(self.name.text(), self.patient_id.text(), self.accession.text(), self.date.text())

        def find(progress: Progress) -> StudyMatches:
            if current:
                return StudyMatches(priors_on_server(server, current, progress), True)
            return search.find_studies(server, query, progress)

        self.model.show([])
        self.task.start(f"Searching {server.name}", find, self._show_matches)

    def ticked(self) -> list[RemoteSeries]:
        listed = self.examination.series if self.examination else ()
        rows = map(self.series.topLevelItem, range(len(listed)))
        return [each for each, row in zip(listed, rows, strict=True) if row and row.checkState(0) is _TICKED]

    def _search_row(self) -> QWidget:
        row = QWidget()
        grid = QGridLayout(row)
        grid.setContentsMargins(0, 0, 0, 0)
        fields: list[tuple[str, QWidget, int]] = [("Server", self.servers, 2)]
        if self._priors_of:
            name, identifier, _, day, *_ = self._priors_of.cells()
            fields.append(("Before the open study of", label(f"{name} · id {identifier} · {day}", "strong"), 10))
        else:
            typed = {"Name": self.name, "Patient id": self.patient_id, "Accession": self.accession, "Date": self.date}
            for title, field in typed.items():
                fields.append((title, field, 4 if field is self.date else 2))
                field.returnPressed.connect(self.search)
            fields.append(("", button("Search", self.search), 0))
        for column, (title, widget, stretch) in enumerate(fields):
            grid.addWidget(label(title, "small"), 0, column)
            grid.addWidget(widget, 1, column)
            grid.setColumnStretch(column, stretch)
        return row

    def _assemble(self) -> None:
        self.studies.setModel(self.model)
        self.studies.sortByColumn(_DATE_COLUMN, Qt.SortOrder.DescendingOrder)
        self.studies.setSortingEnabled(True)
        self.series.setHeaderLabels([*search.SERIES_COLUMNS, "Note"])
        for view, widths in ((self.studies, (190, 140, 85, 125, 110, 85)), (self.series, (80, 340, 75, 70))):
            view.setRootIsDecorated(False)
            view.setUniformRowHeights(True)
            for index, width in enumerate(widths):
                view.setColumnWidth(index, width)
        buttons, column = QHBoxLayout(), QVBoxLayout(self)
        buttons.addStretch()
        buttons.addWidget(self.open_button)
        buttons.addWidget(button("Close", self.reject))
        for widget, stretch in ((self._top, 0), (self.studies, 5), (self._series_heading, 0), (self.series, 4)):
            column.addWidget(widget, stretch)
        column.addWidget(self.task)
        column.addLayout(buttons)
        self.resize(980, 600)

    def _enable(self) -> None:
        self._is_fetching = self._is_fetching and self.task.running
        for widget in (self._top, self.studies, self.series):
            widget.setEnabled(not self._is_fetching)
        self.open_button.setEnabled(not self.task.running and bool(self.ticked()))

    def _show_matches(self, matches: StudyMatches) -> None:
        count, header = len(matches.studies), self.studies.header()
        self.model.show(matches.studies)
        self.model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        if not matches.is_complete:
            self.task.warn(f"{count:,} studies. {search.MORE_MATCHES}")
        elif count == 1 or (count and self._priors_of):
            self.studies.setCurrentIndex(self.model.index(0, 0))
        else:
            none = "No earlier MR study of this patient is there." if self._priors_of else "No study matches."
            self.task.tell(f"{count:,} studies." if count else none)

    def _list_series(self) -> None:
        self.examination, self._opens_when_listed = None, False
        self.series.clear()
        self._series_heading.setText("Series")
        self.task.stop()
        self.task.tell("")
        self._enable()
        if rows := self.studies.selectionModel().selectedRows():
            work = partial(examination_of, self.servers.server, self.model.rows[rows[0].row()][0])
            self.task.start("Listing the series", work, self._show_series)

    def _show_series(self, examination: RemoteExamination) -> None:
        for series in examination.series:
            reason, is_cached = why_not_needed(series), examination.is_cached(series)
            row = QTreeWidgetItem([*series.cells(), "fetched before" if is_cached else reason or ""])
            row.setCheckState(0, _TICKED if is_cached or not reason else _UNTICKED)
            if is_cached:  # a stored case may rest on it
                row.setFlags(row.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            self.series.addTopLevelItem(row)
        self.examination = examination
        name, identifier, _, day, *_ = examination.studies[0].cells()
        self._series_heading.setText(f"Series of {' · '.join(filter(None, dict.fromkeys([name, identifier, day])))}")
        parts = len(examination.studies)
        split = f"The archive has split this day’s scans among {parts} studies, which open together. " * (parts > 1)
        ticked = "Ticked are those" if examination.needed else "Tick those"
        self.task.tell(f"{split}{ticked} that may be a T1, T1c, T2 or FLAIR; only they are fetched.")
        self._enable()
        if self._opens_when_listed:
            self._fetch()

    def _open_at_once(self) -> None:
        self._opens_when_listed = True
        self._fetch()

    def _fetch(self) -> None:
        examination, series = self.examination, self.ticked()
        if examination is None or not series or self.task.running:
            return

        def done(folder: Path) -> None:
            self.accept()
            self.fetched.emit(examination.server, folder)

        work: Callable[[Progress], Path] = partial(fetch_examination, examination, series)
        self._is_fetching = True
        self.task.start("Fetching", work, done, "Stopped. The series that arrived whole are kept for the next try.")
