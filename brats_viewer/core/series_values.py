"""A series' values in a round region of interest or in a compartment."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Sequence, Study

PERCENTILES = (5, 25, 50, 75, 95)
MOST_REPORTED_VALUES = 40


class Disc(NamedTuple):
    """A round ROI, in the working grid's voxel coordinates. `normal` has unit length, and `number` names it."""

    centre: tuple[float, ...]
    normal: tuple[float, ...]
    radius_mm: float
    number: int = 1

    @property
    def title(self) -> str:
        return f"ROI {self.number}, {math.pi * self.radius_mm**2:.0f} mm²"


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

    `name` is what the reader sees of that place, and `basis` is its `basis_of` when it was measured.
    """

    series: str
    unit: str
    place: Disc | Region
    name: str
    statistics: Statistics
    basis: str

    def is_current(self, study: Study, labels: np.ndarray) -> bool:
        """Whether the alignment of `study` and the mask's `labels` are still those that it was measured with."""
        return self.basis == basis_of(self.place, study, labels)


def discs_of(values: Iterable[SeriesValues]) -> tuple[Disc, ...]:
    """The ROIs that `values` were measured in, each once."""
    return tuple(dict.fromkeys(each.place for each in values if isinstance(each.place, Disc)))


def basis_of(place: Disc | Region, study: Study, labels: np.ndarray | None = None) -> str:
    """A digest of what values in `place` depend on. It is stored, so changing it would outdate every stored value.

    Other series are aligned with the sequences of `study`, so the reader's moves of those count.
    A region needs the mask's `labels`.
    """
    digest = hashlib.sha256()
    adjustments = study.alignment.adjustments if study.alignment else {}
    for sequence in Sequence:
        move = adjustments.get(sequence, Adjustment())
        digest.update(np.array([*move.shift_mm, *move.turn_degrees, move.from_headers], "<f8").tobytes())
    if isinstance(place, Region) and labels is not None:
        digest.update(np.packbits(place.voxels_in(labels)).tobytes())
    return digest.hexdigest()[:16]
