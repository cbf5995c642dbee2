"""The survival estimate, or why there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QProgressBar, QVBoxLayout, QWidget

from brats_viewer.case.results import Results
from brats_viewer.survival.model import SurvivalEstimate
from brats_viewer.text import survival as survival_text
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.survival_chart import SurvivalChart
from brats_viewer.ui.panel.survival_choice import SurvivalChooser
from brats_viewer.ui.panel.widgets import PanelSection, show_text
from brats_viewer.ui.theme import label


class SurvivalSection(PanelSection):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Survival estimate")
        self.chooser, self.chart = SurvivalChooser(desk.workspace), SurvivalChart()
        self.premise, self.headline = label(wrap=True), label(role="headline", wrap=True)
        self.likeliest, self.detail, self.drivers = label(wrap=True), label(wrap=True), label(wrap=True)
        self.demonstration, self.caveats = label(role="warning", wrap=True), label(role="small", wrap=True)
        self.bars = {name: QProgressBar(textVisible=False) for name in survival_text.CLASS_TITLES}
        self.percentages = {name: label() for name in survival_text.CLASS_TITLES}
        self._classes = QWidget()
        grid = QGridLayout(self._classes)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for row, (name, title) in enumerate(survival_text.CLASS_TITLES.items()):
            grid.addWidget(label(title), row, 0)
            grid.addWidget(self.bars[name], row, 1)
            grid.addWidget(self.percentages[name], row, 2, Qt.AlignmentFlag.AlignRight)
        self._body = QWidget()
        body = QVBoxLayout(self._body)
        body.setContentsMargins(0, 0, 0, 0)
        body.setSpacing(self.column.spacing())
        for widget in (
            self.demonstration,
            self.premise,
            self.headline,
            self.likeliest,
            self._classes,
            self.detail,
            self.chart,
            self.drivers,
            self.caveats,
        ):
            body.addWidget(widget)
        self.column.addWidget(self.chooser)
        self.column.addWidget(self._body)
        desk.redraw.connect(self._follow_choice)

    def mark_stale(self, stale: bool) -> None:
        """The chooser stays usable, so that survival can be hidden at any moment."""
        super().mark_stale(stale)
        self.setEnabled(True)
        self._body.setEnabled(not stale)

    def show_results(self, results: Results | None) -> None:
        survival = results.survival if results else None
        estimate = survival if isinstance(survival, SurvivalEstimate) else None
        self._classes.setVisible(estimate is not None)
        show_text(self.premise, f"{survival_text.premise(estimate)}:" if estimate else None)
        show_text(self.likeliest, survival_text.class_sentence(estimate) if estimate else None)
        self.chart.show_curves(survival_text.curve_content(estimate) if estimate else None)
        show_text(self.drivers, " ".join(survival_text.driver_sentences(estimate)) if estimate else None)
        show_text(
            self.demonstration,
            survival_text.origin(estimate.source.card) if estimate and estimate.demonstration else None,
        )
        if not isinstance(survival, SurvivalEstimate):
            self.headline.setText("Withheld" if survival else "—")
            show_text(self.detail, survival.reason if survival else None)
            self.caveats.setText(survival_text.SURVIVAL_ASSUMES)
            return
        self.headline.setText(survival_text.headline(survival))
        show_text(self.detail, survival_text.median_sentence(survival))
        caveats = survival_text.caveats(survival.source)
        self.caveats.setText("\n".join(caveats[1:] if survival.demonstration else caveats))
        for name, percent in survival_text.percentages(survival).items():
            self.bars[name].setValue(percent)
            self.percentages[name].setText(f"{percent}%")

    def _follow_choice(self) -> None:
        self.chooser.refresh()
        self._body.setVisible(not self.chooser.choice.hidden)  # at once, without waiting for new results
