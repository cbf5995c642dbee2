"""A prior on the current study's grid, for display only: nothing is ever measured on it."""

from dataclasses import dataclass, replace

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, extent, grown, whole
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Scan, Sequence, Study

CHANGES = {"unchanged": 1, "new": 2, "gone": 3}
"""The values of a `change_map`."""

_WINDOW_SHARES = (25, 75)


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
        gain, offset = self._matching(sequence)
        values[values != 0] += offset / gain
        values *= gain
        return replace(self.current.scans[sequence], array=values)

    def labels(self, labels: np.ndarray) -> np.ndarray:
        """The prior's mask, or any other `labels` on its grid, on the current grid."""
        box = bounding_box(labels)
        return self._resampled(labels, box, labels=True) if box else np.zeros(self.current.grid.shape, labels.dtype)

    def voxel_in_prior(self, voxel: tuple[float, ...]) -> tuple[float, ...]:
        """Where a `voxel` of the current grid lies on the prior's own."""
        return tuple(np.linalg.solve(self._to_current(), [*voxel, 1])[:3].tolist())

    def voxel_in_current(self, voxel: tuple[float, ...]) -> tuple[float, ...]:
        """Where a `voxel` of the prior's grid lies on the current one."""
        return tuple((self._to_current() @ [*voxel, 1])[:3].tolist())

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
            shift = np.eye(4)
            shift[:3, 3] = corner(target)
            result[target] = Volume(array, to_current).on(Grid(extent(target), shift), labels=labels)
        return result

    def _matching(self, sequence: Sequence) -> tuple[float, float]:
        """The gain and offset that take the quartiles of the prior's brain to those of the current one."""
        (low, high), (wanted_low, wanted_high) = (
            np.percentile(study.scans[sequence].array[::3, ::3, ::3][study.brain[::3, ::3, ::3]], _WINDOW_SHARES)
            for study in (self.prior, self.current)
        )
        gain = float((wanted_high - wanted_low) / (high - low)) if high > low and wanted_high > wanted_low else 1.0
        return gain, float(wanted_low - gain * low)


def change_map(labels: np.ndarray, prior_labels: np.ndarray, region: Region) -> np.ndarray:
    """What of `region` is unchanged, new and gone, as in `CHANGES`. The two masks, or slices of them, are aligned."""
    now, before = region.voxels_in(labels), region.voxels_in(prior_labels)
    kinds = np.array([0, CHANGES["gone"], CHANGES["new"], CHANGES["unchanged"]], np.uint8)
    return kinds[2 * now.view(np.uint8) + before.view(np.uint8)]
