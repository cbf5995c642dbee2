"""The tools that only look and measure. They work on any picture: turned, as acquired, or on the grid."""

import math

import numpy as np

from brats_viewer.core.series_values import Disc, discs_of
from brats_viewer.render.sections import Section, turned
from brats_viewer.ui.tools.base import Pointer, Tool
from brats_viewer.ui.view import Drawing, Point

_LEAST_RADIUS_MM, _MOST_RADIUS_MM = 1.0, 60.0
_DEAD_PIXELS = 12
_REPORTED = "is in the report. To change it, untick it under Measure > Values of the other series."


class Navigate(Tool):
    title, hint = "Navigate", "Click or drag to move the crosshair. A right drag sets the window."

    def drag(self, last: Pointer, at: Pointer) -> None:
        self.navigator.move_crosshair(at.point)


class WindowLevel(Tool):
    title, hint = "Window", "Drag sideways for contrast, and up or down for brightness."

    def drag(self, last: Pointer, at: Pointer) -> None:
        channel, windows = self.workspace.channels.get(at.channel), self.view.now.windows
        if channel is None:
            return
        low, high = windows.get(at.channel, channel.window)
        start, end = map(self.navigator.section(at.plane, at.channel).to_picture, (last.point, at.point))
        right, down = np.subtract(end, start) / at.pixel_mm / 300
        narrowest = channel.deviation / 20 or 1.0
        width, level = max((high - low) * math.exp(right), narrowest), float((low + high) / 2 + down * (high - low))
        self.view.set(windows=windows | {at.channel: (level - width / 2, level + width / 2)})


class _OnOneSlice(Tool):
    """What is drawn stays on the slice where the drag began."""

    takes_right_button = True
    _section: Section | None = None

    def press(self, at: Pointer) -> None:
        self._section = None if at.secondary else self.navigator.section(at.plane, at.channel)

    def point_of(self, at: Pointer) -> Point | None:
        return self._section.to_volume(*self._section.to_picture(at.point)) if self._section else None


class Ruler(_OnOneSlice):
    title, hint = "Ruler", "Drag to measure. Right-click clears the rulers."

    def press(self, at: Pointer) -> None:
        super().press(at)
        self.view.set(rulers=() if at.secondary else (*self.view.now.rulers, Drawing(at.plane, (at.point, at.point))))

    def drag(self, last: Pointer, at: Pointer) -> None:
        if self.view.now.rulers and (point := self.point_of(at)):
            *others, ruler = self.view.now.rulers
            self.view.set(rulers=(*others, Drawing(ruler.plane, (ruler.points[0], point))))

    def release(self, at: Pointer) -> None:
        self.view.set(rulers=tuple(ruler for ruler in self.view.now.rulers if math.dist(*ruler.points) > 0.5))


class RoundRoi(_OnOneSlice):
    title = "Round ROI"
    hint = "Drag from the centre outwards, or drag an ROI to move it. Right-click removes one, or beside them all."
    _held = 0
    _grip: Point | None = None

    def press(self, at: Pointer) -> None:
        super().press(at)
        rois, section = self.view.now.rois, self.navigator.section(at.plane, at.channel)
        under = [roi for roi in rois if section.shows(roi) and math.dist(roi.centre, at.point) <= roi.radius_mm]
        reported = discs_of(self.workspace.case.remarks.values) if self.workspace.case else ()
        if under and under[-1] in reported:
            self._section = None
            self.workspace.notices.told.emit(f"ROI {under[-1].number} {_REPORTED}")
        elif at.secondary:
            self.view.set(rois=tuple(roi for roi in rois if roi in reported or (under and roi != under[-1])))
        elif self.view.now.slab_mm:
            self._section = None
            self.workspace.notices.told.emit("A slab has no values of one place. Switch it off to draw an ROI.")
        elif under:
            self._held, self._grip = rois.index(under[-1]), tuple(np.subtract(under[-1].centre, at.point))
        else:
            self._held, self._grip = len(rois), None
            number = max((roi.number for roi in rois), default=0) + 1
            self.view.set(rois=(*rois, Disc(_plain(at.point), _plain(section.normal), 0.0, number)))

    def drag(self, last: Pointer, at: Pointer) -> None:
        rois = list(self.view.now.rois)
        if self._held < len(rois) and (point := self.point_of(at)):
            roi = rois[self._held]
            if self._grip is None:
                rois[self._held] = roi._replace(radius_mm=min(math.dist(roi.centre, point), _MOST_RADIUS_MM))
            else:
                rois[self._held] = roi._replace(centre=_plain(np.add(point, self._grip)))
            self.view.set(rois=tuple(rois))

    def release(self, at: Pointer) -> None:
        self.view.set(rois=tuple(roi for roi in self.view.now.rois if roi.radius_mm >= _LEAST_RADIUS_MM))


class TurnPlanes(Tool):
    title, hint = "Turn the planes", "Drag round the crosshair to turn the head. The other two planes tilt with it."
    _grip: Point = ()

    def press(self, at: Pointer) -> None:
        self._grip = at.point

    def drag(self, last: Pointer, at: Pointer) -> None:
        """The place that was gripped follows the cursor."""
        view = self.view.now
        axis = np.array(view.turn or np.eye(3))[:, at.plane.axis]
        now, gripped = (np.cross(axis, np.subtract(point, view.point)) for point in (at.point, self._grip))
        if min(np.linalg.norm(now), np.linalg.norm(gripped)) > _DEAD_PIXELS * at.pixel_mm:
            self.navigator.turn_to(turned(view.turn, axis, math.atan2(np.cross(now, gripped) @ axis, now @ gripped)))


MENU_TOOLS: dict[str, type[Tool]] = {"roi": RoundRoi, "turn": TurnPlanes}
"""They have no button in the tool bar."""


def _plain(point: Point | np.ndarray) -> Point:
    return tuple(map(float, point))
