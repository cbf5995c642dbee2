"""A lesion's two perpendicular diameters in an axial slice."""

import math
from dataclasses import dataclass
from typing import Any, Self

Point = tuple[float, float]
"""Along the working grid's first two axes, in millimetres; a voxel's centre is at its index."""
Line = tuple[Point, Point]


@dataclass(frozen=True)
class Diameters:
    slice_index: int
    lines: tuple[Line, Line]

    @property
    def lengths_mm(self) -> tuple[float, float]:
        """The longer first, to a tenth of a millimetre."""
        short, long = sorted(round(math.dist(*line), 1) for line in self.lines)
        return long, short

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        first, second = (((x0, y0), (x1, y1)) for (x0, y0), (x1, y1) in stored["lines"])
        return cls(stored["slice_index"], (first, second))
