"""A lesion's two perpendicular diameters in an axial slice."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

Point = tuple[float, float]
"""Along the working grid's first two axes, in millimetres; a voxel's centre is at its index."""
Line = tuple[Point, Point]
SHORTEST_MM = 0.5


@dataclass(frozen=True)
class Diameters:
    slice_index: int
    lines: tuple[Line, Line]

    @property
    def lengths_mm(self) -> tuple[float, float]:
        """The longer first, to a tenth of a millimetre."""
        short, long = sorted(round(math.dist(*line), 1) for line in self.lines)
        return long, short

    @property
    def text(self) -> str:
        return "{:.1f} × {:.1f} mm".format(*self.lengths_mm)

    @classmethod
    def across(cls, slice_index: int, line: Line) -> Self:
        """`line`, and one of half its length across its middle."""
        start, end = (complex(*point) for point in line)
        return cls(slice_index, (line, _line(start + (end - start) * (0.5 + side) for side in (-0.25j, 0.25j))))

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
        return type(self)(self.slice_index, (_line(ends[0]), second))


def _line(ends: Iterable[complex]) -> Line:
    start, end = ((point.real, point.imag) for point in ends)
    return start, end
