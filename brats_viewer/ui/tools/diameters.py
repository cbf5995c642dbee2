"""Draw and drag a lesion's RANO diameters, and cut a lesion in two."""

import math
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.diameters import SHORTEST_MM, Diameters, Line, in_plane, in_volume
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.features.lesions import editing
from brats_viewer.features.lesions.findings import Findings, Lesion, extent_seen_on
from brats_viewer.ui.tools.base import Pointer, Tool
from brats_viewer.ui.view import Drawing, LinesDraft

_GRIP_PIXELS = 9


class DiameterTool(Tool):
    title = "RANO"
    hint = (
        "Drag the end of a diameter, or drag a long diameter and then the one across it. "
        "Right-click a lesion to have its automatic lines back."
    )
    edits = takes_right_button = True
    _start: Pointer | None = None
    _grip: tuple[LinesDraft, int, int] | None = None

    def press(self, at: Pointer) -> None:
        self._start = self._grip = None
        findings = self.workspace.results.findings
        if findings is None:
            self._tell("The lesions are still being measured.")
            return
        self.view.set(show_overlay=True, show_diameters=True)
        draft = self.view.now.lines_draft
        if at.secondary:
            self.view.set(lines_draft=None, splitting=None)
            if draft is None:
                self._restore(findings, at)
            return
        self._start = at
        if draft and (draft.plane, draft.slice_index) != _slice_of(at):
            self.view.set(lines_draft=None)
        elif draft is None and not self.view.now.splitting:
            self._grip = self._end_near(findings, at)

    def drag(self, last: Pointer, at: Pointer) -> None:
        if self._start is None:
            return
        if self._grip:
            draft, line, end = self._grip
            assert draft.pair
            pair = draft.pair.with_end_at(line, end, in_plane(at.point, at.plane))
            self.view.set(lines_draft=replace(draft, first=pair.lines[0], second=pair.lines[1]))
        elif math.dist(self._start.point, at.point) > max(3 * at.pixel_mm, SHORTEST_MM):
            self.view.set(draft=Drawing(self._start.plane, (self._start.point, at.point)))

    def release(self, at: Pointer) -> None:
        start, stroke, findings = self._start, self.view.now.draft, self.workspace.results.findings
        self._start = None
        self.view.set(draft=None)
        if self._grip:
            self.finish()
        elif start and stroke and findings:
            line = (in_plane(stroke.points[0], start.plane), in_plane(stroke.points[1], start.plane))
            try:
                self._take_line(findings, start, line)
            except InputError as error:
                self._tell(str(error))

    def finish(self) -> None:
        """Make the draft the lesion's pair, if it has both lines."""
        draft, findings = self.view.now.lines_draft, self.workspace.results.findings
        if draft is None or findings is None or (pair := draft.pair) is None:
            return
        self.view.set(lines_draft=None)
        if draft.lesion_id is None:
            self.workspace.edit_lesions(lambda edits: editing.with_added(edits, findings, draft.extent, pair))
            self._tell(f"Lesion {findings.next_id} was added, with your lines and no outline.")
        elif lesion := next((each for each in findings.lesions if each.id == draft.lesion_id), None):
            self.workspace.edit_lesions(lambda edits: editing.with_lines(edits, lesion, draft.extent, pair))
            self._tell(f"Lesion {lesion.id} has your lines: {pair.text}.")

    def _take_line(self, findings: Findings, at: Pointer, line: Line) -> None:
        plane, index = _slice_of(at)
        if lesion_id := self.view.now.splitting:
            self.view.set(splitting=None)
            for lesion in findings.lesions:
                if lesion.id == lesion_id:
                    self.workspace.edit_lesions(
                        partial(editing.with_split, lesion=lesion, plane=plane, slice_index=index, line=line)
                    )
        elif draft := self.view.now.lines_draft:
            pair = Diameters.crossed(index, draft.first, line, plane)
            if 2 * math.dist(*pair.lines[1]) < math.dist(*line):
                raise InputError("Draw the second line across the first, or right-click to start again.")
            self.view.set(lines_draft=replace(draft, second=pair.lines[1]))
            self.finish()
        else:
            self._begin_pair(findings, at, line)

    def _begin_pair(self, findings: Findings, at: Pointer, line: Line) -> None:
        plane, index = _slice_of(at)
        along = np.rint(np.linspace(in_volume(line[0], plane, index), in_volume(line[1], plane, index), 25))
        lesion = None if self.view.now.adding_lesion else findings.lesion_under(along)
        if lesion is None and not self.view.now.adding_lesion:
            raise InputError("There is no outlined lesion here. Outline it, or use Measure > Add a lesion.")
        extent = _extent_drawn(findings, lesion, at.channel)
        slicing = findings.slicing[extent]
        if plane not in slicing.planes:
            raise InputError(
                f"This plane is a reformat of {slicing.thickness_mm:g} mm slices. "
                f"Measure on the {slicing.acquired.title.lower()} ones."
            )
        proposed = editing.line_across(lesion, extent, plane, index, line) if lesion else None
        draft = LinesDraft(lesion.id if lesion else None, extent, plane, index, line, proposed)
        self.view.set(lines_draft=draft, adding_lesion=False)
        self._tell(f"Now drag the line across it{', or press Enter to accept the dashed one' if proposed else ''}.")

    def _end_near(self, findings: Findings, at: Pointer) -> tuple[LinesDraft, int, int] | None:
        nearest, reach_mm = None, _GRIP_PIXELS * at.pixel_mm
        for lesion, extent, pair in findings.lines_on(at.channel):
            if (pair.plane, pair.slice_index) != _slice_of(at):
                continue
            for line, end in product((0, 1), repeat=2):
                if (distance_mm := math.dist(pair.lines[line][end], in_plane(at.point, at.plane))) <= reach_mm:
                    draft = LinesDraft(lesion.id, extent, pair.plane, pair.slice_index, *pair.lines, is_dragged=True)
                    nearest, reach_mm = (draft, line, end), distance_mm
        return nearest

    def _restore(self, findings: Findings, at: Pointer) -> None:
        if lesion := findings.lesion_under(np.array([at.voxel])):
            self.workspace.edit_lesions(lambda edits: editing.without_lines(edits, [lesion]))

    def _tell(self, message: str) -> None:
        self.workspace.notices.told.emit(message)


def _slice_of(at: Pointer) -> tuple[Plane, int]:
    return at.plane, at.voxel[at.plane.axis]


def _extent_drawn(findings: Findings, lesion: Lesion | None, channel: str) -> Extent:
    """Lines across a mass that hardly enhances do not measure enhancing tumour, whatever they are drawn on."""
    if not findings.slicing:
        raise InputError("These scans show neither enhancement nor T2/FLAIR change, so nothing can be measured.")
    on_flair = extent_seen_on(channel) is Extent.FLAIR or (lesion is not None and lesion.leading_extent is Extent.FLAIR)
    wanted = Extent.FLAIR if on_flair else Extent.ENHANCING
    return wanted if wanted in findings.slicing else next(iter(findings.slicing))
