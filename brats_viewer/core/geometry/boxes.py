"""Axis-aligned boxes of voxels, as tuples of slices that index an array."""

from collections.abc import Iterable

import numpy as np

Box = tuple[slice, ...]
Voxel = tuple[int, ...]


def bounding_box(array: np.ndarray) -> Box | None:
    """The smallest box around the non-zero elements, or None when there are none."""
    box = []
    for axis in range(array.ndim):
        used = np.flatnonzero(array.any(axis=tuple(other for other in range(array.ndim) if other != axis)))
        if not used.size:
            return None
        box.append(slice(int(used[0]), int(used[-1]) + 1))
        array = array[(slice(None),) * axis + (box[-1],)]
    return tuple(box)


def whole(shape: Iterable[int]) -> Box:
    return tuple(slice(0, size) for size in shape)


def extent(box: Box) -> tuple[int, ...]:
    return tuple(side.stop - side.start for side in box)


def corner(box: Box) -> np.ndarray:
    return np.array([side.start for side in box])


def middle(box: Box) -> tuple[float, ...]:
    return tuple((side.start + side.stop - 1) / 2 for side in box)


def grown(box: Box, margin: int, shape: Iterable[int]) -> Box:
    """`box` with `margin` voxels more on every side, kept inside `shape`."""
    return tuple(
        slice(max(side.start - margin, 0), min(side.stop + margin, size)) for side, size in zip(box, shape, strict=True)
    )


def around(voxel: Voxel, reach: int, shape: Iterable[int]) -> Box:
    return grown(tuple(slice(index, index + 1) for index in voxel), reach, shape)


def contains(shape: Iterable[int], voxel: Voxel) -> bool:
    return all(0 <= index < size for index, size in zip(voxel, shape, strict=True))


def union(boxes: Iterable[Box]) -> Box:
    return tuple(slice(min(s.start for s in sides), max(s.stop for s in sides)) for sides in zip(*boxes, strict=True))


def within(inner: Box, outer: Box) -> Box:
    """`inner` as it indexes an array that was cropped to `outer`."""
    return tuple(slice(i.start - o.start, i.stop - o.start) for i, o in zip(inner, outer, strict=True))


def voxel_within(voxel: Voxel, box: Box) -> Voxel:
    return tuple(index - side.start for index, side in zip(voxel, box, strict=True))


def uncropped(inner: Box, outer: Box) -> Box:
    """The inverse of `within`."""
    return tuple(slice(i.start + o.start, i.stop + o.start) for i, o in zip(inner, outer, strict=True))
