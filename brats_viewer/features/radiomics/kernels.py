"""The loops that numpy cannot do. This is the only module that imports numba, and it is imported on first use.

numba keeps the compiled code beside this file, or in the user's cache folder where that is read-only.
"""

import math

import numpy as np
from numba import njit

_STEP_MM = 0.1
_ON_EDGE = 0.499


@njit(cache=True, nogil=True)
def count_textures(
    levels: np.ndarray,
    greys: np.ndarray,
    behind: np.ndarray,
    pairs: np.ndarray,
    reached: np.ndarray,
    per_voxel: np.ndarray,
) -> None:
    """One pass for all five texture matrices, over a region's voxels in the order of memory.

    Voxel 0 stands for everything outside the region and has level 0. `behind[d, v]` is the earlier neighbour of
    voxel v in direction d. Fills `pairs[d, level, level behind]`, `reached[d, level, n]` (the runs of at least n
    voxels) and the rows of `per_voxel`: neighbours of equal level, the sum of the neighbours' greys, and the
    first voxel of the zone.
    """
    equal, around, zone, run = per_voxel[0], per_voxel[1], per_voxel[2], per_voxel[3]
    for voxel in range(len(levels)):
        zone[voxel] = voxel
    for direction in range(len(behind)):
        for voxel in range(1, len(levels)):
            other = behind[direction, voxel]
            level = levels[voxel]
            same = level == levels[other]
            pairs[direction, level, levels[other]] += 1
            run[voxel] = run[other] * same + 1
            reached[direction, level, run[voxel]] += 1
            equal[voxel] += same
            equal[other] += same
            around[voxel] += greys[other]
            around[other] += greys[voxel]
            # Rem's union-find: climb from the later parent until the two paths meet.
            here, there = voxel, other if same else voxel
            while zone[here] != zone[there]:
                if zone[here] < zone[there]:
                    here, there = there, here
                parent = zone[here]
                zone[here] = zone[there]
                if parent == here:
                    break
                here = parent
    for voxel in range(len(levels)):
        zone[voxel] = zone[zone[voxel]]


@njit(cache=True, nogil=True)
def longest_squared(points: np.ndarray, planes: np.ndarray) -> int:
    """The greatest squared distance between two of `points` (3, n) in the same plane. `planes` is sorted."""
    x, y, z = points[0], points[1], points[2]
    best, stop = np.int32(0), 0
    for first in range(len(planes)):
        while stop < len(planes) and planes[stop] == planes[first]:
            stop += 1
        # Unsigned indices and narrow sums let this loop be vectorised.
        for second in range(np.uint32(first), np.uint32(stop)):
            dx, dy, dz = x[second] - x[first], y[second] - y[first], z[second] - z[first]
            best = max(best, np.int32(dx * dx + dy * dy + dz * dz))
    return int(best)


@njit(cache=True, nogil=True)
def _is_inside(region: np.ndarray, x: float, y: float) -> bool:
    """By linear interpolation, which puts the edge halfway between pixels. `region` has an empty border."""
    i, j = int(x), int(y)
    u, v = x - i, y - j
    near, far = (region[i, j] * (1 - v) + region[i, j + 1] * v), (region[i + 1, j] * (1 - v) + region[i + 1, j + 1] * v)
    return near * (1 - u) + far * u >= _ON_EDGE


@njit(cache=True, nogil=True)
def perpendicular_chords(region: np.ndarray, edge: np.ndarray, ends: np.ndarray) -> None:
    """Fill `ends` (4, 2) with the longest line between points of `edge` that stays inside, then the longest across."""
    longest = 0.0
    for first in range(len(edge)):
        x, y = edge[first, 0], edge[first, 1]
        for second in range(len(edge) - 1, first, -1):
            dx, dy = edge[second, 0] - x, edge[second, 1] - y
            if dx * dx + dy * dy <= longest * longest + 1e-9:
                continue
            length = math.sqrt(dx * dx + dy * dy)
            steps = int(2 * length) + 1
            step = 1
            while step < steps and _is_inside(region, x + dx * step / steps, y + dy * step / steps):
                step += 1
            if step == steps:
                longest = length
                ends[0, 0], ends[0, 1], ends[1, 0], ends[1, 1] = x, y, x + dx, y + dy
    if longest == 0:
        return
    dx, dy = (ends[1, 0] - ends[0, 0]) / longest, (ends[1, 1] - ends[0, 1]) / longest
    widest, steps = -1.0, int(2 * longest) + 1
    for step in range(steps + 1):
        x, y = ends[0, 0] + dx * longest * step / steps, ends[0, 1] + dy * longest * step / steps
        left, right = _room(region, x, y, -dy, dx), _room(region, x, y, dy, -dx)
        # Of equally long lines, the one nearest to the middle.
        width = left + right - 1e-6 * abs(step - steps / 2)
        if width > widest:
            widest = width
            ends[2, 0], ends[2, 1], ends[3, 0], ends[3, 1] = (
                x - dy * left,
                y + dx * left,
                x + dy * right,
                y - dx * right,
            )


@njit(cache=True, nogil=True)
def _room(region: np.ndarray, x: float, y: float, dx: float, dy: float) -> float:
    """How far a line from (x, y) stays inside."""
    distance = 0.0
    for step in (5 * _STEP_MM, _STEP_MM):
        while _is_inside(region, x + dx * (distance + step), y + dy * (distance + step)):
            distance += step
    return distance
