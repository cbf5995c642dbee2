"""Carry what the reader drew on separate slices through the slices between them."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.core.labels import Compartment
from brats_viewer.editing.patch import Patch

WIDEST_GAP_MM = 20
_SIDEWAYS_MM = 3


def interpolate(
    labels: np.ndarray, original: np.ndarray, label: int, plane: Plane, strokes: Iterable[Packed] | None = None
) -> Patch:
    """Join drawings that lie over one another, at most `WIDEST_GAP_MM` apart. An `InputError` says why it cannot.

    Args:
        labels: The mask as it is.
        original: The mask before any correction. Drawn is what has `label` now and did not then.
        label: With 0, what was erased is joined.
        plane: That of the slices that were drawn on.
        strokes: The changes that were made on single slices. Given these, work in 3D does not count as drawn.
    """
    from scipy import ndimage

    drawn = (labels == label) & (original != label)
    if strokes is not None:
        drawn = _touched_by(strokes, drawn, plane)
    name, verb = plane.title.lower(), f"drawn with '{Compartment(label).title}'" if label else "erased"
    box = bounding_box(drawn)
    if box is None:
        raise InputError(f"Nothing to interpolate: no single {name} slice was {verb}.")
    box = grown(box, _SIDEWAYS_MM, labels.shape)
    slices = np.moveaxis(drawn[box], plane.axis, 0)
    between, gaps = np.zeros_like(slices), []
    stacks, sizes = find_pieces(ndimage.binary_dilation(slices.any(axis=0), iterations=_SIDEWAYS_MM))
    for number in range(1, len(sizes)):
        stack = slices & (stacks == number)
        gaps += np.diff(np.flatnonzero(stack.any(axis=(1, 2)))).tolist()
        _bridge(stack, between)
    too_far = [gap for gap in gaps if gap > WIDEST_GAP_MM]
    apart = f"{min(too_far, default=0)} mm apart, and the limit is {WIDEST_GAP_MM} mm"
    added = between & np.moveaxis(labels[box] != label, plane.axis, 0)
    if count := np.count_nonzero(added.any(axis=(1, 2))):
        place = f"on {count} {name} slice{'s' if count > 1 else ''}"
        place += f". Other drawings were not joined: they are {apart}" if too_far else ""
        return Patch(box, np.moveaxis(added, 0, plane.axis), label, place)
    if too_far:
        reason = f"the drawings are {apart}"
    elif between.any():
        reason = "the slices between the drawings are like that already"
    elif gaps:
        reason = "the drawings are on neighbouring slices" if max(gaps) == 1 else "the drawings are too thin"
    elif np.count_nonzero(slices.any(axis=(1, 2))) == 1:
        reason = f"only one {name} slice was {verb}"
    else:
        reason = "the drawings do not lie over one another"
    raise InputError(f"Nothing to interpolate: {reason}.")


def _touched_by(strokes: Iterable[Packed], changed: np.ndarray, plane: Plane) -> np.ndarray:
    """With the rest of each piece in its slice, since a stroke over a smart click's area changes only a part."""
    touched = np.zeros_like(changed)
    for stroke in strokes:
        touched[stroke.box] |= (stroke.values() != 0) & changed[stroke.box]
    for seeds, area in zip(*(np.moveaxis(volume, plane.axis, 0) for volume in (touched, changed)), strict=True):
        if seeds.any():
            numbers, _ = find_pieces(area)
            seeds |= np.isin(numbers, numbers[seeds])
    return touched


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
