"""The volumes, which follow the brush, and how far they are from the outline that was corrected."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel

from brats_viewer.core.labels import Compartment, TumourVolumes, count_labels
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.text import results as results_text
from brats_viewer.text.lesions import cut_off_sentence
from brats_viewer.text.outline import outline_notes
from brats_viewer.text.sign_off import sign_off_notes
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panel.widgets import PanelSection, show_text
from brats_viewer.ui.theme import label, swatch


class VolumesSection(PanelSection):
    def __init__(self, desk: Desk) -> None:
        super().__init__("Volumes")
        self._desk = desk
        self._segmentation: Segmentation | None = None
        self._original = TumourVolumes(0, 0, 0)
        self.values: dict[str, QLabel] = {}
        self.changes: dict[str, QLabel] = {}
        self.visible: dict[Compartment, QCheckBox] = {}
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        grid.setColumnStretch(0, 1)
        for line, row in enumerate(results_text.volume_rows(TumourVolumes(0, 0, 0, cavity_ml=1))):
            grid.addWidget(self._toggle(row.compartment) if row.compartment else label(row.title, "strong"), line, 0)
            self.changes[row.title] = self._number("quiet", "+000.0")
            self.changes[row.title].setToolTip("Millilitres more or less than before the corrections")
            self.values[row.title] = self._number("strong", "0000.0 mL")
            grid.addWidget(self.changes[row.title], line, 1)
            grid.addWidget(self.values[row.title], line, 2)
        self.status = label(role="quiet", wrap=True)
        self.alerts = label(role="warning", wrap=True)
        self.column.addLayout(grid)
        self.column.addWidget(self.status)
        self.column.addWidget(self.alerts)

    def _toggle(self, compartment: Compartment) -> QCheckBox:
        box = self.visible[compartment] = QCheckBox(compartment.title)
        box.setIcon(swatch(compartment.colour))
        box.setToolTip("Show or hide it on the images")
        box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        box.clicked.connect(lambda: self._desk.view.set(hidden=self._desk.view.now.hidden ^ {compartment}))
        return box

    def _number(self, role: str, widest: str) -> QLabel:
        """Of a fixed size, so that a new value does not lay the panel out again at every step of the brush."""
        number = label(widest, role)
        number.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        number.setFixedSize(number.sizeHint())
        return number

    def _make_room(self, at_least: bool) -> None:
        for value in self.values.values():
            value.setFixedWidth(value.fontMetrics().horizontalAdvance("at least 000.0 mL" if at_least else "0000.0 mL"))

    def refresh(self) -> None:
        workspace = self._desk.workspace
        if workspace.case is None:
            self._segmentation = None
            return
        mask, results = workspace.case.mask, workspace.results
        if mask.segmentation is not self._segmentation:
            self._segmentation = mask.segmentation
            self._original = TumourVolumes.from_counts(count_labels(mask.segmentation.labels.values()))
        cut_off = cut_off_sentence(results.latest.findings) if results.latest and not workspace.is_blank else ""
        volumes = replace(
            workspace.case.study.volumes_seen(mask.volumes, mask.segmentation.is_undivided), at_least=bool(cut_off)
        )
        rows = results_text.volume_rows(volumes)
        self._make_room(volumes.at_least)
        before_ml = {row.name: row.volume_ml for row in results_text.volume_rows(self._original)}
        cavity = Compartment.CAVITY
        for widget in (self.visible[cavity], self.changes[cavity.title], self.values[cavity.title]):
            widget.setVisible(any(row.compartment is cavity for row in rows))
        for row in rows:
            change = 0.0
            if row.volume_ml is not None and mask.segmentation.source is not Source.NONE:
                change = row.volume_ml - (before_ml.get(row.name) or 0)
            self.values[row.name].setText("—" if workspace.is_blank else row.text)
            if row.compartment:
                self.visible[row.compartment].setText(row.title)
            self.changes[row.name].setText(f"{change:+.1f}".replace("-", "−") if abs(change) >= 0.05 else "")
        for compartment, box in self.visible.items():
            box.setChecked(compartment not in self._desk.view.now.hidden)

        alerts = [
            *workspace.case.study.warnings,
            *filter(None, [cut_off]),
            *outline_notes(mask.segmentation, workspace.case.clinical),
            *workspace.case.notes,
        ]
        if workspace.is_blank or results.latest is None:
            self.status.setText("No outline yet." if workspace.is_blank else "")
        else:
            self.status.setText(results_text.segmentation_status(results.latest))
            if results.is_current and (finding := results_text.empty_finding(results.latest)):
                alerts.insert(0, finding)
            if results.is_current and workspace.case.sign_off:
                alerts += sign_off_notes(results.latest)
        self.status.setEnabled(results.is_current or workspace.is_blank)
        show_text(self.alerts, "\n".join(alerts))
