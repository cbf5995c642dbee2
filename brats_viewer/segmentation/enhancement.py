"""Check a model's enhancing tumour against the T1: blood, fat and protein are bright without any contrast."""

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.draft import Draft

NO_T1 = (
    "There is no T1 before contrast, so blood and other things that are bright without contrast "
    "cannot be told from enhancing tumour."
)
_WHITE_MATTER_PERCENTILE = 90  # of healthy brain on a T1
_BORDER_MM = 2  # over which smoothing and partial volume dim a bright region


def check_against_t1(draft: Draft, brightness: float, gain: float, piece_share: float, least_mm3: float) -> None:
    """Relabel enhancing tumour that was bright already, as non-enhancing.

    A voxel was bright already if it is `brightness` times white matter on the T1, and under `gain` times that on the
    T1c, each image taken relative to its healthy brain. Noise and a slight misalignment make such voxels in any
    tumour, so they count only where they lie 5 mm thick, or are `piece_share` of a piece, and amount to `least_mm3`.
    """
    from scipy import ndimage

    box = bounding_box(draft.labels == Compartment.ENHANCING)
    if box is None:
        return
    if not all(len(draft.healthy.get(sequence, ())) for sequence in (Sequence.T1, Sequence.T1C)):
        draft.notes.append(NO_T1)
        return
    box = grown(box, 1, draft.labels.shape)
    enhancing = draft.labels[box] == Compartment.ENHANCING
    before, healthy = _relative(draft.images[Sequence.T1][box], draft.healthy[Sequence.T1])
    bright = brightness * np.percentile(healthy, _WHITE_MATTER_PERCENTILE)
    if np.count_nonzero(before[enhancing] > bright) < least_mm3 / 2:
        return
    after, _ = _relative(draft.images[Sequence.T1C][box], draft.healthy[Sequence.T1C])
    unchanged = enhancing & (ndimage.uniform_filter(after - gain * before, 3) < 0)
    suspect = unchanged & (before > bright)
    numbers, sizes = find_pieces(enhancing)
    in_suspect_piece = (np.bincount(numbers[suspect], minlength=len(sizes)) > piece_share * sizes)[numbers]
    found = dilated(dilated(~dilated(dilated(~suspect)))) | (suspect & in_suspect_piece)
    for _ in range(_BORDER_MM):
        found = dilated(found)
    found &= unchanged
    if (found_mm3 := np.count_nonzero(found)) >= least_mm3:
        draft.labels[box][found] = Compartment.NECROSIS
        draft.notes.append(
            f"{found_mm3 / 1000:.1f} mL is as bright before contrast as after, as blood is, "
            "and was labelled non-enhancing. Compare the T1 with the T1c."
        )


def _relative(image: np.ndarray, healthy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both in units of the `healthy` median. In a z-scored image the darkest tissue stands in for no signal."""
    darkest, median = np.percentile(healthy, (0.5, 50)).tolist()
    zero = min(darkest, 0)
    unit = (median - zero) or 1
    return (image.astype(np.float32) - zero) / unit, (healthy - zero) / unit
