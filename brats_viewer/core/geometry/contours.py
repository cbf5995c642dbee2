"""From a slice's pixels to closed polygons, and back. A pixel's centre is at its indices."""

from collections.abc import Iterable

import numpy as np


def trace_contours(region: np.ndarray) -> list[np.ndarray]:
    """One polygon (n, 2) for each piece of the boolean slice `region`, halfway between the centres inside and outside.

    Each hole is joined to its piece by a channel of no width, DICOM's "keyhole". Unlike a contour within a contour,
    that gives the same pixels whether a reader unites contours or subtracts them.
    """
    from contourpy import contour_generator

    padded = np.zeros(np.add(region.shape, 2))
    padded[1:-1, 1:-1] = region
    pieces = contour_generator(z=padded, fill_type="OuterOffset").filled(0.5, 2)
    polygons = []
    for points, offsets in zip(*pieces, strict=True):
        outer, *holes = (ring[:-1] for ring in np.split(points[:, ::-1] - 1, offsets[1:-1]))
        polygons.append(_corners(_with_keyholes(outer, holes)))
    return polygons


def fill_contours(polygons: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of a slice of that `shape` whose centres lie in an odd number of `polygons`, each (n, 2).

    That rule reads keyholes, and also holes that are contours of their own.
    """
    crossings = np.zeros((shape[0], shape[1] + 1), np.uint8)
    for starts in polygons:
        ends = np.roll(starts, -1, axis=0)
        # Both edges of a channel then cross each row at the very same place.
        is_rising = (starts[:, 0] < ends[:, 0])[:, None]
        low, high = np.where(is_rising, starts, ends), np.where(is_rising, ends, starts)
        first, last = (np.ceil(each[:, 0]).clip(0, shape[0]).astype(int) for each in (low, high))
        edges = np.repeat(np.arange(len(low)), last - first)
        rows = first[edges] + np.arange(len(edges)) - np.searchsorted(edges, edges)
        low, steps = low[edges], (high - low)[edges]
        columns = low[:, 1] + (rows - low[:, 0]) * steps[:, 1] / steps[:, 0]
        np.add.at(crossings, (rows, np.ceil(columns).clip(0, shape[1]).astype(int)), 1)
    return (crossings.cumsum(axis=1, dtype=np.uint8)[:, :-1] & 1).view(bool)


def _with_keyholes(ring: np.ndarray, holes: list[np.ndarray]) -> np.ndarray:
    """Each channel leads from a hole's first row towards lower rows, where every hole has been joined already."""
    holes = [np.roll(hole, -hole[:, 0].argmin(), axis=0) for hole in holes]
    for hole in sorted(holes, key=lambda hole: hole[0, 0]):
        distances = np.square(ring - hole[0]).sum(axis=1)
        nearest = np.where(ring[:, 0] <= hole[0, 0], distances, np.inf).argmin()
        ring = np.concatenate([ring[: nearest + 1], hole, hole[:1], ring[nearest:]])
    return ring


def _corners(ring: np.ndarray) -> np.ndarray:
    """Without the points that lie on a straight stretch."""
    steps = np.diff(ring, axis=0, prepend=ring[-1:], append=ring[:1])
    before, after = steps[:-1], steps[1:]
    return ring[(before[:, 0] * after[:, 1] != before[:, 1] * after[:, 0]) | ((before * after).sum(axis=1) < 0)]
