"""Carry what the reader drew on separate slices through the slices between them."""

from itertools import pairwise

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.editing.patch import Patch

WIDEST_GAP_MM = 20
_SIDEWAYS_MM = 3


def interpolate(labels: np.ndarray, original: np.ndarray, label: int, plane: Plane) -> Patch:
    """Drawn is what has `label` now and did not in `original`; with label 0, what was erased.

    Drawings are joined when they lie over one another and at most `WIDEST_GAP_MM` apart, so corrections
    elsewhere in the brain stay separate.
    """
    from scipy import ndimage

    drawn = (labels == label) & (original != label)
    if box := bounding_box(drawn):
        box = grown(box, _SIDEWAYS_MM, labels.shape)
        slices = np.moveaxis(drawn[box], plane.axis, 0)
        between = np.zeros_like(slices)
        stacks, sizes = find_pieces(ndimage.binary_dilation(slices.any(axis=0), iterations=_SIDEWAYS_MM))
        for number in range(1, len(sizes)):
            _bridge(slices & (stacks == number), between)
        if between.any():
            return Patch(box, np.moveaxis(between, 0, plane.axis), label)
    raise InputError(
        f"Nothing to interpolate. Draw on two {plane.title.lower()} slices up to {WIDEST_GAP_MM} mm apart first."
    )


def _bridge(slices: np.ndarray, between: np.ndarray) -> None:
    """Blend the signed distances of each pair of drawings, while sliding one's centre to the other's."""
    from scipy import ndimage

    for low, high in pairwise(np.flatnonzero(slices.any(axis=(1, 2)))):
        if not 1 < high - low <= WIDEST_GAP_MM:
            continue
        ends = slices[low], slices[high]
        first, last = (ndimage.distance_transform_edt(end) - ndimage.distance_transform_edt(~end) for end in ends)
        travel = np.subtract(ndimage.center_of_mass(ends[1]), ndimage.center_of_mass(ends[0]))
        for index in range(low + 1, high):
            share = (index - low) / (high - low)
            depth = (1 - share) * ndimage.shift(first, share * travel, order=1, mode="nearest")
            depth += share * ndimage.shift(last, (share - 1) * travel, order=1, mode="nearest")
            between[index] |= depth > 0
