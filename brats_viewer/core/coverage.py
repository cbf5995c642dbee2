"""Where the scans end inside the brain."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import Box, corner

_REACH_MM = 3  # an outline can stop this far short of where the scans end
_FEWEST_VOXELS = 30  # within reach of the end, which is a contact of about 10 mm²


class Cut(NamedTuple):
    """A plane where all scans end: they show nothing at the voxels `v` with `normal @ v > offset`."""

    normal: np.ndarray
    offset: float

    def depths(self, voxels: np.ndarray) -> np.ndarray:
        """How far `voxels` (..., 3, n) lie on the scanned side."""
        return self.offset - self.normal @ voxels


class Gap(NamedTuple):
    """Brain that the sequence titled `sequence` lacks, with what is in reach of it. `voxels` cover `box` at 2 mm."""

    sequence: str
    box: Box
    voxels: np.ndarray

    def holds(self, voxels: np.ndarray) -> np.ndarray:
        """Which of `voxels` (3, n) lie in it."""
        coarse = (voxels - corner(self.box)[:, None]) // 2
        inside = ((coarse >= 0) & (coarse < np.array(self.voxels.shape)[:, None])).all(axis=0)
        inside[inside] = self.voxels[tuple(coarse[:, inside])]
        return inside


@dataclass(frozen=True, eq=False)
class Coverage:
    """Of the sequences that an outline depends on, on the working grid."""

    cuts: tuple[Cut, ...] = ()
    gaps: tuple[Gap, ...] = ()

    @property
    def is_complete(self) -> bool:
        return not self.cuts and not self.gaps

    def cuts_off(self, voxels: np.ndarray) -> bool:
        """Whether a region's `voxels` (3, n) reach where the scans, or one of them, end."""
        at_cut = any(np.count_nonzero(cut.depths(voxels) < _REACH_MM) >= _FEWEST_VOXELS for cut in self.cuts)
        return at_cut or bool(self.sequences_lacking(voxels))

    def sequences_lacking(self, voxels: np.ndarray) -> tuple[str, ...]:
        """The titles of the sequences that have a gap at a region's `voxels` (3, n)."""
        return tuple(gap.sequence for gap in self.gaps if np.count_nonzero(gap.holds(voxels)) >= _FEWEST_VOXELS)
