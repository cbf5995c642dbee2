"""Let the reader judge how a sequence is aligned, and accept or move it."""

import numpy as np
from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QSlider,
    QVBoxLayout,
    QWidget,
)

from brats_viewer.core.adjustment import MOST_SHIFT_MM, MOST_TURN_DEGREES, SHIFT_WORDS, TURN_WORDS, Adjustment
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.pose import Pose
from brats_viewer.core.study import Sequence
from brats_viewer.intake.prepare.overlay import Overlay
from brats_viewer.render.slices import checkerboard, to_grey
from brats_viewer.ui import theme
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.theme import label

Role = QDialogButtonBox.ButtonRole
_PANE_PIXELS = 330


class _Pane(QWidget):
    """One plane of the two sequences. The wheel moves `slider`, which picks the slice."""

    def __init__(self, plane: Plane, pose: Pose, slices: int) -> None:
        super().__init__()
        self.plane, self._pose, self.picture = plane, pose, QImage()
        self.setMinimumSize(_PANE_PIXELS, _PANE_PIXELS)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, slices - 1)
        self.slider.setValue(slices // 2)
        self.slider.setAccessibleName(f"{plane.title} slice")

    def show_colours(self, colours: np.ndarray) -> None:
        height, width, _ = colours.shape
        self.picture = QImage(colours.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888).copy()
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.slider.setValue(self.slider.value() + int(np.sign(event.angleDelta().y())))

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect())
        fitted = QRectF(area.topLeft(), self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        fitted.moveCenter(area.center())
        with QPainter(self) as painter:
            painter.fillRect(area, Qt.GlobalColor.black)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(fitted, self.picture)
            annotations.letters(painter, area, self._pose.letters(self.plane))
            annotations.text(painter, area, Align.AlignTop | Align.AlignLeft, self.plane.title, theme.TEXT)


class AlignmentDialog(QDialog):
    """`overlays` are the sequences that may be moved, `cause` says why it opened, and `caution` what applying does.

    Where registration `failed`, the reader may also ask for `other_series`.
    """

    other_series = Signal()

    def __init__(
        self, parent: QWidget, overlays: list[Overlay], pose: Pose, cause: str, caution: str, *, failed: bool
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Align the sequences")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._overlays, self._failed = overlays, failed
        self._adjustments = {overlay.sequence: overlay.adjustment for overlay in overlays}
        self.sequence, self.display, self.start = QComboBox(), QComboBox(), QComboBox()
        self.sequence.addItems([overlay.sequence.title for overlay in overlays])
        self.display.addItems(["Checkerboard", f"Overlay: {overlays[0].reference.title} orange, the other blue"])
        self.start.addItems(["The automatic alignment", "The scanner’s position"])
        self.shifts = [_amount_box(MOST_SHIFT_MM, " mm") for _ in SHIFT_WORDS]
        self.turns = [_amount_box(MOST_TURN_DEGREES, "°") for _ in TURN_WORDS]
        self.panes = [_Pane(plane, pose, overlays[0].fixed.array.shape[plane.axis]) for plane in Plane]

        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.use = buttons.addButton("Use this alignment", Role.AcceptRole)
        buttons.addButton("Reset", Role.ResetRole).clicked.connect(lambda: self._enter(Adjustment()))
        if failed:
            other = buttons.addButton("Choose other series…", Role.ActionRole)
            other.clicked.connect(self.other_series)
            other.clicked.connect(self.reject)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        column.addWidget(label(cause, "strong", wrap=True))
        column.addLayout(self._pictures(), 1)
        column.addLayout(self._controls())
        column.addWidget(label(caution, "warning", wrap=True))
        column.addWidget(buttons)

        self.sequence.currentIndexChanged.connect(lambda: self._enter(self._adjustments[self._overlay.sequence]))
        self.display.currentIndexChanged.connect(self._draw)
        self.start.currentIndexChanged.connect(self._take_over)
        for box in (*self.shifts, *self.turns):
            box.valueChanged.connect(self._take_over)
        for pane in self.panes:
            pane.slider.valueChanged.connect(self._draw)
        self._enter(overlays[0].adjustment)

    def adjustments(self) -> dict[Sequence, Adjustment]:
        """Those that the reader changed or, where registration failed, accepted."""
        return {
            overlay.sequence: self._adjustments[overlay.sequence]
            for overlay in self._overlays
            if self._failed or self._adjustments[overlay.sequence] != overlay.adjustment
        }

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Return ends the typing of an amount; it must not also accept an alignment that nobody has looked at.
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)

    @property
    def _overlay(self) -> Overlay:
        return self._overlays[self.sequence.currentIndex()]

    def _pictures(self) -> QGridLayout:
        grid = QGridLayout()
        grid.setRowStretch(0, 1)
        for column, pane in enumerate(self.panes):
            grid.addWidget(pane, 0, column)
            grid.addWidget(pane.slider, 1, column)
        return grid

    def _controls(self) -> QHBoxLayout:
        groups: list[list[tuple[str, QWidget]]] = [
            [("Sequence", self.sequence), ("Start from", self.start), ("Show", self.display)]
        ]
        for verb, words, boxes in (("Shift", SHIFT_WORDS, self.shifts), ("Turn", TURN_WORDS, self.turns)):
            groups.append([(f"{verb} {way}", box) for (way, _), box in zip(words, boxes, strict=True)])
        row = QHBoxLayout()
        row.setSpacing(24)
        for group in groups:
            form = QFormLayout()
            form.setSpacing(6)
            for title, widget in group:
                form.addRow(title, widget)
            row.addLayout(form, 1)
        return row

    def _enter(self, adjustment: Adjustment) -> None:
        amounts = (*adjustment.shift_mm, *adjustment.turn_degrees)
        for box, amount in zip((*self.shifts, *self.turns), amounts, strict=True):
            with QSignalBlocker(box):
                box.setValue(amount)
        with QSignalBlocker(self.start):
            self.start.setCurrentIndex(int(adjustment.from_headers))
        self._adjustments[self._overlay.sequence] = adjustment
        self._draw()

    def _take_over(self) -> None:
        x, y, z, pitch, roll, yaw = (box.value() for box in (*self.shifts, *self.turns))
        self._adjustments[self._overlay.sequence] = Adjustment(
            (x, y, z), (pitch, roll, yaw), bool(self.start.currentIndex())
        )
        self._draw()

    def _draw(self) -> None:
        overlay = self._overlay
        for pane in self.panes:
            pictures = overlay.slices(pane.plane, pane.slider.value(), self._adjustments[overlay.sequence])
            fixed, moving = map(_grey, pictures)
            if self.display.currentIndex():
                pane.show_colours(np.dstack([fixed, fixed // 2 + moving // 2, moving]))
            else:
                pane.show_colours(np.dstack([checkerboard(fixed, moving)] * 3))
        self.use.setEnabled(bool(self.adjustments()))


def _amount_box(most: float, unit: str) -> QDoubleSpinBox:
    return QDoubleSpinBox(minimum=-most, maximum=most, decimals=1, singleStep=0.5, suffix=unit)


def _grey(values: np.ndarray) -> np.ndarray:
    tissue = values[values != 0]
    low, high = values.min(), 1.1 * np.percentile(tissue, 99.5) if tissue.size else 0
    return to_grey(values, (low, high if high > low else low + 1))
