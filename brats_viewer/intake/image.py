"""A volume as it was read, and the checks that every format shares."""

import hashlib
import math
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import to_lps
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.runtime.memory_limit import memory_limit_bytes

MOST_VOXELS = 1024**3
_BYTES_A_VOXEL = 16  # the values, and the float copies that resampling makes
CONVERT_AGAIN = "Convert it from DICOM again."
DAMAGED_FILE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    OverflowError,
    NotImplementedError,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
)


class Image:
    """`volume` is in LPS order; `stored_grid` is the grid as the file has it.

    `qform` is the affine that a NIfTI header gives besides, when it puts the stored voxels elsewhere.
    `undefined` marks the voxels of `volume` that are 0 in place of a NaN or an infinity; it is None without any.
    """

    def __init__(
        self, name: str, array: np.ndarray, affine: np.ndarray, description: str = "", qform: np.ndarray | None = None
    ) -> None:
        self.undefined: np.ndarray | None = None
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
            if (undefined := ~np.isfinite(array)).any():
                array[undefined] = 0
                self.undefined = to_lps(Volume(undefined, affine)).array
        array = array.astype(array.dtype.newbyteorder("="), copy=False)
        self.name, self.description, self.qform = name, description, qform
        self.stored_grid = Grid(array.shape, affine)
        self.volume = to_lps(Volume(array, affine))

    def digest(self) -> bytes:
        """Of the voxels and their places, whatever the file's name, compression and voxel order.

        Stored cases are found by it, so changing it needs a migration of the store.
        """
        place = np.rint([*self.volume.array.shape, *(100 * self.volume.affine.ravel())]).astype("<i8")
        digest = hashlib.sha256(place.tobytes())
        digest.update(self.volume.array.ravel(order="F").data)
        return digest.digest()


def check_geometry(name: str, shape: tuple[int, ...], affine: np.ndarray | None) -> None:
    """Call before reading any voxel."""
    sides = " × ".join(map(str, shape))
    if len(shape) < 3 or min(shape) < 1 or min(shape[:3]) < 2:
        raise InputError(f"{name} is not a 3D volume: its shape is {sides}.")
    if math.prod(shape) > MOST_VOXELS:
        raise InputError(f"{name} is too large: {sides} voxels, where the limit is 1024 × 1024 × 1024.")
    if affine is None:
        raise InputError(f"{name} has no orientation, so left and right are unknown. {CONVERT_AGAIN}")
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError(f"{name} has an invalid orientation or voxel size. {CONVERT_AGAIN}")


@contextmanager
def holding(name: str, shape: tuple[int, ...]) -> Iterator[None]:
    """Around the reading of voxels: refuse at once what cannot fit in memory, and explain when it runs out."""
    needed_bytes = math.prod(shape) * _BYTES_A_VOXEL
    refusal = InputError(
        f"{name} is too large for this computer's memory: its {' × '.join(map(str, shape))} voxels need about "
        f"{needed_bytes / 1e9:.2g} GB. Resample it to about 1 mm, or use a computer with more memory."
    )
    if needed_bytes > memory_limit_bytes():
        raise refusal
    try:
        yield
    except MemoryError as error:
        raise refusal from error


@contextmanager
def reading(name: str, kind: str, *own_errors: type[Exception]) -> Iterator[None]:
    """Turn what a damaged file makes a parser raise into a message."""
    damage: tuple[type[Exception], ...] = (*DAMAGED_FILE, *own_errors)
    try:
        yield
    except PermissionError as error:
        raise InputError(f"There is no permission to read {name}.") from error
    except damage as error:
        raise InputError(
            f"{name} cannot be read: it is truncated, damaged or not {kind}. Copy or export it again."
        ) from error
