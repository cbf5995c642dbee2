"""The worklist's rows: searched, sorted, and wide enough for every id."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from brats_viewer.core.clinical import IDH_STATES, MGMT_STATES, Clinical
from brats_viewer.ui import theme
from brats_viewer.workflows.batch.worklist import State


class Column(NamedTuple):
    title: str
    text: Callable[[Any], str]


COLUMNS = {
    "age_years": Column("Age", "{:g}".format),
    "name": Column("Name", str),
    "diagnosis": Column("Diagnosis", str),
    "resection": Column("Resection", {"gtr": "GTR", "str": "STR", "biopsy": "Biopsy"}.__getitem__),
    "idh": Column("IDH", IDH_STATES.__getitem__),
    "mgmt": Column("MGMT", MGMT_STATES.__getitem__),
    "postoperative": Column("Scan", {True: "Post-operative", False: "Pre-operative"}.__getitem__),
}
"""By the field of `Clinical` that each shows."""

_ID, _STATE, _FIRST_CLINICAL = range(3)
_AGE = _FIRST_CLINICAL + list(COLUMNS).index("age_years")
_COLOURS = {
    State.NEW: theme.QUIET,
    State.ANALYSED: theme.TEXT,
    State.CORRECTED: theme.WARNING,
    State.SIGNED_OFF: theme.ACCENT,
    State.UNREADABLE: theme.WARNING,
}
_PADDING = 14
_WIDEST = 400  # the images need the rest of a small screen; beyond it the table scrolls


class _Row(QTreeWidgetItem):
    def __init__(self, place: Path, patient: str) -> None:
        super().__init__([patient])
        self.place = place
        self.setToolTip(_ID, str(place))

    def sort_key(self, column: int) -> tuple[bool, list[Any]]:
        """Blanks come last, and P2 before P10."""
        text = self.text(column)
        if column == _STATE:
            return False, [list(State).index(State(text))]
        if column == _AGE:
            return not text, [float(text or 0)]
        parts = re.split(r"(\d+)", text.casefold())
        return not text, [int(part) if index % 2 else part for index, part in enumerate(parts)]


class PatientTable(QTreeWidget):
    """Sorted when a heading is clicked. A row whose state changes stays where it is, under the reader's eye."""

    chosen = Signal(Path)

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[Path, _Row] = {}
        self.setHeaderLabels(["Patient", "State", *(column.title for column in COLUMNS.values())])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        header = self.header()
        header.setSectionsClickable(True)
        header.setSectionsMovable(False)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(_ID, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)
        self.itemActivated.connect(lambda row: self.chosen.emit(row.place))

    def places(self) -> list[Path]:
        """In the order shown, with those that the search hides."""
        return list(self._rows)

    def matches(self) -> list[Path]:
        return [place for place, row in self._rows.items() if not row.isHidden()]

    def show_patients(self, ids: dict[Path, str], states: dict[Path, State]) -> None:
        self.clear()
        self._rows = {place: _Row(place, patient) for place, patient in ids.items()}
        for place, state in states.items():
            self.show_state(place, state)
        self.addTopLevelItems(list(self._rows.values()))

    def show_clinical(self, entries: dict[Path, Clinical]) -> None:
        """Columns that are blank for everyone are left out."""
        for index, (name, column) in enumerate(COLUMNS.items(), _FIRST_CLINICAL):
            for place, row in self._rows.items():
                value = getattr(entries.get(place), name, None)
                row.setText(index, "" if value is None else column.text(value))
            self.setColumnHidden(index, not any(row.text(index) for row in self._rows.values()))
        self._sort()
        self._fit()

    def show_state(self, place: Path, state: State) -> None:
        self._rows[place].setText(_STATE, state)
        self._rows[place].setForeground(_STATE, QColor(_COLOURS[state]))

    def mark(self, place: Path, *, is_open: bool) -> None:
        font = self.font()
        font.setBold(is_open)
        self._rows[place].setFont(_ID, font)
        self._rows[place].setSelected(False)
        if is_open:
            self.setCurrentItem(self._rows[place])

    def filter(self, search: str) -> None:
        """Show the rows that have every word of `search`: anywhere in the id, or beginning a word of another column."""
        words = search.casefold().split()
        for row in self._rows.values():
            patient, *others = (row.text(column).casefold() for column in range(self.columnCount()))
            facts = " ".join(["", *others])  # so that 'methylated' does not find 'unmethylated'
            row.setHidden(not all(word in patient or f" {word}" in facts for word in words))

    def _sort(self) -> None:
        header = self.header()
        column, descending = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        rows = sorted(self._rows.values(), key=lambda row: row.sort_key(_ID))
        rows.sort(key=lambda row: row.sort_key(column), reverse=descending)
        rows.sort(key=lambda row: not row.text(column))
        hidden = [row for row in rows if row.isHidden()]
        self.invisibleRootItem().takeChildren()
        self.addTopLevelItems(list(rows))
        for row in hidden:
            row.setHidden(True)
        self._rows = {row.place: row for row in rows}

    def _fit(self) -> None:
        bold = self.font()
        bold.setBold(True)
        needed = self.verticalScrollBar().sizeHint().width() + 4
        for column in range(self.columnCount()):
            metrics = QFontMetrics(bold) if column == _ID else self.fontMetrics()
            texts = set(State) if column == _STATE else {row.text(column) for row in self._rows.values()}
            widest = max(map(metrics.horizontalAdvance, texts), default=0) + _PADDING
            width = max(widest, self.header().sectionSizeHint(column))
            self.setColumnWidth(column, width)
            if column in (_ID, _STATE, _AGE) and not self.isColumnHidden(column):
                needed += width  # not `columnWidth`, which is stretched for the last column
        self.setMinimumWidth(min(needed, _WIDEST))
