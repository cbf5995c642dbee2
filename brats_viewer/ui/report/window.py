"""The report as it will be printed, beside what the reader can change in it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.case.state import Case
from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError, describe
from brats_viewer.export.report.style import PAPERS, chosen_style, read_logo, save_style
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.text import results as results_text
from brats_viewer.ui.report.editor import ReportEditor, button, row
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.workspace import Workspace

_PREVIEW_PPI = 96
_SIDE_IN_CHARACTERS = 62


class ReportWindow(QDialog):
    """`pages` are dimmed while they are of another mask, or cannot be made."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        case: Case,
        sign_off: Callable[[], None],
        export: Callable[[bool], bool],
    ) -> None:
        """`export` is told whether to de-identify, and returns whether the export was begun."""
        super().__init__(parent)
        self._workspace, self._case = workspace, case
        self._ask_to_sign, self._ask_to_export = sign_off, export
        self._style = chosen_style()
        self._job: Job | None = None
        self._shown_revision: int | None = None
        self.is_current = False
        self.editor, self.pages = ReportEditor(self._workspace, case), QWidget()
        self.institution = QLineEdit(self._style.institution, maxLength=LONGEST_TEXT, placeholderText="Institution")
        self.paper, self.logo, self.deidentify = QComboBox(), button(""), QCheckBox("De-identified")
        self.deidentify.setToolTip("Without names, ids, dates, free text and the face")
        self.appendix = QCheckBox("Appendix with the radiomics values")
        self.appendix.setChecked(self._style.appendix)
        self.paper.addItems(list(PAPERS.values()))
        self.paper.setCurrentText(PAPERS[self._style.paper])
        self.status, self.problem = label(wrap=True), label(role="warning", wrap=True)
        self.sign_off, self.export, close = button("Sign off…"), button("Export PDF…"), button("Close")
        self._column = QVBoxLayout(self.pages)
        self._assemble(close)
        self.institution.editingFinished.connect(lambda: self._restyle(institution=self.institution.text().strip()))
        self.paper.currentIndexChanged.connect(lambda index: self._restyle(paper=list(PAPERS)[index]))
        self.deidentify.toggled.connect(lambda checked: self._restyle(deidentify=checked))
        self.appendix.toggled.connect(lambda checked: self._restyle(appendix=checked))
        self.logo.clicked.connect(self._change_logo)
        self.sign_off.clicked.connect(self._sign_off)
        self.export.clicked.connect(self._export)
        close.clicked.connect(self.reject)
        self._workspace.results.changed.connect(self._refresh)
        self._workspace.case_changed.connect(self.reject)
        self.setWindowTitle(f"Report – {case.study.patient_id}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(min(parent.width() - 40, 1340), parent.height() - 20)
        self.editor.impression.setFocus()
        self._refresh()

    def done(self, result: int) -> None:
        self._workspace.results.changed.disconnect(self._refresh)
        self._workspace.case_changed.disconnect(self.reject)
        self._cancel_preview()
        self.editor.save()
        super().done(result)

    def _assemble(self, close: QWidget) -> None:
        side = QWidget()
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _SIDE_IN_CHARACTERS))
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 4, 0)
        column.addWidget(self.editor, 1)
        column.addWidget(label("On every report", "heading"))
        column.addLayout(row(self.institution, self.logo, self.paper))
        column.addWidget(self.appendix)
        column.addSpacing(6)
        column.addWidget(self.problem)
        column.addWidget(self.status)
        column.addLayout(row(self.deidentify, self.sign_off, styled(self.export, "primary"), close))
        self.problem.hide()
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(self.pages)
        layout = QHBoxLayout(self)
        layout.addWidget(side)
        layout.addWidget(scroller, 1)

    def _refresh(self) -> None:
        results, style, ratio = self._workspace.results, self._style, self.devicePixelRatioF()
        self._cancel_preview()
        self.is_current = False
        self.pages.setEnabled(self._shown_revision == self._case.mask.revision)
        self.status.setText(results_text.review_status(self._case.sign_off))
        self.logo.setText("Remove logo" if style.logo else "Logo…")
        self.sign_off.setEnabled(self._workspace.can_sign)
        if not (results.is_current and (current := results.latest)):
            return

        def draw(_: Progress) -> list[QImage]:
            from brats_viewer.export.report.pdf import report_pages

            return [QImage.fromData(page) for page in report_pages(current, style, _PREVIEW_PPI * ratio)]

        self._job = self._workspace.jobs.start(draw, self._show_pages, self._fail)

    def _cancel_preview(self) -> None:
        if self._job:
            self._job.cancel()

    def _show_pages(self, pages: list[QImage]) -> None:
        """The labels are used again, which keeps the place that the reader has scrolled to."""
        sheets = self.pages.findChildren(QLabel)
        for _ in pages[len(sheets) :]:
            sheets.append(QLabel(alignment=Qt.AlignmentFlag.AlignCenter))
            self._column.addWidget(sheets[-1])
        for number, sheet in enumerate(sheets):
            sheet.setVisible(number < len(pages))
        for sheet, page in zip(sheets, pages, strict=False):
            page.setDevicePixelRatio(self.devicePixelRatioF())
            sheet.setPixmap(QPixmap.fromImage(page))
        self.is_current, self._shown_revision = True, self._case.mask.revision
        self.pages.setEnabled(True)
        self.problem.hide()

    def _fail(self, error: Exception) -> None:
        self.pages.setEnabled(False)
        self._tell(error)

    def _tell(self, error: Exception) -> None:
        self.problem.setText(describe(error))
        self.problem.show()

    def _restyle(self, **changes: Any) -> None:
        style = replace(self._style, **changes)
        try:
            if replace(style, deidentify=self._style.deidentify) != self._style:
                save_style(style)
        except InputError as error:
            self._tell(error)
            return
        if style != self._style:
            self._style = style
            self._refresh()

    def _change_logo(self) -> None:
        if self._style.logo:
            self._restyle(logo=b"")
        elif path := QFileDialog.getOpenFileName(self, "Choose a logo", "", "Pictures (*.png *.jpg *.jpeg)")[0]:
            try:
                self._restyle(logo=read_logo(Path(path)))
            except InputError as error:
                self._tell(error)

    def _sign_off(self) -> None:
        self.editor.save()
        self._ask_to_sign()

    def _export(self) -> None:
        """It closes, so that the main window's word on the export is in sight."""
        self._restyle(institution=self.institution.text().strip())
        self.editor.save()
        if self._ask_to_export(self.deidentify.isChecked()) and self._workspace.case is self._case:
            self.accept()
