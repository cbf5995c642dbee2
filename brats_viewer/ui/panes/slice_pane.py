"""One slice with the mask over it."""

import math
from operator import itemgetter

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent

from brats_viewer.case.state import Case
from brats_viewer.core.geometry.boxes import contains, extent
from brats_viewer.core.geometry.diameters import Diameters, in_volume
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import reference_of
from brats_viewer.render.slices import CHANGE_COLOURS, COLOURS, changes, checkerboard, colour_table, rgb, to_grey
from brats_viewer.segmentation.uncertainty import UNCERTAIN
from brats_viewer.ui import theme
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.panes.layers import ImageLayer, LabelLayer, Placement
from brats_viewer.ui.tools.base import Pointer
from brats_viewer.ui.view import Drawing, Point

_LETTER_ROOM = 44
_CHANGE_COLOURS = dict(enumerate(CHANGE_COLOURS.values(), 1))
_CURSOR_TABLE = colour_table({1: "#ffffff"}, 0.0)
_BRAIN_TABLE = colour_table({1: theme.BRAIN}, 0.0)
_UNCERTAINTY_TABLE = np.array(
    [[*rgb(theme.UNCERTAINTY), 0.75 * level * (level >= UNCERTAIN)] for level in range(256)], np.uint8
)


class SlicePane(pg.GraphicsView):
    """A pane with no `plane` or no `channel` of its own follows the view's. Scene coordinates are its pixels."""

    def __init__(self, desk: Desk, *, plane: Plane | None = None, channel: str | None = None) -> None:
        self.desk, self._plane, self._channel = desk, plane, channel
        self.placement = Placement(0, 0, 1, 1, 1, 1)
        self._hover: QPointF | None = None
        self._grey, self._uncertainty = ImageLayer(), ImageLayer()
        self._brain, self._overlay, self._cursor = LabelLayer(), LabelLayer(), LabelLayer()
        self._grey_shown: object = None
        self._uncertainty_shown: object = None
        self._annotated: object = None
        super().__init__(background="black")
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setAcceptDrops(False)
        self.setMinimumSize(120, 100)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        for layer in (self._grey, self._uncertainty, self._brain, self._overlay, self._cursor):
            self.addItem(layer)

    @property
    def plane(self) -> Plane:
        return self._plane or self.desk.view.now.plane

    @property
    def channel(self) -> str:
        return self._channel or self.desk.view.now.channel

    @property
    def index(self) -> int:
        return self.desk.view.now.crosshair[self.plane.axis]

    def pointer(self, position: QPointF, *, secondary: bool = False) -> Pointer:
        point = self.plane.to_volume(*self.placement.to_picture(position), self.index, self._shape())
        return Pointer(self.plane, point, self.channel, 1 / self.placement.scale, secondary)

    def position_of(self, point: Point) -> QPointF:
        return self.placement.to_screen(*self.plane.to_picture(point, self._shape()))

    def hover(self, position: QPointF | None) -> None:
        self._hover = position
        self.desk.schedule_redraw()

    def refresh(self) -> None:
        """Bring the layers up to date; each skips the work when what it shows is unchanged."""
        case = self._case()
        if case is None:
            self._grey_shown = self._uncertainty_shown = None
            for layer in (self._grey, self._uncertainty):
                layer.hide()
            for labels in (self._brain, self._overlay, self._cursor):
                labels.show_labels(None, _CURSOR_TABLE, self.placement)
        elif self.isVisible():
            self.placement = self._place(case)
            self._refresh_grey(case)
            self._refresh_uncertainty()
            self._refresh_overlay(case)
            self._refresh_cursor(case)
        # A layer that changes repaints the pane itself.
        annotated = (case and case.study.fingerprint, self.desk.view.now, self._hover, self._diameters())
        if annotated != self._annotated:
            self._annotated = annotated
            self.viewport().update()

    def _case(self) -> Case | None:
        return self.desk.workspace.case if self.channel in self.desk.workspace.channels else None

    def _shape(self) -> tuple[int, ...]:
        case = self.desk.workspace.case
        return case.study.grid.shape if case else (0, 0, 0)

    def _cut(self, array: np.ndarray) -> np.ndarray:
        return self.plane.cut(array, self.index)

    def _window(self) -> tuple[float, float]:
        return self.desk.view.now.windows.get(self.channel, self.desk.workspace.channels[self.channel].window)

    def _place(self, case: Case) -> Placement:
        view, width, height = self.desk.view.now, self.viewport().width(), self.viewport().height()
        scale = view.zoom * max(min(width, height) - _LETTER_ROOM, 1) / case.study.view_side_mm
        column, row = self.plane.to_picture(view.centre, self._shape())
        left, top = width / 2 - column * scale, height / 2 - row * scale
        return Placement(left, top, scale, width, height, self.devicePixelRatioF())

    def _compared_with(self, case: Case) -> str | None:
        """The sequence whose tiles alternate with this pane's while the alignment is checked."""
        other = reference_of(case.study.scans).title
        return other if self.desk.view.now.check_preparation and other != self.channel else None

    def _refresh_grey(self, case: Case) -> None:
        channels, other = self.desk.workspace.channels, self._compared_with(case)
        if (shown := (channels[self.channel], self.plane, self.index, self._window(), other)) != self._grey_shown:
            self._grey_shown = shown
            grey = to_grey(channels[self.channel].read(self._cut), self._window())
            if other:
                grey = checkerboard(grey, to_grey(channels[other].read(self._cut), channels[other].window))
            self._grey.show_values(grey)
        self._grey.place(self.placement)
        brain = self._cut(case.study.brain).view(np.uint8) if self.desk.view.now.check_preparation else None
        self._brain.show_labels(brain, _BRAIN_TABLE, self.placement)

    def _refresh_uncertainty(self) -> None:
        view, uncertainty = self.desk.view.now, self.desk.workspace.uncertainty
        if uncertainty is None or not (view.show_uncertainty and view.show_overlay):
            self._uncertainty_shown = None
            self._uncertainty.hide()
            return
        if (shown := (uncertainty, self.plane, self.index)) != self._uncertainty_shown:
            self._uncertainty_shown = shown
            self._uncertainty.show_values(np.ascontiguousarray(self._cut(uncertainty.levels)), _UNCERTAINTY_TABLE)
        self._uncertainty.place(self.placement)

    def _refresh_overlay(self, case: Case) -> None:
        view, labels = self.desk.view.now, self._cut(case.mask.labels)
        fill = 0.0 if view.outline_only else view.opacity
        if view.show_changes:
            labels = changes(labels, self._cut(self.desk.workspace.original))
            table = colour_table(_CHANGE_COLOURS, max(fill, 0.45))
            table[1] = 0
        else:
            colours = {label: colour for label, colour in COLOURS.items() if label not in view.hidden}
            table = colour_table(colours, fill, min(0.4 + 2 * view.opacity, 1))
            labels = np.where(np.isin(labels, list(view.hidden)), 0, labels) if view.hidden else labels
        self._overlay.show_labels(labels if view.show_overlay else None, table, self.placement)

    def _refresh_cursor(self, case: Case) -> None:
        footprint, patch = None, None
        if self._hover is not None and self.desk.workspace.can_edit:
            patch = self.desk.tool.footprint(self.pointer(self._hover))
        if patch and patch.where.size:
            axis = self.plane.axis
            slab = np.zeros(extent(self.plane.slab(0, self._shape())), np.uint8)
            in_plane = tuple(0 if a == axis else side for a, side in enumerate(patch.box))
            slab[in_plane] = patch.where.take(self.index - patch.box[axis].start, axis)
            footprint = self.plane.cut(slab, 0)
        self._cursor.show_labels(footprint, _CURSOR_TABLE, self.placement)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self.desk.schedule_redraw()
        return super().event(event)

    def drawForeground(self, painter: QPainter, _: QRectF) -> None:
        area, case, view = QRectF(self.viewport().rect()), self._case(), self.desk.view.now
        painter.setFont(self.font())
        if case is None:
            annotations.text(painter, area, Align.AlignCenter, f"No {self.channel} in this folder")
            return
        if view.show_crosshair:
            annotations.crosshair(painter, area, self.position_of(view.crosshair))
        for ruler in filter(self._is_here, view.rulers):
            start, end = map(self.position_of, ruler.points)
            annotations.ruler(painter, start, end, math.dist(*ruler.points))
        self._draw_diameters(painter, area)
        if view.draft and self._is_here(view.draft):
            corners = [*map(self.position_of, view.draft.points), *([] if self._hover is None else [self._hover])]
            annotations.polyline(painter, corners, theme.TEXT)
        annotations.letters(painter, area, case.study.pose.letters(self.plane))
        annotations.scale_bar(painter, area, self.placement.scale)
        self._draw_corners(painter, area, case)

    def _diameters(self) -> list[Diameters]:
        """Without the pair that the reader is replacing."""
        view, findings = self.desk.view.now, self.desk.workspace.results.findings
        if findings is None or not (view.show_overlay and view.show_diameters):
            return []
        replaced = view.lines_draft and (view.lines_draft.lesion_id, view.lines_draft.extent)
        return [
            pair
            for lesion, extent, pair in findings.lines_on(self.channel)
            if (pair.plane, pair.slice_index) == (self.plane, self.index) and (lesion.id, extent) != replaced
        ]

    def _draw_diameters(self, painter: QPainter, area: QRectF) -> None:
        pairs, draft = self._diameters(), self.desk.view.now.lines_draft
        if draft and (draft.plane, draft.slice_index) == (self.plane, self.index):
            if draft.is_dragged and draft.pair:
                pairs.append(draft.pair)
            else:
                for line, dashed in ((draft.first, False), (draft.second, True)):
                    if line:
                        ends = [self.position_of(in_volume(end, self.plane, self.index)) for end in line]
                        annotations.polyline(painter, ends, theme.DIAMETERS, dashed)
        for pair in pairs:
            annotations.diameters(painter, area, [list(map(self.position_of, ends)) for ends in pair.ends], pair.text)

    def _is_here(self, drawing: Drawing) -> bool:
        return drawing.plane is self.plane and drawing.points[0][self.plane.axis] == self.index

    def _draw_corners(self, painter: QPainter, area: QRectF, case: Case) -> None:
        view = self.desk.view.now
        lines = [
            (f"{self.plane.title} · {self.channel}", theme.TEXT),
            (f"Slice {self.index + 1} / {self._shape()[self.plane.axis]}", theme.QUIET),
        ]
        if case.study.pose.in_doubt:
            lines.append((case.study.pose.caption, theme.WARNING))
        if not view.show_overlay or view.hidden:
            lines.append(("Outline partly hidden" if view.show_overlay else "Outline hidden", theme.WARNING))
        if view.show_overlay and view.show_changes:
            lines += [(f"■ {change}", colour) for change, colour in CHANGE_COLOURS.items()]
        if view.check_preparation:
            lines.append(("■ brain mask", theme.BRAIN))
        if other := self._compared_with(case):
            lines.append((f"Tiles alternate with {other}", theme.TEXT))
        if self._uncertainty.isVisible():
            lines.append(("■ model unsure", theme.UNCERTAINTY))
        annotations.legend(painter, area, lines)

        half = int(area.width() / 2) - 24
        identity = painter.fontMetrics().elidedText(case.study.patient_id, Qt.TextElideMode.ElideMiddle, half)
        colour = theme.WARNING if case.study.synthetic else theme.QUIET
        annotations.text(painter, area, Align.AlignTop | Align.AlignRight, identity, colour)
        low, high = self._window()
        readout = [*filter(None, [self.readout()]), f"W {high - low:.4g}  L {(low + high) / 2:.4g}"]
        annotations.text(painter, area, Align.AlignBottom | Align.AlignLeft, "\n".join(readout))

    def readout(self) -> str:
        """The value and the label under the cursor."""
        case = self._case()
        if case is None or self._hover is None or not contains(self._shape(), voxel := self.pointer(self._hover).voxel):
            return ""
        value, label = self.desk.workspace.channels[self.channel].read(itemgetter(voxel)), case.mask.labels[voxel]
        return f"{Compartment(label).title if label else 'Not outlined'}\nValue {float(value):.5g}"
