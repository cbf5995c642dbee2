"""A pane's place in its stack of slices, and where in the stack the tumour is."""

from itertools import pairwise

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from brats_viewer.ui import theme

WIDTH = 10
_END = 4


class SliceScrollbar(QWidget):
    """The last slice is at the top, so that the wheel and the arrows move the handle their own way."""

    chosen = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.index, self.count = 0, 1
        self.marked: list[range] = []
        self.setToolTip("Drag to go through the slices. Blue marks those with tumour.")
        self.setAccessibleName("Slice")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_place(self, index: int, count: int) -> None:
        if (index, count) != (self.index, self.count):
            self.index, self.count = index, count
            self.update()

    def mark(self, indices: np.ndarray, spacing_mm: float) -> None:
        """`indices` are of the slices that hold the centre of a tumour's voxel, in any order and number.

        Slices whose `spacing_mm` is under a voxel's can lie in the tumour and hold none, so such gaps are closed.
        """
        used = np.bincount(indices[(indices >= 0) & (indices < self.count)]) > 0
        for first, following in pairwise(np.flatnonzero(used).tolist()):
            if (following - first - 1) * spacing_mm < 0.999:
                used[first:following] = True
        borders = np.flatnonzero(np.diff(used, prepend=False, append=False))
        self.marked = [range(start, stop) for start, stop in borders.reshape(-1, 2)]
        self.update()

    def height_of(self, index: float) -> float:
        return _END + (self.height() - 2 * _END) * (1 - (index + 0.5) / self.count)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACKGROUND))
            for run in self.marked:
                top, bottom = self.height_of(run.stop - 0.5), self.height_of(run.start - 0.5)
                painter.fillRect(QRectF(3, top, WIDTH - 6, max(bottom - top, 2)), QColor(theme.ACCENT))
            painter.fillRect(QRectF(0, self.height_of(self.index) - 2, WIDTH, 4), QColor(theme.TEXT))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            share = 1 - (event.position().y() - _END) / (self.height() - 2 * _END)
            self.chosen.emit(min(max(int(share * self.count), 0), self.count - 1))
