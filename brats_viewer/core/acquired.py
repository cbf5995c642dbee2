"""A series on its own voxels, placed in the working grid."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np


class Placing(StrEnum):
    """How a series came to lie where it does."""

    REGISTERED = "aligned by registration"
    HEADERS = "aligned as acquired"
    READER = "alignment checked by the reader"
    UNCONFIRMED = "alignment not confirmed"


@dataclass(frozen=True, eq=False)
class AcquiredSeries:
    """`array` is in LPS order and in the series' own `unit`, which is empty where the files name none.

    `to_grid` (4 x 4) takes its voxel indices to the working grid's. It was acquired in slices across `slice_axis`,
    which the scanner or the file gave `slice_numbers`. `thickness_mm` leaves out any gap between them.
    `undefined` marks the voxels that the file gives no number, as where a map's fit failed; `array` has 0 there.
    """

    title: str
    array: np.ndarray
    to_grid: np.ndarray
    slice_axis: int
    slice_numbers: tuple[int, ...]
    thickness_mm: float
    unit: str = ""
    placing: Placing = Placing.HEADERS
    undefined: np.ndarray | None = None

    @property
    def spacing_mm(self) -> tuple[float, ...]:
        """Along its own axes."""
        return tuple(np.linalg.norm(self.to_grid[:3, :3], axis=0).tolist())

    def value_at(self, point: tuple[float, ...]) -> float | None:
        """Of its voxel that holds a `point` of the working grid; None outside it, or where it has none."""
        voxel = np.floor(np.linalg.solve(self.to_grid, [*point, 1])[:3] + 0.5).astype(int)
        return float(self.array[tuple(voxel)]) if self.has_values(voxel[None])[0] else None

    def has_values(self, voxels: np.ndarray) -> np.ndarray:
        """For each of (n, 3) indices, whether it is of a voxel with a number."""
        found = np.asarray(((voxels >= 0) & (voxels < self.array.shape)).all(axis=1))
        if self.undefined is not None:
            found[found] = ~self.undefined[tuple(voxels[found].T)]
        return found
