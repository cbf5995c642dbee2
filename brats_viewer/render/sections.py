"""Where a picture lies in the working grid."""

from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.orientation import Letters, Plane

Point = tuple[float, ...]


@dataclass(frozen=True)
class Section:
    """Slice `index` of a grid of `shape`. Positions in the picture are millimetres from its top left corner."""

    plane: Plane
    index: int
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        """Of the slices in its stack."""
        return self.shape[self.plane.axis]

    @property
    def letters(self) -> Letters:
        return self.plane.letters

    def values(self, array: np.ndarray) -> np.ndarray:
        """The picture of a scan on the grid, as (row, column)."""
        return self.plane.cut(array, self.index)

    def labels(self, array: np.ndarray) -> np.ndarray:
        """As `values`, but never interpolated, and with pixels of 1 mm."""
        return self.plane.cut(array, self.index)

    def to_volume(self, across_mm: float, down_mm: float) -> Point:
        return self.plane.to_volume(across_mm, down_mm, self.index, self.shape)

    def to_picture(self, point: Point) -> tuple[float, float]:
        return self.plane.to_picture(point, self.shape)

    def indices_of(self, points: np.ndarray) -> np.ndarray:
        """Which slice of the stack each of (n, 3) `points` is on."""
        return np.rint(points[:, self.plane.axis]).astype(int)

    def holds(self, points: tuple[Point, ...]) -> bool:
        return bool((self.indices_of(np.array(points)) == self.index).all())
