"""A series' values in a round region of interest or in a compartment."""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brats_viewer.core.labels import Region

PERCENTILES = (5, 25, 50, 75, 95)
MOST_REPORTED_VALUES = 40


class Disc(NamedTuple):
    """A round ROI, in the working grid's voxel coordinates. `normal` has unit length."""

    centre: tuple[float, ...]
    normal: tuple[float, ...]
    radius_mm: float


@dataclass(frozen=True)
class Statistics:
    """`deviation` is the sample's, and None for one voxel. `percentiles` are at `PERCENTILES`."""

    voxels: int
    mean: float
    deviation: float | None
    percentiles: tuple[float, ...]


@dataclass(frozen=True)
class SeriesValues:
    """Of the series with the title `series`, in `place`.

    `name` is what the reader sees of an ROI. A region's `basis` is its `region_digest` when it was measured.
    """

    series: str
    unit: str
    place: Disc | Region
    name: str
    statistics: Statistics
    basis: str = ""

    def is_current(self, labels: np.ndarray) -> bool:
        """Whether the mask's `labels` are still those that it was measured in."""
        return isinstance(self.place, Disc) or self.basis == region_digest(self.place, labels)


def region_digest(region: Region, labels: np.ndarray) -> str:
    """It is stored, so changing it would outdate every stored value."""
    return hashlib.sha256(np.packbits(region.voxels_in(labels)).tobytes()).hexdigest()[:16]
