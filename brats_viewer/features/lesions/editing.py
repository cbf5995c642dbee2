"""What a reader can do to lesions. Each function gives the edits that result, for `Mask.edit_lesions`."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.diameters import SHORTEST_MM, Diameters, Line, in_plane, in_volume
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.lesion_edits import Extent, Footprint, LesionCut, LesionEdits
from brats_viewer.features.lesions.findings import MOST_TARGETS, SPECK_VOXELS, Findings, Lesion

_STEP_MM = 0.25


def with_lines(edits: LesionEdits, lesion: Lesion, extent: Extent, lines: Diameters) -> LesionEdits:
    """Lesions that share a T2/FLAIR abnormality share its lines too."""
    owner = lesion.within if extent is Extent.FLAIR and lesion.within else lesion.id
    return edits.noting(owner, **{f"{extent}_lines": lines})


def without_lines(edits: LesionEdits, lesions: Iterable[Lesion]) -> LesionEdits:
    """With their automatic diameters back. A lesion that was added by its lines goes with them."""
    for lesion in lesions:
        added = tuple(footprint for footprint in edits.regrouping.added if footprint.id != lesion.id)
        edits = replace(edits, regrouping=replace(edits.regrouping, added=added))
        edits = edits.noting(lesion.id, enhancing_lines=None, flair_lines=None)
    return edits


def line_across(lesion: Lesion, extent: Extent, plane: Plane, slice_index: int, line: Line) -> Line | None:
    """The longest line through `lesion` at right angles to `line`, for the reader to accept; None if there is none."""
    voxels = lesion.flair_voxels if extent is Extent.FLAIR else lesion.voxels
    across, up = np.delete(voxels[:, voxels[plane.axis] == slice_index], plane.axis, axis=0).astype(int)
    section = set(zip(across.tolist(), up.tolist(), strict=True))
    start, end = np.array(line)
    step = (end - start)[::-1] * (_STEP_MM, -_STEP_MM) / math.dist(*line)

    def reach(point: np.ndarray, direction: int) -> np.ndarray:
        while (round(point[0] + direction * step[0]), round(point[1] + direction * step[1])) in section:
            point = point + direction * step
        return point

    points = np.linspace(start, end, 17)[1:-1]
    pairs = [(reach(point, -1), reach(point, 1)) for point in points if tuple(np.rint(point).tolist()) in section]
    if not (lesion.outlined and pairs):
        return None
    first, second = ((x, y) for x, y in np.array(max(pairs, key=lambda pair: math.dist(*pair))).tolist())
    return (first, second) if math.dist(first, second) >= SHORTEST_MM else None


def with_added(edits: LesionEdits, findings: Findings, extent: Extent, lines: Diameters) -> LesionEdits:
    """With a new lesion that is known by its `lines` alone."""
    footprint = Footprint.of(findings.next_id, lines.voxels_along().T)
    regrouping = replace(edits.regrouping, added=(*edits.regrouping.added, footprint))
    return replace(edits, regrouping=regrouping).noting(footprint.id, **{f"{extent}_lines": lines})


def with_split(edits: LesionEdits, lesion: Lesion, plane: Plane, slice_index: int, line: Line) -> LesionEdits:
    """Raises `InputError` unless `line`, drawn on that slice, crosses `lesion` and leaves some on either side."""
    start, end = (np.array(in_volume(point, plane, slice_index)) for point in line)
    beyond = np.count_nonzero((lesion.voxels.T - start) @ np.cross(end - start, np.eye(3)[plane.axis]) > 0)
    section = {in_plane(voxel, plane) for voxel in lesion.voxels.T[lesion.voxels[plane.axis] == slice_index].tolist()}
    crosses = any(tuple(point) in section for point in np.rint(np.linspace(*line, 50)).tolist())
    if not crosses or min(beyond, lesion.voxels.shape[1] - beyond) <= SPECK_VOXELS:
        raise InputError(f"That line does not divide lesion {lesion.id}. Drag right across it.")
    return _regrouped(edits, LesionCut(plane, slice_index, line, lesion.leading_extent), lesion)


def with_merge(edits: LesionEdits, first: Lesion, second: Lesion) -> LesionEdits:
    """The larger keeps its id and name."""
    if not (first.outlined and second.outlined):
        raise InputError("Only outlined lesions can be merged.")
    return _regrouped(edits, (first.footprint, second.footprint), first, second)


def with_target(edits: LesionEdits, findings: Findings, lesion: Lesion, is_target: bool) -> LesionEdits:
    """From the first such change on, no other lesion is proposed in place of one that the reader has dropped."""
    if is_target and not lesion.can_be_target:
        raise InputError(f"Lesion {lesion.id} is not measurable, so it cannot be a target.")
    if is_target and len(findings.targets) >= MOST_TARGETS:
        raise InputError(f"RANO 2.0 follows at most {MOST_TARGETS} targets. Drop one first.")
    for other in findings.lesions:
        edits = edits.noting(other.id, target=other.target)
    return edits.noting(lesion.id, target=is_target)


def _regrouped(edits: LesionEdits, change: LesionCut | tuple[Footprint, Footprint], *lesions: Lesion) -> LesionEdits:
    """Lines that were drawn on the lesions as they were no longer measure them."""
    edits = without_lines(edits, lesions)
    return replace(edits, regrouping=replace(edits.regrouping, changes=(*edits.regrouping.changes, change)))
