"""The burden over time, with the treatments."""

import datetime

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from brats_viewer.core.labels import Compartment
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.burden import amount
from brats_viewer.response.chart import burden_curves
from brats_viewer.response.comparison import Comparison
from brats_viewer.text.response import EXTENT_TITLES
from brats_viewer.ui import theme

Align = Qt.AlignmentFlag
_COLOURS = {Extent.ENHANCING: Compartment.ENHANCING.colour, Extent.FLAIR: Compartment.OEDEMA.colour}


class BurdenChart(QWidget):
    """Treatments are numbered lines; those long before the first visit are left off. The open visit has a ring."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Comparison, datetime.date] | None = None
        self.setFixedHeight(8 * self.fontMetrics().lineSpacing())

    @property
    def is_drawn(self) -> bool:
        return self._shown is not None

    def show_comparison(self, comparison: Comparison | None, key: str) -> None:
        self._shown = (comparison, comparison.patient.visit(key).date) if comparison else None
        self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        if self._shown:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setOpacity(1.0 if self.isEnabled() else 0.3)
                self._paint(painter, *self._shown)

    def _paint(self, painter: QPainter, comparison: Comparison, opened: datetime.date) -> None:
        patient, curves, line = comparison.patient, burden_curves(comparison), self.fontMetrics().lineSpacing()
        first, last = patient.visits[0].date, patient.visits[-1].date
        earliest = first - max(last - first, datetime.timedelta(90)) / 2
        treatments = {number: each.date for number, each in enumerate(patient.treatments, 1) if each.date >= earliest}
        start, end = (pick([first, last, *treatments.values()]) for pick in (min, max))
        highest = max((size for curve in curves for size in curve.sizes), default=0)
        top = amount(highest, patient.criteria.method)
        plot = QRectF(self.rect()).adjusted(self.fontMetrics().horizontalAdvance(top) + 12, 1.5 * line, -8, -line - 6)

        def at(date: datetime.date, size: float) -> QPointF:
            across = (date - start).days / ((end - start).days or 1)
            return QPointF(plot.left() + across * plot.width(), plot.bottom() - size / (highest or 1) * plot.height())

        def write(x: float, y: float, words: str, colour: str = theme.QUIET) -> None:
            """Centred there, as far as it fits."""
            width = self.fontMetrics().horizontalAdvance(words) + 2
            painter.setPen(QColor(colour))
            place = QRectF(min(max(x - width / 2, 0), self.width() - width), y - line / 2, width, line)
            painter.drawText(place, Align.AlignCenter, words)

        painter.setPen(QColor(theme.LINE))
        painter.drawLines([QLineF(plot.topLeft(), plot.topRight()), QLineF(plot.bottomLeft(), plot.bottomRight())])
        write(0, plot.top(), top)
        write(plot.left() - 16, plot.bottom(), "0")
        for date in (first, last):
            write(at(date, 0).x(), plot.bottom() + line / 2 + 5, str(date))
        for number, date in treatments.items():
            x = at(date, 0).x()
            painter.setPen(QPen(QColor(theme.ACCENT), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(x, line, x, plot.bottom()))
            write(x, line / 2, str(number), theme.ACCENT)
        for place, curve in enumerate(curves):
            colour = _COLOURS[curve.extent]
            if len(curves) > 1 or curve.extent is Extent.FLAIR:
                write(0, plot.top() + (place + 1.5) * line, EXTENT_TITLES[curve.extent], colour)
            points = [at(*each) for each in zip(curve.dates, curve.sizes, strict=True)]
            painter.setPen(QPen(QColor(colour), 1.6))
            painter.drawPolyline(points)
            for date, point in zip(curve.dates, points, strict=True):
                painter.setPen(QPen(QColor(theme.TEXT if date == opened else colour), 2))
                painter.setBrush(QColor(colour))
                painter.drawEllipse(point, *[4.5 if date == opened else 2] * 2)
