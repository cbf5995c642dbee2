"""A sequence beside the reference, for a reader to judge their alignment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import Sequence, Study, reference_of


@dataclass(frozen=True, eq=False)
class Overlay:
    """`fixed` is the reference on the working grid. `moving` lies where its header has it.

    `registered` is the world transform that registration found, and `adjustment` what the reader has made of it.
    """

    sequence: Sequence
    reference: Sequence
    fixed: Volume
    moving: Volume
    registered: np.ndarray | None
    adjustment: Adjustment

    @classmethod
    def of(cls, study: Study, sequence: Sequence) -> Self:
        """Of a sequence in an open study."""
        reference, affine, alignment = reference_of(study.scans), study.grid.affine, study.alignment
        registered = alignment.applied(sequence, study.grid) if alignment else None
        adjustment = alignment.adjustments.get(sequence, Adjustment()) if alignment else Adjustment()
        back = np.linalg.inv(adjustment.applied_to(registered, study.grid.centre))
        fixed, moving = Volume(study.scans[reference].array, affine), Volume(study.scans[sequence].array, back @ affine)
        return cls(sequence, reference, fixed, moving, registered, adjustment)

    def slices(self, plane: Plane, index: int, adjustment: Adjustment) -> tuple[np.ndarray, np.ndarray]:
        """The pictures of the reference and of the sequence under `adjustment`, at one slice of the working grid."""
        grid = self.fixed.grid
        moved = Volume(self.moving.array, adjustment.applied_to(self.registered, grid.centre) @ self.moving.affine)
        return plane.cut(self.fixed.array, index), plane.resampled(moved, grid, index)
