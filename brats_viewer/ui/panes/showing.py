"""What the parts that paint a slice pane may ask of it."""

from typing import Protocol

from PySide6.QtCore import QPointF

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.render.sections import Section
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes.layers import ScreenPlacement
from brats_viewer.ui.panes.source import PaneSource
from brats_viewer.ui.tools.base import Pointer
from brats_viewer.ui.view import Point


class Showing(Protocol):
    """`SlicePane` documents these."""

    desk: Desk
    source: PaneSource
    placement: ScreenPlacement
    hovered: QPointF | None

    @property
    def plane(self) -> Plane: ...

    @property
    def channel(self) -> str: ...

    @property
    def section(self) -> Section: ...

    @property
    def index(self) -> int: ...

    @property
    def grey_window(self) -> tuple[float, float]: ...

    @property
    def refusal(self) -> str: ...

    def pointer(self, position: QPointF) -> Pointer: ...

    def position_of(self, point: Point) -> QPointF: ...

    def readout(self) -> str: ...
