"""The sections in a scrolling column, above the review status and its buttons."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from brats_viewer.case.results import Results
from brats_viewer.text import results as results_text
from brats_viewer.text.sign_off import WITHDRAWN
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.features import FeaturesSection
from brats_viewer.ui.panel.lesions import LesionsSection
from brats_viewer.ui.panel.patient import PatientForm
from brats_viewer.ui.panel.survival import SurvivalSection
from brats_viewer.ui.panel.volumes import VolumesSection
from brats_viewer.ui.panel.widgets import action_button
from brats_viewer.ui.theme import label, styled

_WIDTH_IN_CHARACTERS = 52


class SidePanel(QWidget):
    def __init__(self, desk: Desk, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._workspace = desk.workspace
        self._shown: Results | None = None
        self.patient, self.volumes = PatientForm(desk.workspace), VolumesSection(desk)
        self.survival, self.features = SurvivalSection(desk), FeaturesSection(desk, actions)
        self.lesions = LesionsSection(desk)
        self.review = label(wrap=True)

        sections = QWidget()
        column = QVBoxLayout(sections)
        column.setContentsMargins(10, 2, 8, 6)
        column.setSpacing(2)
        for section in (self.patient, self.lesions, self.volumes, self.survival, self.features):
            column.addWidget(section)
        column.addStretch()
        self._scroller = scroller = QScrollArea(widgetResizable=True)
        styled(scroller, "sections")
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scroller.setWidget(sections)

        titles = {"report": "Write report…", "sign_off": "Sign off…", "export_report": "Export PDF…"}
        self.buttons = {name: action_button(title, actions[name]) for name, title in titles.items()}
        styled(self.buttons["export_report"], "primary")
        row = QHBoxLayout()
        for button in self.buttons.values():
            row.addWidget(button)
        footer = QVBoxLayout()
        footer.setContentsMargins(10, 0, 8, 6)
        footer.setSpacing(4)
        status = QHBoxLayout()
        status.addWidget(self.review, 1)
        status.addWidget(styled(action_button("Recompute", actions["recompute"]), "flat"))
        footer.addLayout(status)
        footer.addLayout(row)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(scroller, 1)
        layout.addLayout(footer)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _WIDTH_IN_CHARACTERS))
        self._show(None)
        desk.redraw.connect(self._refresh)
        # A new patient's numbers are read under that patient's name.
        desk.workspace.case_changed.connect(lambda: scroller.verticalScrollBar().setValue(0))

    def find_feature(self) -> None:
        self._scroller.verticalScrollBar().setValue(self.features.y())
        self.features.search.setFocus()
        self.features.search.selectAll()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _refresh(self) -> None:
        workspace = self._workspace
        if self.isHidden() and workspace.case:  # behind another tab, it need not slow a slice step
            return
        results = None if workspace.is_blank else workspace.results.latest
        if results is not self._shown:
            self._show(results)
        self.lesions.refresh()
        self.volumes.refresh()
        for section in (self.survival, self.features):
            section.mark_stale(results is not None and not workspace.results.is_current)
        self.review.setText(self._review_text())

    def _review_text(self) -> str:
        case, results = self._workspace.case, self._workspace.results
        if case is None:
            return ""
        if case.sign_off_withdrawn:
            return WITHDRAWN
        status = results_text.review_status(case.sign_off)
        has_numbers = case.sign_off and case.sign_off.numbers
        if has_numbers and results.is_current and results.latest and not results.latest.numbers_are_signed:
            return f"{status} Some numbers now differ from the signed ones; both are under Volumes."
        return status

    def _show(self, results: Results | None) -> None:
        self._shown = results
        self.survival.show_results(results)
        self.features.show_results(results)
