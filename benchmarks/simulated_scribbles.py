"""Where a reader who knows the right mask would scribble: one short stroke, with one bend at most, on one slice."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from brats_viewer.core.geometry.boxes import bounding_box, corner, uncropped
from brats_viewer.core.geometry.pieces import deepest_voxel, eroded, find_pieces
from brats_viewer.core.labels import LABELS, NESTED_REGIONS

ARM_MM = 20
_DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(16) * np.pi / 8])


class Stroke(NamedTuple):
    """Three `points` on a slice across `axis`, in an area that has the label `given` and should have `right`."""

    axis: int
    points: np.ndarray
    given: int
    right: int


def next_stroke(labels: np.ndarray, truth: np.ndarray, tried: list[Stroke], voxel_mm: int = 1) -> Stroke | None:
    """Through the middle of the mistake that costs most Dice, but not within 6 mm of a stroke in `tried`."""
    box = bounding_box((labels > 0) | (truth > 0))
    labels, truth = labels[box], truth[box]
    sizes = {region: region.voxels_in(labels).sum() + region.voxels_in(truth).sum() for region in NESTED_REGIONS}
    worst, worst_cost = None, 0.0
    for given, right in permutations(LABELS, 2):
        wrong = (labels == given) & (truth == right)
        cost = sum(1 / max(size, 1) for r, size in sizes.items() if (given in r.labels) != (right in r.labels))
        if wrong.sum() * cost <= worst_cost:
            continue
        for stroke in tried:
            offsets = zip(np.ogrid[box], stroke.points[1], strict=True)
            wrong &= sum((along - at) ** 2 for along, at in offsets) * voxel_mm**2 > 36
        # A film along a border is no area to scribble on.
        solid = wrong & (ndimage.uniform_filter(wrong.astype(np.float32), 3) > 0.5)
        numbers, voxels = find_pieces(solid if solid.any() else wrong)
        if voxels.max() * cost > worst_cost:
            worst, worst_cost = (numbers == voxels.argmax(), given, right), voxels.max() * cost
    if worst is None:
        return None
    piece, given, right = worst
    inner = bounding_box(piece)
    piece = np.pad(piece[inner], 1)
    middle = np.array(deepest_voxel(piece))
    axis = max(range(3), key=lambda axis: piece.take(middle[axis], axis).sum())
    ends = _arms(piece.take(middle[axis], axis), np.delete(middle, axis), voxel_mm)
    first, last = (np.insert(end, axis, middle[axis]) for end in ends)
    return Stroke(axis, np.array([first, middle, last]) - 1 + corner(uncropped(inner, box)), given, right)


def _arms(area: np.ndarray, middle: np.ndarray, voxel_mm: int) -> list[np.ndarray]:
    """The ends of the longest straight line from `middle`, and of the longest that leads away from that one."""
    clear = eroded(area, faces_only=True)
    area = clear if voxel_mm == 1 and clear[tuple(middle)] else area
    ends = []
    for direction in _DIRECTIONS:
        end = middle
        for step in range(1, ARM_MM // voxel_mm + 1):
            if not area[tuple(point := np.round(middle + step * direction).astype(int))]:
                break
            end = point
        ends.append(end)
    lengths = np.linalg.norm(np.array(ends) - middle, axis=1)
    away = _DIRECTIONS @ _DIRECTIONS[lengths.argmax()] < -0.1
    return [ends[lengths.argmax()], ends[(lengths * away).argmax()]]
