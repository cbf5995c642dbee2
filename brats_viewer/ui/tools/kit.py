"""What a press and a drag on a slice do with each tool."""

import math
from collections.abc import Callable
from operator import itemgetter

import numpy as np

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.boxes import contains
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.editing import regions
from brats_viewer.editing.adaptive import adapt_to_image
from brats_viewer.editing.brush import brush
from brats_viewer.editing.patch import Patch
from brats_viewer.editing.smart_click import smart_click
from brats_viewer.ui.tools.base import Pointer, Tool, start_edit
from brats_viewer.ui.tools.diameters import DiameterTool
from brats_viewer.ui.tools.reading import Navigate, Ruler, WindowLevel
from brats_viewer.ui.view import Drawing, Point


class EditingTool(Tool):
    edits = erases = takes_right_button = True

    def label_for(self, at: Pointer) -> int:
        return 0 if at.secondary else int(self.view.now.label)

    def plane_limit(self, at: Pointer) -> Plane | None:
        return None if self.view.now.in_3d else at.plane


class Brush(EditingTool):
    title, hint = "Brush", "Drag to paint. Right-drag erases."

    def drag(self, last: Pointer, at: Pointer) -> None:
        self.view.reveal_mask()
        same_slice = last.point[at.plane.axis] == at.point[at.plane.axis]
        for patch in self.patches(last if same_slice else at, at):
            self.workspace.paint(patch, self.view.now.paint_over)

    def release(self, at: Pointer) -> None:
        self.workspace.end_stroke()

    def patches(self, last: Pointer, at: Pointer) -> list[Patch]:
        assert self.workspace.case is not None
        shape, radius_mm = self.workspace.case.study.grid.shape, self.view.now.brush_mm / 2
        return [brush(shape, last.point, at.point, radius_mm, self.label_for(at), self.plane_limit(at))]

    def footprint(self, at: Pointer) -> Patch | None:
        case, over = self.workspace.case, self.view.now.paint_over
        patch = next(iter(self.patches(at, at)), None)
        return patch.limited_to(over, case.mask.labels) if patch and case else None


class Eraser(Brush):
    title, hint = "Eraser", "Drag to erase."

    def label_for(self, at: Pointer) -> int:
        return 0


class AdaptiveBrush(Brush):
    title, hint = "Adaptive", "Drag to paint up to the edges in the sequence shown. Right-drag erases."

    def patches(self, last: Pointer, at: Pointer) -> list[Patch]:
        assert self.workspace.case is not None
        channel = self.workspace.channels[at.channel]
        dabs = 1 + int(math.dist(last.point, at.point) / max(self.view.now.brush_mm / 3, 1))
        patches = []
        for point in np.linspace(last.point, at.point, dabs + 1)[1:]:
            here = at._replace(point=tuple(point))
            if contains(self.workspace.case.study.grid.shape, here.voxel):
                (dab,) = super().patches(here, here)
                patches.append(adapt_to_image(dab, here.voxel, channel.read(itemgetter(dab.box)), channel.deviation))
        return patches


class Polygon(EditingTool):
    title = "Polygon"
    hint = "Drag a freehand outline, or click corners and close with Enter or a double click. The right button erases."
    _CLOSING_PIXELS = 7
    _erases = _freehand = False

    def press(self, at: Pointer) -> None:
        draft = self.view.now.draft
        self._freehand = draft is None or draft.plane != at.plane or _on_slice_of(draft, at.point) != at.point
        if draft is None or self._freehand:
            self._erases = at.secondary
            self.view.set(draft=Drawing(at.plane, (at.point,)))
        elif len(draft.points) > 2 and math.dist(draft.points[0], at.point) < self._CLOSING_PIXELS * at.pixel_mm:
            self.finish()
        else:
            self._extend(at, least_pixels=0)

    def drag(self, last: Pointer, at: Pointer) -> None:
        self._extend(at, least_pixels=3)

    def release(self, at: Pointer) -> None:
        if self._freehand and (draft := self.view.now.draft) and len(draft.points) > 2:
            self.finish()

    def double_click(self, at: Pointer) -> None:
        self.finish()

    def finish(self) -> None:
        draft, case = self.view.now.draft, self.workspace.case
        if draft and case and len(draft.points) > 2 and self.workspace.can_edit:
            label = 0 if self._erases else int(self.view.now.label)
            self.view.reveal_mask()
            patch = regions.polygon(case.study.grid.shape, draft.points, label, draft.plane)
            self.workspace.paint(patch, self.view.now.paint_over)
            self.workspace.end_stroke()
            self.view.set(draft=None)

    def _extend(self, at: Pointer, least_pixels: int) -> None:
        draft = self.view.now.draft
        if draft and math.dist(draft.points[-1], at.point) > least_pixels * at.pixel_mm:
            self.view.set(draft=Drawing(draft.plane, (*draft.points, _on_slice_of(draft, at.point))))


class ClickTool(EditingTool):
    """One click starts work in the background."""

    def press(self, at: Pointer) -> None:
        if self.workspace.case and contains(self.workspace.case.study.grid.shape, at.voxel):
            start_edit(self.workspace, self.view, self.title, self.work(at, self.label_for(at)))

    def double_click(self, at: Pointer) -> None: ...

    def work(self, at: Pointer, label: int) -> Callable[[Snapshot], Patch]:
        raise NotImplementedError


class Fill(ClickTool):
    title, hint = "Fill", "Click an enclosed or outlined area to fill it. Right-click clears it."

    def work(self, at: Pointer, label: int) -> Callable[[Snapshot], Patch]:
        plane = self.plane_limit(at)
        return lambda snapshot: regions.fill(snapshot.labels, at.voxel, label, plane)


class Piece(ClickTool):
    title, hint = "Piece", "Click a connected piece to relabel it in 3D. Right-click deletes it."

    def work(self, at: Pointer, label: int) -> Callable[[Snapshot], Patch]:
        return lambda snapshot: regions.relabel_piece(snapshot.labels, at.voxel, label)


class SmartClick(ClickTool):
    title = "Smart click"
    hint = "Click the middle of a missed or mislabelled area to label it in 3D. Right-click removes a wrong area."

    def work(self, at: Pointer, label: int) -> Callable[[Snapshot], Patch]:
        return lambda snapshot: smart_click(snapshot.study, snapshot.labels, snapshot.segmentation, at.voxel, label)


TOOLS: dict[str, type[Tool]] = {
    "navigate": Navigate,
    "window": WindowLevel,
    "brush": Brush,
    "eraser": Eraser,
    "adaptive": AdaptiveBrush,
    "polygon": Polygon,
    "fill": Fill,
    "piece": Piece,
    "smart": SmartClick,
    "ruler": Ruler,
    "diameters": DiameterTool,
}


def _on_slice_of(drawing: Drawing, point: Point) -> Point:
    return tuple(drawing.points[0][axis] if axis == drawing.plane.axis else value for axis, value in enumerate(point))
