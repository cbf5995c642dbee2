"""Every conversion of orientation: file order to LPS and back, and LPS to the screen.

Inside the program arrays are in LPS order: indices grow towards the patient's left, posterior and superior.
Slices follow radiological convention, so the patient's left is on the viewer's right.
"""

import re
from enum import Enum
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import Box, Voxel, corner, extent
from brats_viewer.core.geometry.volume import Grid, Volume

_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_LEAST_NAMED_SHARE = 0.38  # a slant of 22.5 degrees


def to_lps(volume: Volume) -> Volume:
    """The same voxels at the same world positions, with the axes swapped and flipped to be nearest to LPS."""
    return reordered_like(volume, _LPS)


def reordered_like(volume: Volume, affine: np.ndarray) -> Volume:
    """`volume` in the voxel order of an image with that affine."""
    from nibabel import orientations

    turn = orientations.ornt_transform(orientations.io_orientation(volume.affine), orientations.io_orientation(affine))
    array = orientations.apply_orientation(volume.array, turn)
    return Volume(array, volume.affine @ orientations.inv_ornt_aff(turn, volume.array.shape))


def affine_in_world(axes: np.ndarray, origin: np.ndarray, letters: str) -> np.ndarray | None:
    """The affine of voxel `axes` (as columns) and `origin` given in a space such as "LPS"; None for any other."""
    if not re.fullmatch("[RL][AP][SI]", letters):
        return None
    affine = np.eye(4)
    affine[:3] = np.column_stack([axes, origin]) * [[1 if letter in "RAS" else -1] for letter in letters]
    return affine


def dicom_affine(affine: np.ndarray) -> np.ndarray:
    """The same voxel indices to DICOM's world, in which millimetres grow towards the left, posterior and superior."""
    return _LPS @ affine


class Letters(NamedTuple):
    """The patient's direction at each edge of a picture."""

    left: str
    right: str
    top: str
    bottom: str


def letters_along(across: np.ndarray, down: np.ndarray) -> Letters:
    """For a picture whose axes have these directions in NIfTI's world. A slanting edge gets a second letter."""

    def named(direction: np.ndarray) -> str:
        shares = np.abs(direction) / np.linalg.norm(direction)
        axes = [axis for axis in np.argsort(-shares)[:2] if shares[axis] > _LEAST_NAMED_SHARE]
        return "".join(("RAS" if direction[axis] > 0 else "LPI")[axis] for axis in axes)

    return Letters(named(-across), named(across), named(-down), named(down))


class Plane(Enum):
    """The value is the LPS axis that the plane cuts."""

    AXIAL = 2
    CORONAL = 1
    SAGITTAL = 0

    @property
    def axis(self) -> int:
        return self._value_  # `value` is several times slower, and a slice step asks hundreds of times

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def letters(self) -> Letters:
        return Letters(*{Plane.AXIAL: "RLAP", Plane.CORONAL: "RLSI", Plane.SAGITTAL: "APSI"}[self])

    def cut(self, array: np.ndarray, index: int) -> np.ndarray:
        """A view of one slice as (row, column), the first row at the top of the picture."""
        upright = array[(slice(None),) * self.axis + (index,)].T
        return upright if self is Plane.AXIAL else upright[::-1]

    def resampled(self, volume: Volume, grid: Grid, index: int) -> np.ndarray:
        """As `cut`, of `volume` on `grid`. Only that slice is computed."""
        slab, affine = self.slab(index, grid.shape), grid.affine.copy()
        affine[:, 3] = grid.affine @ [*corner(slab), 1]
        return self.cut(volume.on(Grid(extent(slab), affine)), 0)

    def slab(self, index: int, shape: tuple[int, ...]) -> Box:
        """The box of one slice."""
        return tuple(
            slice(index, index + 1) if axis == self.axis else slice(0, size) for axis, size in enumerate(shape)
        )

    def to_volume(self, column: float, row: float, index: int, shape: tuple[int, ...]) -> tuple[float, ...]:
        """The voxel coordinates of a point on slice `index`.

        A picture's pixel spans from its whole coordinates to the next ones; a voxel is centred on its own.
        """
        in_plane = [column - 0.5, (row if self is Plane.AXIAL else shape[2] - row) - 0.5]
        return (*in_plane[: self.axis], index, *in_plane[self.axis :])

    def to_picture(self, point: tuple[float, ...] | Voxel, shape: tuple[int, ...]) -> tuple[float, float]:
        """The (column, row) at which voxel coordinates are drawn; the inverse of `to_volume`."""
        across, up = (value + 0.5 for axis, value in enumerate(point) if axis != self.axis)
        return across, up if self is Plane.AXIAL else shape[2] - up
