"""Tools that take a whole area: polygon, fill, and connected piece."""

from collections.abc import Sequence

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Box, Voxel, around, bounding_box, grown, union, voxel_within
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.editing.patch import Patch


def polygon(shape: tuple[int, ...], corners: Sequence[Sequence[float]], label: int, plane: Plane) -> Patch:
    """The voxels whose centres the closed line through `corners` winds around, on the corners' slice."""
    box = plane.slab(round(corners[0][plane.axis]), shape)
    points = np.delete(np.array(corners, float), plane.axis, axis=1)
    rows, columns = np.delete(shape, plane.axis)
    # Each edge adds its direction where it crosses a row; summing along the row gives the winding number.
    crossings = np.zeros((rows, columns + 1), int)
    for start, end in zip(points, np.roll(points, -1, axis=0), strict=True):
        crossed = np.arange(*np.ceil(sorted([start[0], end[0]])).clip(0, rows).astype(int))
        if crossed.size:
            at = start[1] + (crossed - start[0]) * (end[1] - start[1]) / (end[0] - start[0])
            crossings[crossed, np.ceil(at).clip(0, columns).astype(int)] += 1 if end[0] > start[0] else -1
    return Patch(box, np.expand_dims(crossings.cumsum(axis=1)[:, :-1] != 0, plane.axis), label)


def fill(labels: np.ndarray, voxel: Voxel, label: int, plane: Plane | None = None) -> Patch:
    """The area of one label around `voxel`, within its slice of `plane`, or in 3D without one."""
    axes = [axis for axis in range(3) if plane is None or axis != plane.axis]
    box = plane.slab(voxel[plane.axis], labels.shape) if plane else _around_tumour(labels, voxel)
    area = piece_at(labels[box] == labels[voxel], voxel_within(voxel, box), faces_only=True)
    if labels[voxel] == 0 and any(area.take([0, -1], axis).any() for axis in axes):
        raise InputError("That area is not enclosed, so nothing was filled.")
    return Patch(box, area, label)


def relabel_piece(labels: np.ndarray, voxel: Voxel, label: int) -> Patch:
    """The connected piece of one compartment under `voxel`, in 3D. Label 0 deletes it."""
    if labels[voxel] == 0:
        raise InputError("There is no outlined piece there.")
    box = _around_tumour(labels, voxel)
    return Patch(box, piece_at(labels[box] == labels[voxel], voxel_within(voxel, box)), label)


def _around_tumour(labels: np.ndarray, voxel: Voxel) -> Box:
    clicked = around(voxel, 0, labels.shape)
    return grown(union([clicked, bounding_box(labels) or clicked]), 1, labels.shape)
