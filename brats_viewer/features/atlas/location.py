"""Where in the brain a tumour lies, by the atlas."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from brats_viewer.features.atlas.regions import LOBES, MNI_OF_VOXEL, PLACES, in_atlas, look_up

# A lobe counts from a tenth of the tumour. A smaller structure also counts from this many millilitres.
_LEAST_SHARE = 0.1
_LEAST_ML = {"insula": 2.0, "basal ganglia": 3.0, "thalamus": 2.0, "corpus callosum": 0.5, "brainstem": 1.5}
_LEAST_ML_ELSEWHERE = 8.0
# The atlas' midline is a plane, and mass effect bows the real one by several millimetres.
_CLEARLY_ACROSS_MM, _AT_MIDLINE_MM = 7.0, 1.0
_LEAST_ACROSS_VOXELS = 100


class Midline(StrEnum):
    CLEAR = "clear"
    REACHES = "reaches"
    CROSSES = "crosses"


@dataclass(frozen=True)
class Location:
    """`side` is left, right, bilateral or midline. `places` are of `PLACES`, the one with most tumour first."""

    side: str
    places: tuple[str, ...]
    midline: Midline

    @property
    def lobes(self) -> tuple[str, ...]:
        return tuple(place for place in self.places if place in LOBES)

    @property
    def deep_structures(self) -> tuple[str, ...]:
        return tuple(place for place in self.places if place not in LOBES)


def locate(voxels: np.ndarray, to_atlas: np.ndarray) -> Location:
    """Of one lesion's voxels (3, n)."""
    points = in_atlas(voxels, to_atlas)
    counts = dict(zip(PLACES, np.bincount(look_up("places", points), minlength=len(PLACES) + 1)[1:], strict=True))
    places = [
        place
        for place in sorted(counts, key=lambda place: -counts[place])
        if counts[place] >= min(_LEAST_SHARE * len(points.T), 1000 * _LEAST_ML.get(place, _LEAST_ML_ELSEWHERE))
    ]
    rightwards_mm = MNI_OF_VOXEL[0, 0] * points[0] + MNI_OF_VOXEL[0, 3]
    is_right = rightwards_mm.mean() > 0
    across_mm = -rightwards_mm if is_right else rightwards_mm
    if np.count_nonzero(across_mm > _CLEARLY_ACROSS_MM) >= _LEAST_ACROSS_VOXELS:
        midline = Midline.CROSSES
    else:
        midline = Midline.REACHES if np.count_nonzero(across_mm > -_AT_MIDLINE_MM) >= 10 else Midline.CLEAR
    side = "right" if is_right else "left"
    if np.mean(across_mm > 0) > 1 / 3:
        side = "bilateral" if midline is Midline.CROSSES else "midline"
    return Location(side, tuple(places), midline)
