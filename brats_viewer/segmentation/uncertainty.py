"""Where the model was unsure, for the reader to look at first."""

from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel, bounding_box, corner, uncropped
from brats_viewer.core.geometry.pieces import deepest_voxel, find_pieces
from brats_viewer.core.segmentation import Segmentation

UNCERTAIN = 40  # a probability between 8% and 92%
_SMALLEST_PLACE_MM3 = 20
_MOST_PLACES = 20
SMALLEST_WHOLE_MM3 = 5000  # or the share of a speck, which is all border, would be the highest


@dataclass(frozen=True)
class Place:
    voxel: Voxel
    volume_ml: float


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """`levels` runs from 0 (certain) to 254 (a probability of one half). `places` come largest first."""

    levels: np.ndarray
    places: tuple[Place, ...]


def uncertain_share(probabilities: np.ndarray, voxel_mm3: int = 1) -> float:
    """The volume of `probabilities` (0 to 1) that are uncertain, as a share of the volume of those that are likely."""
    uncertain = np.count_nonzero(np.abs(probabilities - 0.5) < 0.5 - UNCERTAIN / 510)
    return int(uncertain) / max(int(np.count_nonzero(probabilities >= 0.5)), SMALLEST_WHOLE_MM3 / voxel_mm3)


def find_uncertainty(segmentation: Segmentation, shape: tuple[int, ...]) -> Uncertainty:
    from scipy import ndimage

    levels = np.zeros(shape, np.uint8)
    for region in segmentation.probabilities.values():
        probability = region.values()
        np.maximum(levels[region.box], 2 * np.minimum(probability, 255 - probability), out=levels[region.box])
    box = bounding_box(levels >= UNCERTAIN)
    if box is None:
        return Uncertainty(levels, ())
    # Every border is doubtful for a voxel or two; opening leaves the places where there is something to decide.
    thick = ndimage.maximum_filter(ndimage.minimum_filter(levels[box] >= UNCERTAIN, 3, mode="constant"), 3)
    numbers, sizes = find_pieces(thick)
    boxes = ndimage.find_objects(numbers)
    places = []
    for number in np.argsort(-sizes, kind="stable")[:_MOST_PLACES]:
        if sizes[number] >= _SMALLEST_PLACE_MM3:
            piece = boxes[number - 1]
            voxel = corner(uncropped(piece, box)) + deepest_voxel(numbers[piece] == number)
            places.append(Place(tuple(voxel.tolist()), int(sizes[number]) / 1000))
    return Uncertainty(levels, tuple(places))
