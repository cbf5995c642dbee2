"""The lesions and where they lie: what a clinician reads first."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QGridLayout, QPushButton

from brats_viewer.features.lesions.findings import Findings, Lesion
from brats_viewer.text import lesions as lesion_text
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.widgets import Section, show_text
from brats_viewer.ui.theme import label, styled

_MOST_ROWS = 8


class LesionRow(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "lesion")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip(f"Click to go there.<p>{lesion_text.RING_RULE}")
        self.place, self.diameters = label(role="strong"), label(role="strong")
        self.volume, self.measurable = label(role="small"), label(role="small")
        self.drawn = label(lesion_text.BY_READER, "small")
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(6, 2, 6, 3)
        grid.setSpacing(0)
        for row, (left, right) in enumerate([(self.place, self.diameters), (self.volume, self.measurable)]):
            grid.addWidget(left, row, 0)
            grid.addWidget(right, row, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.drawn, 2, 1, Qt.AlignmentFlag.AlignRight)

    def sizeHint(self) -> QSize:
        return QSize(0, self._grid.sizeHint().height())

    minimumSizeHint = sizeHint

    def show_lesion(self, number: int, lesion: Lesion) -> None:
        self.place.setText(f"{number}. {lesion_text.place_title(lesion) or 'Lesion'}")
        self.diameters.setText(lesion_text.diameters_text(lesion))
        self.volume.setText(lesion_text.volume_text(lesion))
        self.measurable.setText(lesion_text.measurable_text(lesion))
        self.drawn.setVisible(lesion.by_reader)
        self.updateGeometry()


class LesionsSection(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Lesions")
        self._desk = desk
        self._shown: Findings | None = None
        self.sentence, self.footnote = label(wrap=True), label(role="small", wrap=True)
        self.sentence.setToolTip(lesion_text.BY_ATLAS)
        self.rows = [LesionRow() for _ in range(_MOST_ROWS)]
        for widget in (self.sentence, *self.rows, self.footnote):
            self.column.addWidget(widget)
        for index, row in enumerate(self.rows):
            row.clicked.connect(partial(self._go_to, index))
        self._show(None)

    def refresh(self) -> None:
        workspace = self._desk.workspace
        current, latest = workspace.results.findings, workspace.results.latest
        findings = None if workspace.is_blank or latest is None else current or latest.findings
        if findings != self._shown:
            self._show(findings)
        self.mark_stale(findings is not None and current is None)

    def _show(self, findings: Findings | None) -> None:
        self._shown, lesions = findings, findings.lesions if findings else ()
        self.sentence.setText(lesion_text.location_sentence(findings) or "None outlined." if findings else "—")
        for index, row in enumerate(self.rows):
            row.setVisible(index < len(lesions))
            if index < len(lesions):
                row.show_lesion(index + 1, lesions[index])
        more = f"{len(lesions) - _MOST_ROWS} more; Shift+T visits each. " if len(lesions) > _MOST_ROWS else ""
        show_text(self.footnote, more + lesion_text.specks_sentence(findings) if findings else None)

    def _go_to(self, index: int) -> None:
        if self._shown:
            self._desk.navigator.go_to_lesion(self._shown.lesions[index])
