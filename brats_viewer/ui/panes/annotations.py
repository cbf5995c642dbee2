"""Text and lines drawn over a pane."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen

from brats_viewer.core.geometry.orientation import Letters
from brats_viewer.ui import theme

Align = Qt.AlignmentFlag
_MARGIN = 6
_CROSSHAIR_GAP = 9
_LONGEST_UNLED = 14
_BACKING = QColor(0, 0, 0, 190)
_EDGES = (
    Align.AlignLeft | Align.AlignVCenter,
    Align.AlignRight | Align.AlignVCenter,
    Align.AlignTop | Align.AlignHCenter,
    Align.AlignBottom | Align.AlignHCenter,
)


def text(painter: QPainter, area: QRectF, where: Qt.AlignmentFlag, words: str, colour: str = theme.QUIET) -> QRectF:
    """On a dark backing, so that it reads on bright tissue too. Returns the place that it takes."""
    font, pixel_ratio = painter.font().toString(), painter.device().devicePixelRatioF()
    stamp, place = _stamp(words, colour, where, area.getRect(), font, pixel_ratio)
    painter.drawImage(place.topLeft(), stamp)
    return place


@lru_cache(512)
def _stamp(
    words: str, colour: str, where: Qt.AlignmentFlag, area: tuple[float, ...], font: str, pixel_ratio: float
) -> tuple[QImage, QRectF]:
    """Kept, since a slice step repaints some forty texts and changes one."""
    room = QRectF(*area).adjusted(_MARGIN, _MARGIN / 2, -_MARGIN, -_MARGIN / 2)
    place = QRectF(QFontMetricsF(_font(font)).boundingRect(room, where, words).toAlignedRect())
    stamp = QImage((place.size() * pixel_ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied)
    if not stamp.isNull():
        stamp.setDevicePixelRatio(pixel_ratio)
        stamp.fill(0)
        with QPainter(stamp) as painter:
            painter.setFont(_font(font))
            painter.setPen(QColor(colour))
            painter.setBackground(_BACKING)
            painter.setBackgroundMode(Qt.BGMode.OpaqueMode)
            painter.drawText(QRectF(QPointF(), place.size()), where, words)
    return stamp, place


@lru_cache(256)
def elided(words: str, font: str, width: int) -> str:
    """`font` is as `QFont.toString` gives it, since a `QFont` is not hashed by its value."""
    return QFontMetricsF(_font(font)).elidedText(words, Qt.TextElideMode.ElideMiddle, width)


def _font(description: str) -> QFont:
    font = QFont()
    font.fromString(description)
    return font


def text_at(painter: QPainter, centre: QPointF, words: str, colour: str) -> None:
    text(painter, QRectF(centre.x() - 100, centre.y() - 20, 200, 40), Align.AlignCenter, words, colour)


def size_of(painter: QPainter, words: str) -> QSizeF:
    return QSizeF(painter.fontMetrics().size(0, words))


def figure(painter: QPainter, place: QRectF, anchor: QPointF, words: str, colour: str) -> None:
    """A dotted line leads from `anchor` to a `place` that is not beside it."""
    x, y = min(max(anchor.x(), place.left()), place.right()), min(max(anchor.y(), place.top()), place.bottom())
    if (leader := QLineF(anchor, QPointF(x, y))).length() > _LONGEST_UNLED:
        painter.setPen(QPen(QColor(colour), 0, Qt.PenStyle.DotLine))
        painter.drawLine(leader)
    room = place.adjusted(-_MARGIN, -_MARGIN / 2, 2 * _MARGIN, _MARGIN)
    text(painter, room, Align.AlignLeft | Align.AlignTop, words, colour)


def letters(painter: QPainter, area: QRectF, sides: Letters) -> list[QRectF]:
    plain, bold = painter.font(), painter.font()
    bold.setPointSize(11)
    bold.setBold(True)
    painter.setFont(bold)
    places = [text(painter, area, edge, letter, theme.TEXT) for edge, letter in zip(_EDGES, sides, strict=True)]
    painter.setFont(plain)
    return places


def legend(painter: QPainter, area: QRectF, entries: Iterable[tuple[str, str]], side: Qt.AlignmentFlag) -> list[QRectF]:
    spacing = painter.fontMetrics().lineSpacing()
    return [
        text(painter, area.adjusted(0, line * spacing, 0, 0), Align.AlignTop | side, words, colour)
        for line, (words, colour) in enumerate(entries)
    ]


def crosshair(painter: QPainter, area: QRectF, at: QPointF) -> None:
    """Open in the middle, so that it hides nothing of what it points at."""
    x, y, gap, inset = at.x(), at.y(), _CROSSHAIR_GAP, 24
    painter.setPen(QPen(QColor(theme.CROSSHAIR), 0))
    horizontal = [(inset, x - gap), (x + gap, area.width() - inset)]
    vertical = [(inset, y - gap), (y + gap, area.height() - inset)]
    lines = [QLineF(start, y, end, y) for start, end in horizontal if start < end]
    painter.drawLines(lines + [QLineF(x, start, x, end) for start, end in vertical if start < end])


def scale_bar(painter: QPainter, area: QRectF, pixels_per_mm: float) -> QRectF:
    length_mm = max(mm for mm in (1, 2, 5, 10, 20, 50, 100) if mm == 1 or mm * pixels_per_mm <= area.width() / 5)
    right, y = area.width() - _MARGIN - 2, area.height() - _MARGIN - 2
    left = right - length_mm * pixels_per_mm
    painter.setPen(QPen(QColor(theme.QUIET), 0))
    painter.drawLines([QLineF(left, y, right, y), QLineF(left, y - 4, left, y), QLineF(right, y - 4, right, y)])
    place = text(painter, area.adjusted(0, 0, -2, -10), Align.AlignBottom | Align.AlignRight, f"{length_mm} mm")
    return place.united(QRectF(left, y - 4, right - left, 4))


def colour_bar(painter: QPainter, area: QRectF, colours: np.ndarray, low: str, high: str) -> QRectF:
    """Above the scale bar. `colours` are (n, 4) RGBA, from `low` to `high`."""
    bar = QRectF(area.right() - _MARGIN - 8, area.bottom() - 44 - area.height() / 5, 7, area.height() / 5)
    rows = colours[::-1].tobytes()
    painter.drawImage(bar, QImage(rows, 1, len(colours), 4, QImage.Format.Format_RGBA8888))
    beside = QRectF(area.left(), bar.top() - 8, bar.left() - area.left() + 2, bar.height() + 16)
    top = text(painter, beside, Align.AlignTop | Align.AlignRight, high)
    return bar.united(top).united(text(painter, beside, Align.AlignBottom | Align.AlignRight, low))


def circle(painter: QPainter, centre: QPointF, radius: float, colour: str) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(_BACKING, 3), QPen(QColor(colour), 1.2)):
        painter.setPen(pen)
        painter.drawEllipse(centre, radius, radius)
    painter.restore()


def polyline(painter: QPainter, points: list[QPointF], colour: str, dashed: bool = False) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 1.2, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawPolyline(points)
    for end in (points[0], points[-1]):
        painter.drawEllipse(end, 2.5, 2.5)
    painter.restore()


def diameters(painter: QPainter, lines: list[QLineF]) -> None:
    """White on a dark line, to be seen on enhancement too."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(_BACKING, 3))
    painter.drawLines(lines)
    painter.restore()
    for line in lines:
        polyline(painter, [line.p1(), line.p2()], theme.DIAMETERS)
