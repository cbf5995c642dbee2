"""The one mask of a case, and its history."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.boxes import Box, extent, union, within
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import LABELS, TumourVolumes, count_labels
from brats_viewer.core.lesion_edits import NO_LESION_EDITS, LesionEdits
from brats_viewer.core.segmentation import NO_SEGMENTATION, Segmentation, Source
from brats_viewer.editing.patch import Patch

UNDO_STEPS = 500
NO_CHANGE = Packed.of(np.zeros((1, 1, 1), np.uint8))


@dataclass(frozen=True)
class _Step:
    """`difference` is the exclusive or of the labels before and after, so it serves undo and redo alike."""

    difference: Packed
    segmentation_before: Segmentation
    segmentation_after: Segmentation
    lesion_edits_before: LesionEdits
    lesion_edits_after: LesionEdits


class Mask:
    """`labels` is a read-only view. `revision` rises with every change, undo included, and never repeats.

    `segmentation` is what the corrections started from. Each of `observers` hears every finished step, undo and
    redo, as the difference that it made, and the segmentation and the lesion edits after it.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._labels = np.zeros(shape, np.uint8)
        self.labels = self._labels.view()
        self.labels.flags.writeable = False
        self.segmentation = NO_SEGMENTATION
        self.lesion_edits = NO_LESION_EDITS
        self.revision = 0
        self.observers: list[Callable[[Packed, Segmentation, LesionEdits], None]] = []
        self._counts = count_labels(np.zeros(0))
        self._touched: Box | None = None
        self._stroke: list[tuple[Box, np.ndarray]] = []
        self._done: deque[_Step] = deque(maxlen=UNDO_STEPS)
        self._undone: list[_Step] = []

    @property
    def volumes(self) -> TumourVolumes:
        return TumourVolumes.from_counts(self._counts)

    @property
    def is_blank(self) -> bool:
        """Whether nothing has been outlined yet, which is not the finding that there is no tumour."""
        return self.segmentation.source is Source.NONE and not self._counts.any()

    @property
    def in_stroke(self) -> bool:
        return bool(self._stroke)

    @property
    def can_undo(self) -> bool:
        return bool(self._done or self._stroke)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone) and not self._stroke

    def copy(self) -> np.ndarray:
        """Of `labels`, in a time that follows the tumour's size and not the scan's."""
        labels = np.zeros(self._labels.shape, np.uint8)
        if self._touched:
            labels[self._touched] = self._labels[self._touched]
        return labels

    def drawn_on_slices(self, plane: Plane) -> list[Packed]:
        """The differences of the steps that can be undone and that changed no two neighbouring slices of `plane`."""
        steps = (step for step in self._done if step.segmentation_before is step.segmentation_after)
        return [step.difference for step in steps if _is_flat(step.difference, plane)]

    def paint(self, patch: Patch, over: Collection[int] = LABELS) -> bool:
        """Change the voxels whose label is in `over`, as part of the open stroke. Returns whether any changed."""
        if not np.isin(patch.labels, LABELS).all():
            raise ValueError(f"Labels must be among {LABELS}.")
        where = patch.limited_to(over, self._labels).where
        difference = (self._labels[patch.box] ^ np.asarray(patch.labels, np.uint8)) * where
        if not difference.any():
            return False
        self._flip(patch.box, difference)
        self._stroke.append((patch.box, difference))
        return True

    def end_stroke(self) -> None:
        """Make everything painted since the last call one undo step."""
        if not self._stroke:
            return
        box = union(part for part, _ in self._stroke)
        difference = np.zeros(extent(box), np.uint8)
        for part, change in self._stroke:
            difference[within(part, box)] ^= change
        self._stroke.clear()
        self._record(
            _Step(
                Packed.of(difference, box), self.segmentation, self.segmentation, self.lesion_edits, self.lesion_edits
            )
        )

    def apply(self, patch: Patch, over: Collection[int] = LABELS) -> bool:
        """`paint` as an undo step of its own."""
        self.end_stroke()
        changed = self.paint(patch, over)
        self.end_stroke()
        return changed

    def replace(self, segmentation: Segmentation) -> None:
        """Start again from `segmentation`, as one undo step."""
        self.end_stroke()
        box = union([segmentation.labels.box, self._touched or segmentation.labels.box])
        difference = self._labels[box].copy()
        difference[within(segmentation.labels.box, box)] ^= segmentation.labels.values()
        self.replay(Packed.of(difference, box), segmentation)

    def rebase(self, segmentation: Segmentation) -> None:
        """Change to `segmentation` wherever the reader has not corrected the present one, as one undo step."""
        self.end_stroke()
        box = union([segmentation.labels.box, self.segmentation.labels.box])
        old, new = (each.labels.full(self._labels.shape)[box] for each in (self.segmentation, segmentation))
        self.replay(Packed.of((old ^ new) * (self._labels[box] == old), box), segmentation)

    def edit_lesions(self, edits: LesionEdits) -> None:
        """Change `lesion_edits`, as an undo step among the strokes. The labels and their revision stay."""
        self.end_stroke()
        if edits != self.lesion_edits:
            self.replay(NO_CHANGE, self.segmentation, edits)

    def replay(self, difference: Packed, segmentation: Segmentation, lesion_edits: LesionEdits | None = None) -> None:
        """Make a step that an observer heard. Without `lesion_edits`, those stay as they are."""
        lesion_edits = lesion_edits or self.lesion_edits
        step = _Step(difference, self.segmentation, segmentation, self.lesion_edits, lesion_edits)
        self._move(difference, segmentation, lesion_edits)
        self._record(step)

    def undo(self) -> None:
        self.end_stroke()
        if self._done:
            self._undone.append(step := self._done.pop())
            self._move(step.difference, step.segmentation_before, step.lesion_edits_before)
            self._announce(step)

    def redo(self) -> None:
        self.end_stroke()
        if self._undone:
            self._done.append(step := self._undone.pop())
            self._move(step.difference, step.segmentation_after, step.lesion_edits_after)
            self._announce(step)

    def _record(self, step: _Step) -> None:
        self._done.append(step)
        self._undone.clear()
        self._announce(step)

    def _announce(self, step: _Step) -> None:
        for observer in self.observers:
            observer(step.difference, self.segmentation, self.lesion_edits)

    def _move(self, difference: Packed, segmentation: Segmentation, lesion_edits: LesionEdits) -> None:
        if lesion_edits == self.lesion_edits or difference != NO_CHANGE or segmentation != self.segmentation:
            self._flip(difference.box, difference.values())
        self.segmentation, self.lesion_edits = segmentation, lesion_edits

    def _flip(self, box: Box, difference: np.ndarray) -> None:
        before = self._labels[box].copy()
        after = before ^ difference
        self._labels[box] = after
        self._counts += count_labels(after) - count_labels(before)
        self.revision += 1
        if difference.size:
            self._touched = union([box, self._touched or box])


def _is_flat(difference: Packed, plane: Plane) -> bool:
    """A stroke lies on several slices if the reader scrolled in the middle of it."""
    if extent(difference.box)[plane.axis] == 1:
        return True
    changed = np.flatnonzero(np.moveaxis(difference.values(), plane.axis, 0).any(axis=(1, 2)))
    return bool((np.diff(changed) > 1).all())
