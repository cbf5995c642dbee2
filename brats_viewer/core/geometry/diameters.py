"""A lesion's two perpendicular diameters in one slice."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from brats_viewer.core.geometry.orientation import Plane

Point = tuple[float, float]
"""Along the two axes of the working grid that a plane does not cut, in millimetres; a voxel's centre is its index."""
Line = tuple[Point, Point]
SHORTEST_MM = 0.5


def in_plane(point: Iterable[float], plane: Plane) -> Point:
    first, second = (float(value) for axis, value in enumerate(point) if axis != plane.axis)
    return first, second


def in_volume(point: Iterable[float], plane: Plane, slice_index: int) -> tuple[float, ...]:
    """The inverse of `in_plane`."""
    values = list(point)
    return (*values[: plane.axis], slice_index, *values[plane.axis :])


@dataclass(frozen=True)
class Diameters:
    slice_index: int
    lines: tuple[Line, Line]
    plane: Plane = Plane.AXIAL

    @property
    def lengths_mm(self) -> tuple[float, float]:
        """The longer first, to a tenth of a millimetre."""
        short, long = sorted(round(math.dist(*line), 1) for line in self.lines)
        return long, short

    @property
    def product_mm2(self) -> float:
        return round(math.prod(self.lengths_mm), 2)

    @property
    def text(self) -> str:
        return "{:.1f} × {:.1f} mm".format(*self.lengths_mm)

    @cached_property
    def ends(self) -> list[list[tuple[float, ...]]]:
        """Each line's two ends, in voxel coordinates."""
        return [[in_volume(end, self.plane, self.slice_index) for end in line] for line in self.lines]

    def voxels_along(self) -> np.ndarray:
        """(n, 3): the voxels under the lines."""
        return np.rint(np.concatenate([np.linspace(start, end, 25) for start, end in self.ends])).astype(int)

    @classmethod
    def crossed(cls, slice_index: int, first: Line, second: Line, plane: Plane = Plane.AXIAL) -> Self:
        """`first` as it is, and `second` turned about its middle to be perpendicular, keeping its reach across."""
        start, axis = complex(*first[0]), complex(*first[1]) - complex(*first[0])
        places = [(complex(*end) - start) / axis for end in second]
        along = min(max((places[0].real + places[1].real) / 2, 0), 1)
        return cls(slice_index, (first, _line(start + axis * complex(along, place.imag) for place in places)), plane)

    def with_end_at(self, line: int, end: int, point: Point) -> Self:
        """The lines stay perpendicular: an end of the first turns both, and an end of the second slides that one."""
        ends = [[complex(*point) for point in pair] for pair in self.lines]
        start, axis = ends[0][0], ends[0][1] - ends[0][0]
        # Along the first line as a share of it, and across it in millimetres.
        places = [(point - start) / axis for point in (*ends[1], complex(*point))]
        along, across = places[0].real, [place.imag * abs(axis) for place in places[:2]]
        if line == 0:
            ends[0][end] = complex(*point)
            start, axis = ends[0][0], ends[0][1] - ends[0][0]
        else:
            along, across[end] = min(max(places[2].real, 0), 1), places[2].imag * abs(axis)
        if abs(axis) < SHORTEST_MM:
            return self
        second = _line(start + axis * complex(along, side / abs(axis)) for side in across)
        return replace(self, lines=(_line(ends[0]), second))


def _line(ends: Iterable[complex]) -> Line:
    start, end = ((point.real, point.imag) for point in ends)
    return start, end
