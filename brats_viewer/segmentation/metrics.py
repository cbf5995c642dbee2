"""Agreement between two masks on the working grid, as BraTS measures it."""

from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, whole
from brats_viewer.core.labels import NESTED_REGIONS

MISSED_MM = 373.13
"""BraTS's distance for a region that only one mask has: the diagonal of its 240×240×155 grid."""


class Scores(NamedTuple):
    """Sensitivity is None when the reference lacks the region."""

    dice: float
    hd95_mm: float
    sensitivity: float | None
    specificity: float


def score_regions(found: np.ndarray, reference: np.ndarray) -> dict[str, Scores]:
    """A region that both masks lack has a Dice of 1 and a distance of 0. Specificity counts the whole grid."""
    box = bounding_box(found | reference) or whole((0, 0, 0))
    return {
        region.key: _score(region.voxels_in(found[box]), region.voxels_in(reference[box]), found.size)
        for region in NESTED_REGIONS
    }


def _score(found: np.ndarray, reference: np.ndarray, voxels: int) -> Scores:
    marked, true, both = (int(np.count_nonzero(mask)) for mask in (found, reference, found & reference))
    return Scores(
        dice=2 * both / (marked + true) if marked or true else 1.0,
        hd95_mm=_hd95_mm(found, reference) if marked and true else MISSED_MM if marked or true else 0.0,
        sensitivity=both / true if true else None,
        specificity=1 - (marked - both) / max(voxels - true, 1),
    )


def _hd95_mm(first: np.ndarray, second: np.ndarray) -> float:
    """The larger of the two 95th percentiles of distance from one surface to the other."""
    from scipy import ndimage, spatial

    one, other = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) for mask in (first, second))
    return max(float(np.percentile(spatial.KDTree(to).query(of)[0], 95)) for of, to in ((one, other), (other, one)))
