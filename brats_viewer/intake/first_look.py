"""A study's scans as soon as they are read, to look at while they are aligned and stripped."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.volume import Grid, Volume


@dataclass(frozen=True, eq=False)
class FirstLook:
    """`scans` are by their series' titles, since the images have not yet confirmed which sequence each is.

    They lie where their headers put them, and are cut on the working `grid`.
    """

    title: str
    scans: Mapping[str, Volume]
    grid: Grid

    def axial_slices(self, index: int) -> list[np.ndarray]:
        """One picture for each of `scans`, at a slice of the grid."""
        return [Plane.AXIAL.resampled(scan, self.grid, index) for scan in self.scans.values()]
