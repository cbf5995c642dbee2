"""Agreement between two masks on the working grid, as BraTS measures it."""

from statistics import fmean
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, grown, whole
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.core.labels import NESTED_REGIONS

MISSED_MM = 373.13
"""BraTS's distance for a region that only one mask has: the diagonal of its 240×240×155 grid."""
_MISSED_LESION_MM = 374.0
_LESION_REACH_MM = 3
_SMALLEST_LESION_MM3 = 50


class Scores(NamedTuple):
    """Sensitivity is None when the reference lacks the region."""

    dice: float
    hd95_mm: float
    sensitivity: float | None
    specificity: float
    lesion_dice: float
    lesion_hd95_mm: float


def score_regions(found: np.ndarray, reference: np.ndarray) -> dict[str, Scores]:
    """A region that both masks lack has a Dice of 1 and a distance of 0. Specificity counts the whole grid."""
    box = grown(bounding_box(found | reference) or whole((0, 0, 0)), _LESION_REACH_MM, found.shape)
    return {
        region.key: _score(region.voxels_in(found[box]), region.voxels_in(reference[box]), found.size)
        for region in NESTED_REGIONS
    }


def _score(found: np.ndarray, reference: np.ndarray, voxels: int) -> Scores:
    marked, true, both = (int(np.count_nonzero(mask)) for mask in (found, reference, found & reference))
    lesion_dice, lesion_hd95_mm = _lesion_wise(found, reference)
    return Scores(
        dice=2 * both / (marked + true) if marked or true else 1.0,
        hd95_mm=_hd95_mm(found, reference) if marked and true else MISSED_MM if marked or true else 0.0,
        sensitivity=both / true if true else None,
        specificity=1 - (marked - both) / max(voxels - true, 1),
        lesion_dice=lesion_dice,
        lesion_hd95_mm=lesion_hd95_mm,
    )


def _lesion_wise(found: np.ndarray, reference: np.ndarray) -> tuple[float, float]:
    """Mean Dice and HD95 over the lesions, by the rules of BraTS 2023 for glioma.

    The reference's pieces are one lesion where they join when dilated three times. A lesion is compared with all found
    pieces that reach into its dilation, and is not scored if tiny. Every other found piece counts as a miss does.
    """
    from scipy import ndimage

    reach = ndimage.binary_dilation(reference, ndimage.generate_binary_structure(3, 2), _LESION_REACH_MM)
    (lesions, lesion_sizes), (pieces, piece_sizes) = find_pieces(reach), find_pieces(found)
    scores, false_pieces = [], set(range(1, len(piece_sizes)))
    for number in range(1, len(lesion_sizes)):
        near = lesions == number
        lesion, matches = near & reference, np.unique(pieces[near & found])
        false_pieces -= set(matches.tolist())
        if lesion.sum() <= _SMALLEST_LESION_MM3:
            continue
        matched = np.isin(pieces, matches)
        dice = 2 * (matched & lesion).sum() / (matched.sum() + lesion.sum())
        scores.append((dice, _hd95_mm(matched, lesion) if len(matches) else _MISSED_LESION_MM))
    scores += [(0.0, _MISSED_LESION_MM)] * len(false_pieces)
    if not scores:
        return 1.0, 0.0
    return fmean(dice for dice, _ in scores), fmean(distance for _, distance in scores)


def _hd95_mm(first: np.ndarray, second: np.ndarray) -> float:
    """The larger of the two 95th percentiles of distance from one surface to the other."""
    from scipy import ndimage, spatial

    one, other = (np.argwhere(mask & ~ndimage.binary_erosion(mask)) for mask in (first, second))
    return max(float(np.percentile(spatial.KDTree(to).query(of)[0], 95)) for of, to in ((one, other), (other, one)))
