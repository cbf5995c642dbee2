"""The pictures that a slice pane stacks."""

import math
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter, QTransform

from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.render.slices import with_edges


class Placement(NamedTuple):
    """Where a slice lies in a pane: its corner and `scale` (pixels a millimetre) in logical pixels."""

    left: float
    top: float
    scale: float
    width: int
    height: int
    pixel_ratio: float

    def to_screen(self, column: float, row: float) -> QPointF:
        return QPointF(self.left + column * self.scale, self.top + row * self.scale)

    def to_picture(self, position: QPointF) -> tuple[float, float]:
        return (position.x() - self.left) / self.scale, (position.y() - self.top) / self.scale


class ImageLayer(pg.ImageItem):
    """Interpolated, as radiologists are used to."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")

    def show_values(self, values: np.ndarray, table: np.ndarray | None = None) -> None:
        self.setImage(values, autoLevels=False, lut=table)
        self.show()

    def place(self, at: Placement) -> None:
        self.setTransform(QTransform(at.scale, 0, 0, at.scale, at.left, at.top))

    def paint(self, painter: QPainter, *arguments: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        super().paint(painter, *arguments)


class LabelLayer(pg.ImageItem):
    """Sampled at the screen's own pixels, so that each voxel has its true square and lines are even at any zoom."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._shown: object = None

    def show_labels(self, labels: np.ndarray | None, table: np.ndarray, at: Placement) -> None:
        box = None if labels is None else bounding_box(labels := np.ascontiguousarray(labels))
        shown = labels is not None and box and (box, labels[box].tobytes(), table.tobytes(), at)
        if shown == self._shown:
            return
        self._shown = shown
        if labels is None or box is None:
            self.hide()
            return
        line = max(round(at.pixel_ratio), 1)
        top, rows = _voxels_under_pixels(box[0], at.top, at.height, at, line)
        left, columns = _voxels_under_pixels(box[1], at.left, at.width, at, line)
        self.setVisible(bool(rows.size and columns.size))
        if self.isVisible():
            enlarged = np.pad(labels[box], 1).take(columns, axis=1).take(rows, axis=0)
            self.setImage(with_edges(enlarged, line), autoLevels=False, lut=table)
            self.setTransform(QTransform(1, 0, 0, 1, left, top) * QTransform.fromScale(*[1 / at.pixel_ratio] * 2))


def _voxels_under_pixels(side: slice, origin: float, size: int, at: Placement, margin: int) -> tuple[int, np.ndarray]:
    """The first device pixel that `side` reaches, and for each from there its index into `side` padded by one."""
    origin, scale = origin * at.pixel_ratio, at.scale * at.pixel_ratio
    first = max(math.floor(origin + side.start * scale) - margin, 0)
    stop = min(math.ceil(origin + side.stop * scale) + margin, math.ceil(size * at.pixel_ratio))
    voxels = np.floor((np.arange(first, stop) + 0.5 - origin) / scale).astype(int)
    return first, voxels.clip(side.start - 1, side.stop) - (side.start - 1)
