"""The table of the added series' values, from which the reader takes rows into the report."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.core.series_values import MOST_REPORTED_VALUES, Disc, SeriesValues
from brats_viewer.core.study import Study
from brats_viewer.features.series_values import disc_values, region_values
from brats_viewer.text import series_values as words
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.theme import label


class _ValuesRow(NamedTuple):
    """With a `note`, its numbers are withheld."""

    series: str
    name: str
    values: SeriesValues | None
    note: str = ""


def show_values(parent: QWidget, desk: Desk) -> None:
    case = desk.workspace.case
    if case is None:
        return
    labels, added, reported, discs = case.mask.copy(), desk.shelf.added, case.remarks.values, desk.view.now.rois
    if not (added or reported):
        desk.workspace.notices.told.emit("Add a series first, such as the ADC map: View > Other series.")
        return
    desk.shelf.run(
        "Measuring the series",
        lambda study, _: _rows(study, added, labels, discs, reported),
        lambda rows: ValuesDialog(parent, desk, rows).open(),
    )


def _rows(
    study: Study,
    added: list[AcquiredSeries],
    labels: np.ndarray,
    discs: tuple[Disc, ...],
    reported: tuple[SeriesValues, ...],
) -> list[_ValuesRow]:
    rows = []
    for series in added:
        title = words.with_unit(series.title, series.unit)
        if series.placing is Placing.UNCONFIRMED:
            rows.append(_ValuesRow(title, "Compartments", None, f"{series.placing}; look at it fused first"))
        else:
            for region, found in region_values(study, series, labels).items():
                rows.append(_ValuesRow(title, region.title, None, found) if isinstance(found, str) else _row_of(found))
        rows += [_row_of(values) for disc in discs if (values := disc_values(study, series, disc))]
    earlier = [values for values in reported if not any(row.values == values for row in rows)]
    return rows + [_row_of(values, "" if values.is_current(study, labels) else words.OUTDATED) for values in earlier]


def _row_of(values: SeriesValues, note: str = "") -> _ValuesRow:
    return _ValuesRow(words.with_unit(values.series, values.unit), values.name, values, note)


class ValuesDialog(QDialog):
    def __init__(self, parent: QWidget, desk: Desk, rows: list[_ValuesRow]) -> None:
        super().__init__(parent)
        self._parent, self._desk, self._rows = parent, desk, rows
        self.setWindowTitle("Values of the other series")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["In the report", "Series", *words.COLUMNS, ""])
        self.table.addTopLevelItems([self._item(row) for row in rows])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        for column in range(2, 2 + len(words.COLUMNS)):
            self.table.headerItem().setTextAlignment(column, Qt.AlignmentFlag.AlignRight)
        self._show_reported()
        self.table.itemChanged.connect(self._report)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        for series in desk.shelf.added:
            if series.placing is Placing.UNCONFIRMED:
                title = f"I have checked the alignment of {series.title}".replace("&", "&&")
                accept = buttons.addButton(title, QDialogButtonBox.ButtonRole.ActionRole)
                accept.setAutoDefault(False)
                accept.clicked.connect(lambda _=False, title=series.title: self._accept_alignment(title))
        layout = QVBoxLayout(self)
        for widget in (
            self.table,
            label(f"Tick a row to put it in the report. {words.METHOD}", "quiet", wrap=True),
            buttons,
        ):
            layout.addWidget(widget)
        self.resize(980, 380)
        desk.workspace.case_changed.connect(self.reject)
        desk.workspace.step_finished.connect(self.reject)

    @property
    def _reported(self) -> tuple[SeriesValues, ...]:
        return self._desk.workspace.case.remarks.values if self._desk.workspace.case else ()

    def _item(self, row: _ValuesRow) -> QTreeWidgetItem:
        if row.values is None or row.note:
            return QTreeWidgetItem([row.name, row.series, *["–"] * len(words.COLUMNS), f"Withheld: {row.note}"])
        return QTreeWidgetItem([row.name, row.series, *(f"  {cell}" for cell in words.cells(row.values.statistics))])

    def _show_reported(self) -> None:
        self.table.blockSignals(True)
        for number, row in enumerate(self._rows):
            item = self.table.topLevelItem(number)
            assert item is not None
            for column in range(2, 2 + len(words.COLUMNS)):
                item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if row.values:
                item.setCheckState(
                    0, Qt.CheckState.Checked if row.values in self._reported else Qt.CheckState.Unchecked
                )
        self.table.blockSignals(False)

    def _report(self, item: QTreeWidgetItem) -> None:
        """A row replaces what the report had for its series and place."""
        workspace, values = self._desk.workspace, self._rows[self.table.indexOfTopLevelItem(item)].values
        if workspace.case is None or values is None:
            return
        if item.checkState(0) is Qt.CheckState.Checked:
            kept = [each for each in self._reported if (each.series, each.place) != (values.series, values.place)]
            wanted = (*kept, values)
        else:
            wanted = tuple(each for each in self._reported if each != values)
        if len(wanted) > MOST_REPORTED_VALUES:
            workspace.notices.told.emit(f"The report takes {MOST_REPORTED_VALUES} rows of values.")
        else:
            workspace.enter(remarks=replace(workspace.case.remarks, values=wanted))
        self._show_reported()

    def _accept_alignment(self, title: str) -> None:
        self.accept()
        self._desk.shelf.accept_alignment(title)
        show_values(self._parent, self._desk)
