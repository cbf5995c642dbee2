"""Divide a region into the masses that a reader would count."""

from itertools import product

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.pieces import dilated, eroded, find_pieces

_GAP_MM = 2
_LEAST_KERNEL_VOXELS = 8
_WIDEST_BRIDGE_SHARE = 0.25
"""Of the smaller nodule's cross-section, were it a ball."""
_WIDEST_BRIDGE_MM2 = 40
_FACES_PER_MM2 = 1.5  # a surface of any direction, made of voxels' faces


def find_nodules(region: np.ndarray) -> np.ndarray:
    """Number the nodules of a boolean `region` from 1, with gaps in the numbers.

    Each has a kernel that lies deep inside it, and no more than a thin bridge joins it to another. Fragments without
    a kernel belong to whatever lies within 2 mm of them.
    """
    numbers = np.zeros(region.shape, np.int32)
    if (box := bounding_box(region)) is None:
        return numbers
    inside = np.pad(region[box], _GAP_MM)
    near = dilated(inside)
    kernels, sizes = find_pieces(eroded(eroded(inside, faces_only=True), faces_only=True))
    kernels *= (sizes >= _LEAST_KERNEL_VOXELS)[kernels]
    found = find_pieces(near)[0]
    if np.count_nonzero(sizes >= _LEAST_KERNEL_VOXELS) > 1:
        _flood(kernels, inside)
        kernels = _joined_across_wide_contacts(kernels)
        _flood(kernels, np.pad(near[1:-1, 1:-1, 1:-1], 1))
        found = np.where(kernels > 0, kernels, found + len(sizes))
    numbers[box] = (found * inside)[(slice(_GAP_MM, -_GAP_MM),) * 3]
    return numbers


def _flood(numbers: np.ndarray, region: np.ndarray) -> None:
    """Spread `numbers` through `region`, in place and all at one pace. The array's border is outside `region`."""
    flat, free = numbers.reshape(-1), region & (numbers == 0)
    front = np.flatnonzero(dilated(free) & (numbers > 0))
    steps = np.array(sorted(product((-1, 0, 1), repeat=3), key=np.count_nonzero)[1:])
    free, offsets = free.reshape(-1), steps @ (np.array(numbers.strides) // numbers.itemsize)
    while front.size:
        reached = []
        for offset in offsets:
            sources = front[free[front + offset]]
            flat[sources + offset], free[sources + offset] = flat[sources], False
            reached.append(sources + offset)
        front = np.concatenate(reached)


def _joined_across_wide_contacts(numbers: np.ndarray) -> np.ndarray:
    count = int(numbers.max()) + 1
    contacts_mm2, voxels = np.zeros((count, count)), np.bincount(numbers.reshape(-1)).astype(float)
    for axis in range(3):
        first, second = np.moveaxis(numbers, axis, 0)[1:], np.moveaxis(numbers, axis, 0)[:-1]
        touching = (first != second) & (first > 0) & (second > 0)
        np.add.at(contacts_mm2, (first[touching], second[touching]), 1 / _FACES_PER_MM2)
    contacts_mm2 += contacts_mm2.T
    joined = np.arange(count, dtype=numbers.dtype)
    while True:
        sections_mm2 = np.pi * (3 * voxels / (4 * np.pi)) ** (2 / 3)
        widest = np.clip(_WIDEST_BRIDGE_SHARE * np.minimum.outer(sections_mm2, sections_mm2), 1, _WIDEST_BRIDGE_MM2)
        kept, gone = np.unravel_index((contacts_mm2 / widest).argmax(), widest.shape)
        if contacts_mm2[kept, gone] <= widest[kept, gone]:
            return joined[numbers]
        joined[joined == gone] = kept
        voxels[kept] += voxels[gone]
        contacts_mm2[kept] += contacts_mm2[gone]
        contacts_mm2[:, kept] += contacts_mm2[:, gone]
        contacts_mm2[gone] = contacts_mm2[:, gone] = contacts_mm2[kept, kept] = 0
