"""The pictures that a slice pane stacks."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPixmap, QTransform
from PySide6.QtWidgets import QGraphicsPixmapItem

from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.render.slices import with_edges
from brats_viewer.render.smooth import smoothly_enlarged

_SMOOTH_FROM_PIXELS = 3.5
_MOST_SMOOTHED_PIXELS = 250_000
_TO_ARGB = np.array([1 << 16, 1 << 8, 1, 1 << 24], np.uint32)


class ScreenPlacement(NamedTuple):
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


class _Layer(QGraphicsPixmapItem):
    """Coloured once and not at each repaint, since every step moves the crosshair in the other panes."""

    def __init__(self) -> None:
        super().__init__()
        self.image: np.ndarray | None = None
        self.setShapeMode(self.ShapeMode.BoundingRectShape)

    def show_values(self, values: np.ndarray, table: np.ndarray | None = None) -> None:
        """`values` are uint8 (rows, columns): grey, or indices into a (256, 4) RGBA `table`."""
        self.image = np.ascontiguousarray(values)
        kind = QImage.Format.Format_Grayscale8 if table is None else QImage.Format.Format_Indexed8
        picture = QImage(self.image.data, values.shape[1], values.shape[0], values.shape[1], kind)
        if table is not None:
            picture.setColorTable((table @ _TO_ARGB).tolist())
        self.setPixmap(QPixmap.fromImage(picture))
        self.show()


class ImageLayer(_Layer):
    """Interpolated, as radiologists are used to."""

    def __init__(self) -> None:
        super().__init__()
        self.setTransformationMode(Qt.TransformationMode.SmoothTransformation)

    def place(self, at: ScreenPlacement, frame: Sequence[tuple[float, float]] = ((0, 0), (1, 0), (0, 1))) -> None:
        """`frame` has the picture's positions of the image's corner, and of one pixel across and down from it."""
        corner, across, down = (at.to_screen(*position) for position in frame)
        across, down = across - corner, down - corner
        self.setTransform(QTransform(across.x(), across.y(), down.x(), down.y(), corner.x(), corner.y()))


class LabelLayer(_Layer):
    """Sampled at the screen's own pixels, so that each voxel has its true square and lines are even at any zoom."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None

    def show_labels(
        self, labels: np.ndarray | None, table: np.ndarray, at: ScreenPlacement, smooth: bool = False
    ) -> None:
        """With `smooth`, borders are curves once the voxels are large enough for their corners to show."""
        smooth = smooth and at.scale >= _SMOOTH_FROM_PIXELS
        box = None if labels is None else bounding_box(labels := np.ascontiguousarray(labels))
        shown = labels is not None and box and (box, labels[box].tobytes(), table.tobytes(), at, smooth)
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
            if smooth:
                enlarged = _smooth(labels, (top, left), (rows.size, columns.size), at)
            else:
                enlarged = np.pad(labels[box], 1).take(columns, axis=1).take(rows, axis=0)
            self.show_values(with_edges(enlarged, line), table)
            self.setTransform(QTransform(1, 0, 0, 1, left, top) * QTransform.fromScale(*[1 / at.pixel_ratio] * 2))


def _smooth(labels: np.ndarray, first: tuple[int, int], size: tuple[int, int], at: ScreenPlacement) -> np.ndarray:
    """For `size` device pixels from `first`. A large picture is worked out in blocks, to keep slice steps quick."""
    block = math.ceil(math.sqrt(size[0] * size[1] / _MOST_SMOOTHED_PIXELS))
    rows, columns = (
        ((start + np.arange(0, count, block) + block / 2) / at.pixel_ratio - origin) / at.scale
        for start, count, origin in zip(first, size, (at.top, at.left), strict=True)
    )
    enlarged = smoothly_enlarged(labels, rows, columns)
    return enlarged if block == 1 else enlarged.repeat(block, axis=1).repeat(block, axis=0)


def _voxels_under_pixels(
    side: slice, origin: float, size: int, at: ScreenPlacement, margin: int
) -> tuple[int, np.ndarray]:
    """The first device pixel that `side` reaches, and for each from there its index into `side` padded by one."""
    origin, scale = origin * at.pixel_ratio, at.scale * at.pixel_ratio
    first = max(math.floor(origin + side.start * scale) - margin, 0)
    stop = min(math.ceil(origin + side.stop * scale) + margin, math.ceil(size * at.pixel_ratio))
    voxels = np.floor((np.arange(first, stop) + 0.5 - origin) / scale).astype(int)
    return first, voxels.clip(side.start - 1, side.stop) - (side.start - 1)
