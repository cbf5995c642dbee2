"""The lesions and where they lie: what a clinician reads first."""

from functools import partial

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton, QToolButton

from brats_viewer.features.lesions.findings import Findings, Lesion
from brats_viewer.text import lesions as lesion_text
from brats_viewer.text.words import capitalised
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.lesion_menu import lesion_menu
from brats_viewer.ui.panel.widgets import PanelSection, show_text
from brats_viewer.ui.theme import label, styled

_FIRST_ROWS = 8


class LesionButton(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "lesion")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setToolTip(f"Click to go there.<p>{lesion_text.RANO_RULE}")
        self.place, self.diameters = label(role="strong", wrap=True), label(role="strong")
        self.measurable, self.details = label(role="small", wrap=True), label(role="small", wrap=True)
        self.more = QToolButton()
        self.more.setText("…")
        self.more.setToolTip("Rename, split or merge it, or change the targets")
        self.more.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(6, 2, 2, 3)
        grid.setSpacing(0)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self.place, 0, 0)
        grid.addWidget(self.diameters, 0, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.more, 0, 2)
        grid.addWidget(self.measurable, 1, 0, 1, 3)
        grid.addWidget(self.details, 2, 0, 1, 3)

    def sizeHint(self) -> QSize:
        return QSize(0, self._grid.totalHeightForWidth(self.width()))

    minimumSizeHint = sizeHint

    def show_lesion(self, lesion: Lesion) -> None:
        self.place.setText(f"{lesion.id}. {lesion_text.title(lesion) or 'Lesion'}")
        self.diameters.setText(lesion_text.diameters_text(lesion))
        self.measurable.setText(capitalised(lesion_text.status_text(lesion)))
        self.details.setText(capitalised(lesion_text.details_text(lesion)))
        self.updateGeometry()


class LesionsSection(PanelSection):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Lesions, by RANO 2.0")
        self._desk = desk
        self._shown: Findings | None = None
        self._lists_all = False
        self.sentence, self.targets = label(wrap=True), label(wrap=True)
        self.footnote = label(role="small", wrap=True)
        self.sentence.setToolTip(lesion_text.BY_ATLAS)
        self.rows: list[LesionButton] = []
        self._show_all = styled(QPushButton(), "flat")
        self._show_all.clicked.connect(self._list_all)
        for widget in (self.sentence, self._show_all, self.targets, self.footnote):
            self.column.addWidget(widget)
        self._show(None)

    def refresh(self) -> None:
        workspace = self._desk.workspace
        current, latest = workspace.results.findings, workspace.results.latest
        findings = None if latest is None else current or latest.findings
        if findings != self._shown:
            self._show(findings)
        self.mark_stale(findings is not None and current is None)

    def _list_all(self) -> None:
        self._lists_all = True
        self._show(self._shown)

    def _show(self, findings: Findings | None) -> None:
        self._shown, lesions = findings, findings.lesions if findings else ()
        self._lists_all &= findings is not None
        listed = lesions if self._lists_all else lesions[:_FIRST_ROWS]
        self.sentence.setText(lesion_text.location_sentence(findings) or "None outlined." if findings else "—")
        while len(self.rows) < len(listed):
            self._add_row()
        for index, row in enumerate(self.rows):
            row.setVisible(index < len(listed))
            if index < len(listed):
                row.show_lesion(listed[index])
        self._show_all.setText(f"Show {len(lesions) - len(listed)} more")
        self._show_all.setVisible(len(listed) < len(lesions))
        show_text(self.targets, lesion_text.targets_sentence(findings) if findings else None)
        show_text(self.footnote, lesion_text.specks_sentence(findings) if findings else None)

    def _add_row(self) -> None:
        row, index = LesionButton(), len(self.rows)
        row.clicked.connect(partial(self._go_to, index))
        row.more.clicked.connect(lambda: self._offer_menu(index, row.more.geometry().bottomLeft()))
        row.customContextMenuRequested.connect(partial(self._offer_menu, index))
        self.rows.append(row)
        self.column.insertWidget(self.column.indexOf(self._show_all), row)

    def _go_to(self, index: int) -> None:
        if self._shown:
            self._desk.navigator.go_to_lesion(self._shown.lesions[index])

    def _offer_menu(self, index: int, at: QPoint) -> None:
        workspace = self._desk.workspace
        if self._shown and self._shown == workspace.results.findings and workspace.can_edit:
            lesion_menu(self, self._desk, self._shown, self._shown.lesions[index]).popup(
                self.rows[index].mapToGlobal(at)
            )
