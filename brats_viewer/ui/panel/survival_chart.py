"""The patient's survival curve beside the cohort's."""

from typing import Any

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from brats_viewer.ui import theme

_HEIGHT_IN_LINES = 6.5


class SurvivalChart(QWidget):
    """The lines differ in their dashes as well as their colours. The shaded band is the mid class."""

    def __init__(self) -> None:
        super().__init__()
        self.curves: dict[str, Any] | None = None
        self.setFixedHeight(round(_HEIGHT_IN_LINES * self.fontMetrics().height()))
        self.setAccessibleName("Survival curve")
        self.setToolTip("The share of such patients who are alive. The shaded band is the mid class.")

    def show_curves(self, curves: dict[str, Any] | None) -> None:
        """From `text.survival.curve_content`."""
        self.curves = curves
        self.setVisible(curves is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.curves:
            with QPainter(self) as painter:
                font = painter.font()
                font.setPointSize(8)
                painter.setFont(font)
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint(painter, self.curves)

    def _paint(self, painter: QPainter, curves: dict[str, Any]) -> None:
        line, width_of = painter.fontMetrics().height(), painter.fontMetrics().horizontalAdvance
        plot = QRectF(self.rect()).adjusted(width_of("100% "), line / 2, -width_of("36 months") / 2, -line - 2)
        quiet, accent = (theme.QUIET, theme.ACCENT) if self.isEnabled() else (theme.FAINT, theme.FAINT)

        def at(day: float, alive: float) -> QPointF:
            return QPointF(plot.left() + plot.width() * day / curves["days"][-1], plot.bottom() - plot.height() * alive)

        def write(text: str, left: float, middle: float) -> None:
            painter.setPen(QColor(quiet))
            painter.drawText(QPointF(left, middle + line / 4), text)

        painter.fillRect(QRectF(at(curves["bounds"][0], 1), at(curves["bounds"][1], 0)), QColor(theme.FIELD))
        for alive in (0, 0.5, 1):
            write(f"{alive:.0%}", plot.left() - width_of(f"{alive:.0%} "), at(0, alive).y())
            painter.setPen(QColor(theme.LINE))
            painter.drawLine(at(0, alive), at(curves["days"][-1], alive))
        for day, text in curves["ticks"]:
            foot = at(day, 0)
            write(text, foot.x() - width_of(text) / 2, foot.y() + 0.7 * line)
            painter.drawLine(foot, foot + QPointF(0, 2))
        keys = plot.right() - width_of(curves["cohort_title"])
        for row, key, title, pen in (
            (1, "cohort", curves["cohort_title"], QPen(QColor(quiet), 1.2, Qt.PenStyle.DashLine)),
            (0, "patient", "This patient", QPen(QColor(accent), 2)),
        ):
            middle = plot.top() + (row + 0.7) * line
            write(title, keys, middle)
            painter.setPen(pen)
            painter.drawLine(QPointF(keys - 1.6 * line, middle), QPointF(keys - 0.4 * line, middle))
            painter.drawPolyline([at(*point) for point in zip(curves["days"], curves[key], strict=True)])
