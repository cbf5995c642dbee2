"""Drag a lesion's RANO diameters, or draw new ones."""

import math

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.features.lesions.diameters import SHORTEST_MM, Diameters, Point
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.ui.tools.base import Pointer, Tool

_GRIP_PIXELS = 9


def shown_diameters(findings: Findings | None, dragged: Diameters | None) -> list[Diameters]:
    if findings and dragged:
        findings = findings.with_drawn((dragged,))
    listed = [lesion.diameters for lesion in findings.lesions if lesion.diameters] if findings else []
    return listed if dragged is None or dragged in listed else [*listed, dragged]


class DiameterTool(Tool):
    title = "RANO"
    hint = (
        "On an axial slice, drag the end of a diameter, or drag across a lesion to draw a new pair. "
        "Right-click a lesion to have its automatic pair back."
    )
    edits = takes_right_button = True
    _start: Pointer | None = None
    _grip: tuple[Diameters, int, int] | None = None

    def press(self, at: Pointer) -> None:
        self._start = self._grip = None
        findings = self.workspace.results.findings
        if at.plane is not Plane.AXIAL or findings is None:
            reason = "drawn on axial slices" if findings else "still being measured"
            self.workspace.notices.told.emit(f"RANO diameters are {reason}.")
            return
        self.view.set(show_overlay=True, show_diameters=True)
        if at.secondary:
            self._replace(Diameters.across(at.voxel[2], (_in_plane(at), _in_plane(at))), keep=False)
            return
        grips = [
            (math.dist(pair.lines[line][end], _in_plane(at)), pair, line, end)
            for pair in shown_diameters(findings, None)
            if pair.slice_index == at.voxel[2]
            for line in (0, 1)
            for end in (0, 1)
        ]
        nearest = min(grips, key=lambda grip: grip[0], default=None)
        self._start, self._grip = at, nearest[1:] if nearest and nearest[0] <= _GRIP_PIXELS * at.pixel_mm else None

    def drag(self, last: Pointer, at: Pointer) -> None:
        if self._start is None:
            return
        if self._grip:
            pair, line, end = self._grip
            self.view.set(dragged_diameters=pair.with_end_at(line, end, _in_plane(at)))
        elif math.dist(*(line_ends := (_in_plane(self._start), _in_plane(at)))) > max(3 * at.pixel_mm, SHORTEST_MM):
            self.view.set(dragged_diameters=Diameters.across(self._start.voxel[2], line_ends))

    def release(self, at: Pointer) -> None:
        if dragged := self.view.now.dragged_diameters:
            self._replace(dragged, keep=True)
        self._start = None
        self.view.set(dragged_diameters=None)

    def _replace(self, diameters: Diameters, keep: bool) -> None:
        """Drop the reader's earlier lines on the lesion under `diameters`."""
        case, findings = self.workspace.case, self.workspace.results.findings
        if case is None or findings is None:
            return
        if (lesion := findings.lesion_under(diameters)) is None:
            self.workspace.notices.told.emit("There is no outlined lesion here. Outline it first.")
            return
        others = tuple(pair for pair in case.drawn_diameters if findings.lesion_under(pair) != lesion)
        self.workspace.enter(drawn_diameters=(*others, diameters) if keep else others)


def _in_plane(at: Pointer) -> Point:
    return float(at.point[0]), float(at.point[1])
