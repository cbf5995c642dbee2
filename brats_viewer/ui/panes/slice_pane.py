"""One slice with the mask over it."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication

from brats_viewer.core.geometry.boxes import contains
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import Compartment
from brats_viewer.render.sections import ObliqueSection, Section
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes import annotations, scrollbar
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.panes.corners import description, draw_corners
from brats_viewer.ui.panes.layers import ScreenPlacement
from brats_viewer.ui.panes.measurements import draw_measurements
from brats_viewer.ui.panes.picture import PanePicture
from brats_viewer.ui.panes.source import Caption, PaneSource
from brats_viewer.ui.tools.base import Pointer
from brats_viewer.ui.view import Point

_LETTER_ROOM = 44


class SlicePane(pg.GraphicsView):
    """Scene coordinates are its pixels.

    Args:
        desk: The window's state.
        plane: Without one of its own, it follows the view's.
        channel: Likewise.
        tile: Its place in the side-by-side layout, which gives its channel.
        source: Supplies the grey values, the labels and the corners' texts; by default the open case does.
    """

    menu_requested = Signal(object, QPoint)

    def __init__(
        self,
        desk: Desk,
        *,
        plane: Plane | None = None,
        channel: str | None = None,
        tile: int | None = None,
        source: PaneSource | None = None,
    ) -> None:
        self.desk, self._plane, self._channel, self.tile = desk, plane, channel, tile
        self.source = source or PaneSource(desk)
        self.placement = ScreenPlacement(0, 0, 1, 1, 1, 1)
        self.hovered: QPointF | None = None
        self.picture = PanePicture(self)
        self._annotated: object = None
        self._refreshed: object = None
        self._described: list[Caption] = []
        self._marked: tuple[np.ndarray | None, object] = (None, None)
        self._is_built = False
        super().__init__(background="black")
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.setAcceptDrops(False)
        self.setMinimumSize(120, 100)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.viewport().setCursor(Qt.CursorShape.CrossCursor)
        for layer in self.picture.layers:
            self.addItem(layer)
        self.scrollbar = scrollbar.SliceScrollbar(self)
        self.scrollbar.chosen.connect(self._go_to_slice)
        self._is_built = True

    @property
    def plane(self) -> Plane:
        return self._plane or self.desk.view.now.plane

    @property
    def channel(self) -> str:
        view = self.desk.view.now
        return self._channel or (view.channel if self.tile is None else view.tiles[self.tile])

    @property
    def section(self) -> Section:
        return self.desk.shelf.section(self.plane, self.channel)

    @property
    def index(self) -> int:
        return self.section.index

    @property
    def has_picture(self) -> bool:
        return self.desk.workspace.case is not None and self.source.channel(self.channel) is not None

    @property
    def grey_window(self) -> tuple[float, float]:
        return self.source.window(self.channel)

    @property
    def refusal(self) -> str:
        """Why editing tools do not work here; empty if they do."""
        view = self.desk.view.now
        if not self.source.is_open_case:
            return "This pane shows another study. Edit in the open study's pane."
        if view.slab_mm or isinstance(self.section, ObliqueSection):
            what = "A slab" if view.slab_mm else "A turned slice" if view.turn else "A slice as acquired"
            return f"{what} is not one layer of the outline's voxels. To edit, press Home for the plain slices."
        return ""

    def show_channel(self, title: str) -> None:
        self.desk.view.show_channel(title, self.tile)

    def activate(self) -> None:
        """Make it the pane that keys act on."""
        self.desk.view.set(plane=self.plane, **({} if self.tile is None else {"active_tile": self.tile}))

    def pointer(self, position: QPointF, *, secondary: bool = False) -> Pointer:
        point = self.section.to_volume(*self.placement.to_picture(position))
        return Pointer(self.plane, point, self.channel, 1 / self.placement.scale, secondary)

    def position_of(self, point: Point) -> QPointF:
        return self.placement.to_screen(*self.section.to_picture(point))

    def hover(self, position: QPointF | None) -> None:
        if position != self.hovered:
            self.hovered = position
            self.desk.schedule_redraw()

    def readout(self) -> str:
        """The label and the values under the cursor."""
        if self.hovered is None or not self.has_picture or self.desk.view.now.slab_mm:
            return ""
        at, labels, fused = self.pointer(self.hovered), self.source.labels, self.source.fused_over(self.channel)
        if not contains(self.section.shape, at.voxel):
            return ""
        label = 0 if labels is None else labels[at.voxel]
        lines = [Compartment(label).title if label else "Not outlined", f"Value {self.source.value(self.channel, at)}"]
        return "\n".join(lines + ([f"Colour {self.source.value(fused, at)}"] if fused else []))

    def refresh(self) -> None:
        """Bring everything up to date; each part skips the work when what it shows is unchanged."""
        if not self._is_built:
            return
        if self.desk.is_stepping and self._shows_same_slice():
            self.viewport().update()  # for the crosshair
            return
        annotated: object = None
        self.scrollbar.setVisible(self.has_picture)
        if not self.has_picture:
            self.refresh_layers()
            self._described = []
            annotated = self.source.absence(self.channel)
        elif self.isVisible():
            self.placement = self._place()
            self._refreshed = (self.section, self.desk.view.now.centre)
            self.refresh_layers()
            self._refresh_scrollbar()
            self._described = description(self)
            texts = (self._described, self.source.identity())
            annotated = (texts, self.desk.view.now, self.hovered, self.source.diameters(self.channel, self.section))
        # A layer that changes repaints the pane itself.
        if annotated != self._annotated:
            self._annotated = annotated
            self.viewport().update()
        # The scene would otherwise ask for its repaint only after that one, and the pane be painted twice.
        QApplication.sendPostedEvents(self.scene(), QEvent.Type.MetaCall)

    def refresh_layers(self) -> None:
        self.picture.refresh() if self.has_picture else self.picture.clear()

    def _shows_same_slice(self) -> bool:
        is_shown = self.isVisible() and self.has_picture
        return not is_shown or self._refreshed == (self.section, self.desk.view.now.centre)

    def _place(self) -> ScreenPlacement:
        case = self.desk.workspace.case
        assert case is not None
        view, width, height = self.desk.view.now, self.viewport().width(), self.viewport().height()
        scale = view.zoom * max(min(width, height) - _LETTER_ROOM, 1) / case.study.view_side_mm
        column, row = self.section.to_picture(view.centre)
        left, top = (width - scrollbar.WIDTH) / 2 - column * scale, height / 2 - row * scale
        return ScreenPlacement(left, top, scale, width, height, self.devicePixelRatioF())

    def _refresh_scrollbar(self) -> None:
        section, voxels = self.section, self.source.tumour_voxels()
        self.scrollbar.setGeometry(self.width() - scrollbar.WIDTH, 0, scrollbar.WIDTH, self.height())
        self.scrollbar.show_place(section.index, section.count)
        if voxels is not self._marked[0] or section.at(0) != self._marked[1]:
            self._marked = (voxels, section.at(0))
            self.scrollbar.mark(section.indices_of(voxels), section.spacing_mm)

    def _go_to_slice(self, index: int) -> None:
        self.activate()
        self.desk.navigator.step(index - self.index, self.section)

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
        area, view = QRectF(self.viewport().rect()).adjusted(0, 0, -scrollbar.WIDTH, 0), self.desk.view.now
        painter.setFont(self.font())
        if not self.has_picture:
            annotations.text(painter, area, Align.AlignCenter, self.source.absence(self.channel))
            return
        if view.show_crosshair:
            annotations.crosshair(painter, area, self.position_of(view.point))
        draw_measurements(painter, self, area, draw_corners(painter, self, area, self._described or description(self)))
