"""The side panel's follow-up page: the response with its reasons, the lesions and the chart."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from brats_viewer.case.patient import Method
from brats_viewer.response.comparison import ComparedVisit, Comparison
from brats_viewer.response.flags import FlagKind
from brats_viewer.text import response as words
from brats_viewer.text.words import listed
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.widgets import PanelSection, action_button, show_text
from brats_viewer.ui.theme import label, styled
from brats_viewer.ui.visits.chart import BurdenChart
from brats_viewer.ui.visits.follow_up import FollowUp
from brats_viewer.ui.visits.lesion_table import LesionTable
from brats_viewer.ui.visits.prior import Prior
from brats_viewer.workflows.follow_up_entries import is_after_surgery

_BUTTONS = {"visit_record": "Treatments…", "sign_response": "Sign response…", "export_comparison": "Export PDF…"}


class FollowUpPanel(QWidget):
    def __init__(self, desk: Desk, follow_up: FollowUp, prior: Prior, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._follow_up, self._prior = follow_up, prior
        self._shown: object = None
        self.headline, self.standing = label(role="headline", wrap=True), label(role="quiet", wrap=True)
        self.cautions, self.reasons = label(role="warning", wrap=True), label(wrap=True)
        self.baseline, self.resection = label(role="small", wrap=True), label(wrap=True)
        self.alike = action_button("Outline all visits with one model…", actions["outline_alike"])
        self.table, self.chart = LesionTable(desk, follow_up), BurdenChart()
        self.measure, self.history = label(role="small", wrap=True), label(role="small", wrap=True)
        self._response, self._operation = PanelSection("Response"), PanelSection("After the operation")
        self._lesions, self._course = PanelSection("Lesions"), PanelSection("Course")
        parts: dict[PanelSection, list[QWidget]] = {
            self._response: [self.headline, self.standing, self.cautions, self.alike, self.reasons, self.baseline],
            self._operation: [self.resection],
            self._lesions: [self.table],
            self._course: [self.measure, self.chart, self.history],
        }
        content, scroller = QWidget(), styled(QScrollArea(widgetResizable=True), "sections")
        column = QVBoxLayout(content)
        column.setContentsMargins(10, 0, 8, 6)
        column.setSpacing(2)
        for section, widgets in parts.items():
            column.addWidget(section)
            for widget in widgets:
                section.column.addWidget(widget)
        column.addWidget(label(words.NO_CONFORMANCE, "small", wrap=True))
        column.addStretch()
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        scroller.setWidget(content)
        row, whole = QHBoxLayout(), QVBoxLayout(self)
        row.setContentsMargins(10, 0, 8, 6)
        for name, title in _BUTTONS.items():
            row.addWidget(styled(action_button(title, actions[name]), "primary" if name == "sign_response" else ""))
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(scroller, 1)
        whole.addLayout(row)

    def refresh(self) -> None:
        follow_up = self._follow_up
        comparison, compared = follow_up.comparison, follow_up.compared
        prior = self._prior.visit.key if self._prior.visit else None
        state = (compared is None, comparison is None, follow_up.measuring, follow_up.workspace.is_blank)
        shown = (follow_up.key, prior, follow_up.comparisons, state)
        if shown == self._shown:
            return
        self._shown = shown
        self._response.heading.setText(f"Response on {follow_up.visit.date}" if follow_up.visit else "Response")
        self._show_response(comparison, compared)
        if compared or comparison is None:  # otherwise the last ones stay, greyed, so that the panel does not jump
            self.table.show_comparison(comparison, prior)
            self.chart.show_comparison(comparison, follow_up.key)
            self._show_course(comparison)
        for section in (self._lesions, self._course):
            section.mark_stale(compared is None and self.chart.is_drawn)

    def _show_response(self, comparison: Comparison | None, compared: ComparedVisit | None) -> None:
        """A class that may no longer hold is taken away, not greyed."""
        follow_up, reasons, baseline, cautions = self._follow_up, "", "", ""
        if comparison and compared:
            headline, standing = words.headline(compared), words.standing(compared)
            reasons = "\n".join(f"• {each}" for each in compared.response.reasons) if compared.response else ""
            baseline = words.baseline_text(comparison, compared)
            cautions = "\n".join(self._cautions(comparison, compared))
        else:
            headline, standing = "Waiting for the outline" if follow_up.workspace.is_blank else "Measuring…", ""
        if follow_up.measuring and follow_up.patient and follow_up.measuring in follow_up.patient.keys:
            standing = f"Outlining and measuring the visit of {follow_up.patient.visit(follow_up.measuring).date}…"
            headline, reasons = "Measuring…", ""
        self.headline.setText(headline)
        show_text(self.standing, standing)
        show_text(self.reasons, reasons)
        show_text(self.baseline, baseline)
        show_text(self.cautions, cautions)
        self.alike.setVisible(bool(compared and any(flag.kind is FlagKind.OUTLINE for flag in compared.flags)))
        resection = compared.resection if compared else None
        self.resection.setText("\n".join(words.resection_lines(resection)) if resection else "")
        self._operation.setVisible(resection is not None)

    def _cautions(self, comparison: Comparison, compared: ComparedVisit) -> list[str]:
        patient, problems = comparison.patient, self._follow_up.problems
        lines = [flag.text for flag in compared.flags]
        lines += [f"The visit of {each.date}: {problems[each.key]}" for each in patient.visits if each.key in problems]
        doubted = [
            str(each.visit.date)
            for each in comparison.visits[compared.baseline.index if compared.baseline else 0 :]
            if each.summary and each.summary.doubted and each.visit.date < compared.visit.date
        ]
        if doubted:
            lines.append(f"The model may have failed on {listed(doubted)}. Check the outline there.")
        unmarked = [
            str(each.visit.date)
            for each in comparison.visits
            if each.summary
            and each.summary.model_sha256
            and not each.summary.postoperative
            and is_after_surgery(each.visit.date, patient.treatments)
        ]
        if unmarked:
            lines.append(
                f"Not marked as after surgery, so a cavity may count as tumour: {listed(unmarked)}. "
                "Open each, and say so under This visit."
            )
        return lines

    def _show_course(self, comparison: Comparison | None) -> None:
        patient = comparison.patient if comparison else None
        by_volume = patient and patient.criteria.method is Method.VOLUME
        measure = "Volume of all lesions" if by_volume else "Sum of the products of all lesions"
        show_text(self.measure, measure if patient else "")
        treatments = enumerate(patient.treatments if patient else (), 1)
        lines = [f"{number}  {each.date}  {words.treatment_title(each)}" for number, each in treatments]
        self.history.setText("\n".join(lines) or ("No treatment has been entered." if patient else ""))
