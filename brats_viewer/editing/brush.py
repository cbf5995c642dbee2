"""The round brush. Points are in voxel coordinates, which on the working grid are millimetres."""

from collections.abc import Sequence

import numpy as np

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.editing.patch import Patch


def nearest_voxel(point: Sequence[float]) -> tuple[int, ...]:
    return tuple(int(np.floor(value + 0.5)) for value in point)


def brush(
    shape: tuple[int, ...],
    start: Sequence[float],
    end: Sequence[float],
    radius_mm: float,
    label: int,
    plane: Plane | None = None,
) -> Patch:
    """A brush dragged from `start` to `end`: a disc within one slice of `plane`, or a ball without one.

    Label 0 erases. The ends snap to voxels, so that a dab has the same shape wherever it lands.
    """
    first, last = np.array(nearest_voxel(start)), np.array(nearest_voxel(end))
    reach = np.array([0 if plane and axis == plane.axis else int(radius_mm) for axis in range(3)])
    low, high = np.minimum(first, last) - reach, np.maximum(first, last) + reach + 1
    box = tuple(map(slice, np.clip(low, 0, shape).tolist(), np.clip(high, 0, shape).tolist()))

    offsets = [
        (coordinates - origin).astype(np.float32) for coordinates, origin in zip(np.ogrid[box], first, strict=True)
    ]
    path = (last - first).astype(np.float32)
    along = sum(offset * step for offset, step in zip(offsets, path, strict=True)) / max(path @ path, 1)
    along = np.clip(along, 0, 1)
    distance_squared = sum((offset - along * step) ** 2 for offset, step in zip(offsets, path, strict=True))
    # Half a voxel at the least, so that the finest line has no gaps.
    return Patch(box, np.less_equal(distance_squared, max(radius_mm, 0.5) ** 2 + 1e-4), label)
