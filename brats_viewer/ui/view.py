"""How the case is looked at and which tool is in hand. Nothing here changes a result."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, repeat
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.diameters import Diameters, Line
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import LABELS, Compartment
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.core.series_values import Disc
from brats_viewer.core.study import Sequence
from brats_viewer.render.channels import CHANNEL_TITLES
from brats_viewer.render.sections import Turn

BRUSH_LIMITS_MM = (1, 60)
OPACITY_LIMITS = (0.1, 1.0)
ZOOM_LIMITS = (0.4, 20.0)

Point = tuple[float, ...]


class Layout(StrEnum):
    GRID = "grid"
    SINGLE = "single"
    SEQUENCES = "sequences"
    VOLUME = "volume"
    PRIOR = "prior"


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

    `tiles` are the channels of the side-by-side layout, `active_tile` being the one that the mouse was last over.
    `fused` is the channel that lies in colour over the others. `exact` is the crosshair with the place between voxels
    that it stands for. `splitting` is the id of the lesion that the next line cuts.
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

    tiles: tuple[str, ...] = tuple(sequence.title for sequence in Sequence)
    active_tile: int = 0
    exact: tuple[Voxel, Point] | None = None
    turn: Turn | None = None
    as_acquired: bool = False
    slab_mm: int = 0
    slab_minimum: bool = False
    fused: str | None = None
    fusion_opacity: float = 0.5
    rois: tuple[Disc, ...] = ()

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

    @property
    def leaves_grid(self) -> bool:
        """Whether slices may lie between the working grid's."""
        return self.turn is not None or self.as_acquired

    @property
    def is_plain(self) -> bool:
        return not (self.leaves_grid or self.slab_mm)

    @property
    def point(self) -> Point:
        """Where the panes' slices meet."""
        return self.exact[1] if self.leaves_grid and self.exact and self.exact[0] == self.crosshair else self.crosshair

    @property
    def active_channel(self) -> str:
        """Of the pane that keys act on."""
        return self.tiles[self.active_tile] if self.layout is Layout.SEQUENCES else self.channel


def usual_tiles(tiles: Iterable[str]) -> tuple[str, ...]:
    """`tiles`, with the default for any that is one study's own series."""
    pairs = zip(View().tiles, chain(tiles, repeat("")), strict=False)
    return tuple(title if title in CHANNEL_TITLES else default for default, title in pairs)


_PLACE = {"crosshair", "exact", "centre"}


class ViewState(QObject):
    """`has_only_moved` says that the latest change was of the place that is looked at, and of nothing else."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.now, self.has_only_moved = View(), False

    def set(self, **changes: Any) -> None:
        view = replace(self.now, **changes)
        if view != self.now:
            self.now, self.has_only_moved = view, changes.keys() <= _PLACE
            self.changed.emit()

    def toggle(self, name: str) -> None:
        self.set(**{name: not getattr(self.now, name)})

    def show_channel(self, title: str, tile: int | None) -> None:
        """In one `tile` of the side-by-side layout, or with None in the three planes."""
        if tile is None:
            self.set(channel=title)
        else:
            self.set(tiles=tuple(title if place == tile else each for place, each in enumerate(self.now.tiles)))

    def show_in_active_pane(self, title: str) -> None:
        self.show_channel(title, self.now.active_tile if self.now.layout is Layout.SEQUENCES else None)

    def reveal_mask(self) -> None:
        """Before an edit, since one that the reader cannot see could pass unnoticed."""
        self.set(show_overlay=True, hidden=frozenset())
