"""Text and lines drawn over a pane."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from brats_viewer.core.geometry.orientation import Letters
from brats_viewer.ui import theme

Align = Qt.AlignmentFlag
_MARGIN = 6
_CROSSHAIR_GAP = 9
_BACKING = QColor(0, 0, 0, 190)


def text(painter: QPainter, area: QRectF, where: Qt.AlignmentFlag, words: str, colour: str = theme.QUIET) -> None:
    """On a dark backing, so that it reads on bright tissue too."""
    painter.setPen(QColor(colour))
    painter.setBackground(_BACKING)
    painter.setBackgroundMode(Qt.BGMode.OpaqueMode)
    painter.drawText(area.adjusted(_MARGIN, _MARGIN / 2, -_MARGIN, -_MARGIN / 2), where, words)
    painter.setBackgroundMode(Qt.BGMode.TransparentMode)


def text_at(painter: QPainter, centre: QPointF, words: str, colour: str) -> None:
    text(painter, QRectF(centre.x() - 100, centre.y() - 20, 200, 40), Align.AlignCenter, words, colour)


def letters(painter: QPainter, area: QRectF, sides: Letters) -> None:
    edges = (
        Align.AlignLeft | Align.AlignVCenter,
        Align.AlignRight | Align.AlignVCenter,
        Align.AlignTop | Align.AlignHCenter,
        Align.AlignBottom | Align.AlignHCenter,
    )
    plain, bold = painter.font(), painter.font()
    bold.setPointSize(11)
    bold.setBold(True)
    painter.setFont(bold)
    for edge, letter in zip(edges, sides, strict=True):
        text(painter, area, edge, letter, theme.TEXT)
    painter.setFont(plain)


def legend(painter: QPainter, area: QRectF, entries: Iterable[tuple[str, str]]) -> None:
    for line, (words, colour) in enumerate(entries):
        below = area.adjusted(0, line * painter.fontMetrics().lineSpacing(), 0, 0)
        text(painter, below, Align.AlignTop | Align.AlignLeft, words, colour)


def crosshair(painter: QPainter, area: QRectF, at: QPointF) -> None:
    """Open in the middle, so that it hides nothing of what it points at."""
    x, y, gap, inset = at.x(), at.y(), _CROSSHAIR_GAP, 24
    painter.setPen(QPen(QColor(theme.CROSSHAIR), 0))
    horizontal = [(inset, x - gap), (x + gap, area.width() - inset)]
    vertical = [(inset, y - gap), (y + gap, area.height() - inset)]
    lines = [QLineF(start, y, end, y) for start, end in horizontal if start < end]
    painter.drawLines(lines + [QLineF(x, start, x, end) for start, end in vertical if start < end])


def scale_bar(painter: QPainter, area: QRectF, pixels_per_mm: float) -> None:
    length_mm = max(mm for mm in (1, 2, 5, 10, 20, 50, 100) if mm == 1 or mm * pixels_per_mm <= area.width() / 5)
    right, y = area.width() - _MARGIN - 2, area.height() - _MARGIN - 2
    left = right - length_mm * pixels_per_mm
    painter.setPen(QPen(QColor(theme.QUIET), 0))
    painter.drawLines([QLineF(left, y, right, y), QLineF(left, y - 4, left, y), QLineF(right, y - 4, right, y)])
    text(painter, area.adjusted(0, 0, -2, -10), Align.AlignBottom | Align.AlignRight, f"{length_mm} mm")


def polyline(painter: QPainter, points: list[QPointF], colour: str, dashed: bool = False) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(colour), 1.2, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
    painter.drawPolyline(points)
    for end in (points[0], points[-1]):
        painter.drawEllipse(end, 2.5, 2.5)
    painter.restore()


def ruler(painter: QPainter, start: QPointF, end: QPointF, length_mm: float) -> None:
    polyline(painter, [start, end], theme.RULER)
    angle = math.atan2(end.y() - start.y(), end.x() - start.x())
    text_at(painter, end + QPointF(38 * math.cos(angle), 16 * math.sin(angle)), f"{length_mm:.1f} mm", theme.RULER)


def diameters(painter: QPainter, area: QRectF, lines: list[list[QPointF]], words: str) -> None:
    """White on a dark line, to be seen on enhancement too. The figures stand clear of the lesion."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(_BACKING, 3))
    painter.drawLines([QLineF(*line) for line in lines])
    painter.restore()
    for line in lines:
        polyline(painter, line, theme.DIAMETERS)
    bounds = QPolygonF([end for line in lines for end in line]).boundingRect()
    below = bounds.bottom() + 18
    y = below if below < area.height() - 30 else bounds.top() - 18
    text_at(painter, QPointF(bounds.center().x(), y), words, theme.DIAMETERS)
