"""How the case is looked at and which tool is in hand. Nothing here changes a result."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.diameters import Diameters, Line
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import LABELS, Compartment
from brats_viewer.core.lesion_edits import Extent

BRUSH_LIMITS_MM = (1, 60)
OPACITY_LIMITS = (0.1, 1.0)
ZOOM_LIMITS = (0.4, 20.0)

Point = tuple[float, ...]


class Layout(StrEnum):
    GRID = "grid"
    SINGLE = "single"
    SEQUENCES = "sequences"
    VOLUME = "volume"


class Drawing(NamedTuple):
    """A ruler or an unfinished polygon, in voxel coordinates."""

    plane: Plane
    points: tuple[Point, ...]


@dataclass(frozen=True)
class LinesDraft:
    """Diameters that are not the lesion's yet. Unless it `is_dragged`, the second line is only a proposal.

    `lesion_id` is None for a lesion that is being added.
    """

    lesion_id: int | None
    extent: Extent
    plane: Plane
    slice_index: int
    first: Line
    second: Line | None
    is_dragged: bool = False

    @property
    def pair(self) -> Diameters | None:
        return Diameters(self.slice_index, (self.first, self.second), self.plane) if self.second else None


@dataclass(frozen=True)
class View:
    """`plane` is the one that keys act on. `centre` is the point in the middle of every pane.

    `splitting` is the id of the lesion that the next line cuts.
    """

    crosshair: Voxel = (0, 0, 0)
    centre: Point = (0, 0, 0)
    zoom: float = 1.0
    plane: Plane = Plane.AXIAL
    layout: Layout = Layout.GRID
    channel: str = "T1c"
    windows: dict[str, tuple[float, float]] = field(default_factory=dict)
    show_crosshair: bool = True
    check_preparation: bool = False

    show_overlay: bool = True
    outline_only: bool = False
    opacity: float = 0.3
    hidden: frozenset[int] = frozenset()
    show_changes: bool = False
    show_uncertainty: bool = False

    tool: str = "navigate"
    label: Compartment = Compartment.ENHANCING
    brush_mm: int = 7
    in_3d: bool = False
    paint_over: frozenset[int] = frozenset(LABELS)
    rulers: tuple[Drawing, ...] = ()
    draft: Drawing | None = None
    show_diameters: bool = True
    lines_draft: LinesDraft | None = None
    splitting: int | None = None
    adding_lesion: bool = False


class ViewState(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.now = View()

    def set(self, **changes: Any) -> None:
        view = replace(self.now, **changes)
        if view != self.now:
            self.now = view
            self.changed.emit()

    def toggle(self, name: str) -> None:
        self.set(**{name: not getattr(self.now, name)})

    def reveal_mask(self) -> None:
        """Before an edit, since one that the reader cannot see could pass unnoticed."""
        self.set(show_overlay=True, hidden=frozenset())
