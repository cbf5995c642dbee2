"""The scans of a raw study, shown while it is still being prepared."""

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap, QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.study import Sequence
from brats_viewer.intake.first_look import FirstLook
from brats_viewer.render.slices import to_grey
from brats_viewer.ui.theme import label

_CAUTION = "Not yet aligned, and the orientation is not yet checked. The wheel steps through the slices."


class FirstLookPage(QWidget):
    """It has no letters for the sides: those are given once the anatomy has confirmed the headers."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: FirstLook | None = None
        self.index = 0
        self.headline = label("", "headline")
        self.captions, self.pictures = [label(wrap=True) for _ in Sequence], [QLabel() for _ in Sequence]
        tiles, column = QGridLayout(), QVBoxLayout(self)
        for number, (caption, picture) in enumerate(zip(self.captions, self.pictures, strict=True)):
            picture.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
            picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            tiles.addWidget(caption, 0, number)
            tiles.addWidget(picture, 1, number)
            tiles.setColumnStretch(number, 1)
        tiles.setRowStretch(1, 1)
        column.addWidget(self.headline)
        column.addWidget(label(_CAUTION, "quiet"))
        column.addSpacing(20)
        column.addLayout(tiles, 1)

    def show_scans(self, look: FirstLook | None) -> None:
        """None lets go of them."""
        self.shown = look
        for part in (self.headline, *self.captions, *self.pictures):
            part.clear()
        if look:
            self.headline.setText(look.title)
            for caption, title in zip(self.captions, look.scans, strict=False):
                caption.setText(title)
            self._show_slice(look, look.grid.shape[Plane.AXIAL.axis] * 3 // 5)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.shown:
            self._show_slice(self.shown, self.index + int(np.sign(event.angleDelta().y())))

    def _show_slice(self, look: FirstLook, index: int) -> None:
        self.index = min(max(index, 0), look.grid.shape[Plane.AXIAL.axis] - 1)
        room = QSize(self.width() // len(self.pictures) - 10, self.height() - 8 * self.fontMetrics().height())
        for picture, values in zip(self.pictures, look.axial_slices(self.index), strict=False):
            grey = to_grey(values, (0, float(np.percentile(values[::2, ::2], 99.8)) or 1))
            rows, columns = grey.shape
            image = QImage(grey.tobytes(), columns, rows, columns, QImage.Format.Format_Grayscale8).copy()
            fitted = image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)
            picture.setPixmap(QPixmap.fromImage(fitted))
