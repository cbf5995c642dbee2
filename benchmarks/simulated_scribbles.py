"""Where a reader who knows the right mask would scribble: one short stroke, with one bend at most, on one slice."""

from collections.abc import Sequence
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, uncropped
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.pieces import deepest_voxel, eroded, find_pieces
from brats_viewer.core.labels import LABELS, NESTED_REGIONS
from brats_viewer.editing.brush import nearest_voxel

ARM_MM = 20
_DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


class Stroke(NamedTuple):
    """Three `points` on a slice across `axis`, in an area that has the label `given` and should have `right`."""

    axis: int
    points: np.ndarray
    given: int
    right: int

    @property
    def plane(self) -> Plane:
        return Plane(self.axis)

    @property
    def voxels(self) -> np.ndarray:
        """(n, 3), in the order drawn."""
        lines = [np.linspace(start, end, abs(end - start).max() + 1) for start, end in pairwise(self.points)]
        return np.array(list(dict.fromkeys(map(nearest_voxel, np.vstack(lines)))))


def strokes_through_mistakes(labels: np.ndarray, truth: np.ndarray, tried: Sequence[Stroke] = ()) -> list[Stroke]:
    """One for each kind of mistake, through its largest piece, the one that costs most Dice first.

    None lies within 6 mm of a stroke in `tried`.
    """
    box = bounding_box((labels > 0) | (truth > 0))
    labels, truth = labels[box], truth[box]
    sizes = {region: region.voxels_in(labels).sum() + region.voxels_in(truth).sum() for region in NESTED_REGIONS}
    mistakes = []
    for given, right in permutations(LABELS, 2):
        wrong = (labels == given) & (truth == right)
        cost = sum(1 / max(size, 1) for r, size in sizes.items() if (given in r.labels) != (right in r.labels))
        if not (cost and wrong.any()):
            continue
        for stroke in tried:
            offsets = zip(np.ogrid[box], stroke.points[1], strict=True)
            wrong &= sum((along - at) ** 2 for along, at in offsets) > 36
        # A film along a border is no area to scribble on.
        solid = wrong & (ndimage.uniform_filter(wrong.astype(np.float32), 3) > 0.5)
        numbers, voxels = find_pieces(solid if solid.any() else wrong)
        if voxels.max():
            mistakes.append((voxels.max() * cost, numbers == voxels.argmax(), given, right))
    worst = sorted(mistakes, key=lambda mistake: -mistake[0])
    return [_stroke_through(piece, box, given, right) for _, piece, given, right in worst]


def _stroke_through(piece: np.ndarray, box: Box, given: int, right: int) -> Stroke:
    inner = bounding_box(piece)
    piece = np.pad(piece[inner], 1)
    middle = np.array(deepest_voxel(piece))
    axis = max(range(3), key=lambda axis: piece.take(middle[axis], axis).sum())
    ends = _arms(piece.take(middle[axis], axis), np.delete(middle, axis))
    first, last = (np.insert(end, axis, middle[axis]) for end in ends)
    return Stroke(axis, np.array([first, middle, last]) - 1 + corner(uncropped(inner, box)), given, right)


def _arms(area: np.ndarray, middle: np.ndarray) -> list[np.ndarray]:
    """The ends of the longest straight line from `middle`, and of the longest that leads away from that one."""
    clear = eroded(area, faces_only=True)
    area = clear if clear[tuple(middle)] else area
    ends = []
    for direction in _DIRECTIONS:
        end = middle
        for step in range(1, ARM_MM + 1):
            if not area[tuple(point := np.round(middle + step * direction).astype(int))]:
                break
            end = point
        ends.append(end)
    lengths = np.linalg.norm(np.array(ends) - middle, axis=1)
    away = _DIRECTIONS @ _DIRECTIONS[lengths.argmax()] < -0.1
    return [ends[lengths.argmax()], ends[(lengths * away).argmax()]]
