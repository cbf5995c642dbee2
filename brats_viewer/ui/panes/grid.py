"""Arrange the panes."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.study import Sequence
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes.mouse import PaneMouse
from brats_viewer.ui.panes.slice_pane import SlicePane
from brats_viewer.ui.panes.source import PaneSource
from brats_viewer.ui.panes.volume_pane import VolumePane
from brats_viewer.ui.view import Layout


class PaneGrid(QWidget):
    menu_requested = Signal(object, QPoint)

    def __init__(self, desk: Desk, with_prior: QWidget) -> None:
        """`with_prior` fills the layout that shows two visits."""
        super().__init__()
        self._desk, self.with_prior = desk, with_prior
        source = PaneSource(desk)
        self.planes = {plane: SlicePane(desk, plane=plane, source=source) for plane in Plane}
        self.sequences = {each: SlicePane(desk, tile=tile, source=source) for tile, each in enumerate(Sequence)}
        self.volume = VolumePane(desk)
        self._slices = [*self.planes.values(), *self.sequences.values()]
        self._shown: list[QWidget] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(2)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        widgets: list[QWidget] = [*self._slices, self.volume, with_prior]
        for widget in widgets:
            widget.setParent(self)
            widget.hide()
        for pane in self._slices:
            PaneMouse(pane)
            pane.menu_requested.connect(self.menu_requested)
        desk.redraw_panes.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        view = self._desk.view.now
        layouts: dict[Layout, list[QWidget]] = {
            Layout.GRID: [*self.planes.values(), self.volume],
            Layout.SINGLE: [self.planes[view.plane]],
            Layout.SEQUENCES: list(self.sequences.values()),
            Layout.VOLUME: [self.volume],
            Layout.PRIOR: [self.with_prior],
        }
        if layouts[view.layout] != self._shown:
            self._arrange(layouts[view.layout])
        for pane in self._slices:
            pane.refresh()

    def _arrange(self, panes: list[QWidget]) -> None:
        for pane in self._shown:
            self._grid.removeWidget(pane)
            pane.hide()
        span = 2 if len(panes) == 1 else 1
        for place, pane in enumerate(panes):
            self._grid.addWidget(pane, *divmod(place, 2), span, span)
            pane.show()
        for line in (0, 1):
            self._grid.setRowStretch(line, 1)
            self._grid.setColumnStretch(line, 1)
        self._shown = panes
        self.setFocus()
