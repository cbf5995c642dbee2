"""A prior on the current study's grid, for display only: nothing is ever measured on it."""

from dataclasses import dataclass, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, extent, grown, whole
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Scan, Sequence, Study

CHANGES = {"unchanged": 1, "new": 2, "gone": 3}
"""The values of a `change_map`."""
CHANGE_COLOURS = {"unchanged": "#80868f", "new": "#ff6a3d", "gone": "#2ee6d6"}


@dataclass(frozen=True, eq=False)
class AlignedPrior:
    """`transform` is 4x4, from the `prior`'s RAS millimetres to the `current` study's."""

    prior: Study
    current: Study
    transform: np.ndarray

    def scan(self, sequence: Sequence) -> Scan:
        """The prior's `sequence` on the current grid, with its grey values matched to the current study's.

        One window then suits both. It takes some tenths of a second, so keep it.
        """
        own, box = self.prior.scans[sequence], self._head_box()
        values = self._resampled(own.array, box, labels=False)
        if sequence not in self.current.scans:
            return replace(own, array=values)
        return replace(self.current.scans[sequence], array=self._matched(values, sequence))

    def cut(self, sequence: Sequence, plane: Plane, index: int) -> np.ndarray:
        """One slice of `scan`, as `Plane.cut` gives it, in a hundredth of the time."""
        slab = plane.slab(index, self.current.grid.shape)
        values = self._within(slab, self.prior.scans[sequence].array, labels=False).astype(np.float32)
        return plane.cut(self._matched(values, sequence) if sequence in self.current.scans else values, 0)

    def labels(self, labels: np.ndarray) -> np.ndarray:
        """The prior's mask, or any other `labels` on its grid, on the current grid."""
        box = bounding_box(labels)
        return self._resampled(labels, box, labels=True) if box else np.zeros(self.current.grid.shape, labels.dtype)

    def _to_current(self) -> np.ndarray:
        return np.linalg.inv(self.current.grid.affine) @ self.transform @ self.prior.grid.affine

    def _head_box(self) -> Box:
        shape = self.prior.grid.shape
        return whole(shape) if self.prior.has_skull else grown(self.prior.brain_box, 1, shape)

    def _resampled(self, array: np.ndarray, box: Box, *, labels: bool) -> np.ndarray:
        """Only where the `box` of `array` lands."""
        shape, to_current = self.current.grid.shape, self._to_current()
        corners = np.array(np.meshgrid(*([side.start - 1, side.stop] for side in box))).reshape(3, -1)
        landed = to_current[:3, :3] @ corners + to_current[:3, 3:]
        low, high = np.floor(landed.min(axis=1)).clip(0, shape), np.ceil(landed.max(axis=1) + 1).clip(0, shape)
        target = tuple(slice(int(start), int(stop)) for start, stop in zip(low, high, strict=True))
        result = np.zeros(shape, array.dtype if labels else np.float32)
        if all(extent(target)):
            result[target] = self._within(target, array, labels=labels)
        return result

    def _within(self, box: Box, array: np.ndarray, *, labels: bool) -> np.ndarray:
        """The prior's `array` in a `box` of the current grid."""
        shift = np.eye(4)
        shift[:3, 3] = corner(box)
        return Volume(array, self._to_current()).on(Grid(extent(box), shift), labels=labels)

    def _matched(self, values: np.ndarray, sequence: Sequence) -> np.ndarray:
        """Changed in place, so that the prior's brain has the current one's darkest tissue and median.

        The bright end has no say, since that is where the tumour changes.
        """
        (low, middle), (wanted_low, wanted_middle) = (
            np.percentile(study.scans[sequence].array[::3, ::3, ::3][study.brain[::3, ::3, ::3]], (3, 50))
            for study in (self.prior, self.current)
        )
        gain = (wanted_middle - wanted_low) / (middle - low) if middle > low and wanted_middle > wanted_low else 1.0
        scanned = values != 0
        values *= np.float32(gain)
        return np.add(values, np.float32(wanted_middle - gain * middle), out=values, where=scanned)


def change_map(labels: np.ndarray, prior_labels: np.ndarray, region: Region) -> np.ndarray:
    """What of `region` is unchanged, new and gone, as in `CHANGES`. The two masks, or slices of them, are aligned."""
    now, before = region.voxels_in(labels), region.voxels_in(prior_labels)
    kinds = np.array([0, CHANGES["gone"], CHANGES["new"], CHANGES["unchanged"]], np.uint8)
    return kinds[2 * now.view(np.uint8) + before.view(np.uint8)]
