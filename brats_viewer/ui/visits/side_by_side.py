"""The prior and the open visit, each in a frame that says which it is."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from brats_viewer.case.summary import CELL_MM
from brats_viewer.core.geometry.boxes import Box, extent
from brats_viewer.render.slices import colour_table
from brats_viewer.response.overlay import CHANGE_COLOURS
from brats_viewer.ui import theme
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.layers import LabelLayer
from brats_viewer.ui.panes.mouse import PaneMouse
from brats_viewer.ui.panes.slice_pane import SlicePane
from brats_viewer.ui.panes.source import PaneSource
from brats_viewer.ui.visits.follow_up import FollowUp
from brats_viewer.ui.visits.prior import Prior
from brats_viewer.ui.visits.sources import CurrentSource, PriorSource

_OUTLINE_TABLE = colour_table({1: theme.PRIOR}, 0.0)
_DAYS_AS_WEEKS = 21


class VisitPane(SlicePane):
    """On the open visit it also draws the prior's outline, and marks the new lesions."""

    def __init__(self, desk: Desk, source: PaneSource) -> None:
        self.outline = LabelLayer()
        self._new_lesions: dict[str, Box] = {}
        super().__init__(desk, source=source)
        self.addItem(self.outline)
        PaneMouse(self)

    def mark(self, new_lesions: dict[str, Box]) -> None:
        if new_lesions != self._new_lesions:
            self._new_lesions = new_lesions
            self.viewport().update()

    def refresh_layers(self) -> None:
        super().refresh_layers()
        source, outline = self.source, None
        if isinstance(source, CurrentSource) and self.has_picture:
            outline = source.prior_outline(self.section)
        self.outline.show_labels(outline, _OUTLINE_TABLE, self.placement)

    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        super().drawForeground(painter, area)
        if not (self.has_picture and self.source.is_open_case and self.desk.view.now.show_overlay):
            return
        for words, box in self._new_lesions.items():
            ends = np.array([[side.start for side in box], [side.stop for side in box]]) * CELL_MM
            if self.section.indices_of(ends).min() <= self.index < self.section.indices_of(ends).max():
                place = QRectF(*(self.position_of(tuple(end)) for end in ends)).normalized()
                annotations.text_at(
                    painter, QPointF(place.center().x(), place.top() - 10), words, CHANGE_COLOURS["new"]
                )


class _Frame(QFrame):
    def __init__(self, pane: VisitPane, role: str) -> None:
        super().__init__()
        self.banner = theme.label(role=f"{role} banner")
        self.banner.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.banner.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        column = QVBoxLayout(theme.styled(self, role))
        column.setContentsMargins(2, 2, 2, 2)
        column.setSpacing(2)
        column.addWidget(self.banner)
        column.addWidget(pane, 1)

    def say(self, words: str, role: str) -> None:
        self.banner.setText(words)
        if self.property("role") != role:
            for widget in (theme.styled(self, role), theme.styled(self.banner, f"{role} banner")):
                widget.style().polish(widget)
            self.update()


class SideBySide(QWidget):
    def __init__(self, desk: Desk, follow_up: FollowUp, prior: Prior) -> None:
        super().__init__()
        self._follow_up, self._prior = follow_up, prior
        self._prior_source, self._current_source = PriorSource(desk, prior), CurrentSource(desk, prior)
        self.prior, self.current = VisitPane(desk, self._prior_source), VisitPane(desk, self._current_source)
        self.left, self.right = _Frame(self.prior, "prior"), _Frame(self.current, "current")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        for frame in (self.left, self.right):
            row.addWidget(frame, 1)
        desk.redraw_panes.connect(self._refresh)

    def _refresh(self) -> None:
        prior, own, patient = self._prior, self._follow_up.visit, self._follow_up.patient
        if prior.visit and own and patient:
            days = abs((own.date - prior.visit.date).days)
            apart = f"{round(days / 7)} weeks" if days >= _DAYS_AS_WEEKS else f"{days} day{'s' * (days > 1)}"
            name, order = ("LATER VISIT", "later") if prior.is_later else ("PRIOR", "earlier")
            other = f"{name}  {prior.visit.date} · {apart} {order} · aligned, view only"
            opened = f"CURRENT  {own.date}" if own == patient.visits[-1] else f"OPEN  {own.date} · not the latest visit"
            self.left.say(other, "prior")
            self.right.say(*((other, "prior") if prior.is_flickered else (opened, "current")))
        self.current.source = self._prior_source if prior.is_flickered else self._current_source
        self.current.mark(self._new_lesions())
        for pane in (self.prior, self.current):
            pane.refresh()

    def _new_lesions(self) -> dict[str, Box]:
        """Their boxes, in cells, by their captions."""
        follow_up, boxes = self._follow_up, {}
        if follow_up.comparison and follow_up.is_current:
            index = follow_up.comparison.patient.keys.index(follow_up.key)
            for track in follow_up.comparison.tracks:
                if (seen := track.appearances[index]) and seen.is_new and seen.parts:
                    core, mass = seen.parts[0].core_cells.box, seen.parts[0].mass_cells.box
                    boxes[f"New: lesion {track.id}"] = core if all(extent(core)) else mass
        return boxes
