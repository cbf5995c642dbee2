"""A copy of stored scans under another id, name or date gets the reader's outline, and nothing else of the case."""

from contextlib import suppress
from dataclasses import replace

from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.store.database import StoreError
from brats_viewer.store.steps import stored_mask

TAKEN_OVER = (
    "The same scans are stored under another id, name or date. The outline was taken from that case; "
    "its entries, remarks and any sign-off were not."
)
_UNNAMED = "(name withheld)"


def steps_from_original(key: str) -> list[tuple[Packed, Segmentation]]:
    """For `Mask.replay`: the outline of the case `key`, then its corrections. Empty unless it is a reader's work."""
    with suppress(StoreError):  # the copy has lost nothing; the original reports its own damage
        mask = stored_mask(key)
        segmentation = _without_names(mask.segmentation)
        corrections = mask.labels ^ segmentation.labels.full(mask.labels.shape)
        if corrections.any():
            return [(segmentation.labels, segmentation), (Packed.of(corrections), segmentation)]
        if segmentation.source is Source.FILE:
            return [(segmentation.labels, segmentation)]
    return []


def _without_names(segmentation: Segmentation) -> Segmentation:
    """A label map's file is often named after the patient, and its notes quote that."""
    notes = [note for note in segmentation.notes if note != TAKEN_OVER]
    if segmentation.source is Source.FILE:
        notes = [note.replace(segmentation.name, _UNNAMED) for note in notes]
        segmentation = replace(segmentation, name=_UNNAMED, path=None)
    return replace(segmentation, notes=(*notes, TAKEN_OVER))
