"""The survival estimate, or why there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QProgressBar, QWidget

from brats_viewer.results import Results
from brats_viewer.survival import wording
from brats_viewer.survival.model import SurvivalEstimate
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.widgets import Section, show_text
from brats_viewer.ui.theme import label


class SurvivalSection(Section):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Survival estimate")
        self.headline, self.detail = label(role="headline"), label(wrap=True)
        self.caveats = label(role="small", wrap=True)
        self.bars = {name: QProgressBar(textVisible=False) for name in wording.CLASS_TITLES}
        self.percentages = {name: label() for name in wording.CLASS_TITLES}
        self._classes = QWidget()
        grid = QGridLayout(self._classes)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(1)
        for row, (name, title) in enumerate(wording.CLASS_TITLES.items()):
            grid.addWidget(label(title), row, 0)
            grid.addWidget(self.bars[name], row, 1)
            grid.addWidget(self.percentages[name], row, 2, Qt.AlignmentFlag.AlignRight)
        for widget in (self.headline, self._classes, self.detail, self.caveats):
            self.column.addWidget(widget)

    def show_results(self, results: Results | None) -> None:
        estimate = results.survival if results else None
        self._classes.setVisible(isinstance(estimate, SurvivalEstimate))
        if not isinstance(estimate, SurvivalEstimate):
            self.headline.setText("Withheld" if estimate else "—")
            show_text(self.detail, estimate.reason if estimate else None)
            self.caveats.setText(wording.SURVIVAL_ASSUMES)
            return
        self.headline.setText(wording.CLASS_TITLES[estimate.survival_class])
        show_text(self.detail, wording.median_sentence(estimate))
        self.caveats.setText(f"{wording.SURVIVAL_ASSUMES} {wording.survival_reliability()}")
        for name, percent in wording.percentages(estimate).items():
            self.bars[name].setValue(percent)
            self.percentages[name].setText(f"{percent}%")
