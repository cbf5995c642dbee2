"""What each format's reader gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.image import Image, check_geometry, holding
from brats_viewer.intake.prepare.grid import SIDE_LIMITS_MM

_UNITS_MM = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), 1000.0),
    **dict.fromkeys(("cm", "centimeter", "centimeters", "centimetre", "centimetres"), 10.0),
    **dict.fromkeys(("um", "μm", "micron", "microns", "micrometer", "micrometers"), 0.001),
}


@dataclass(frozen=True, eq=False)
class VolumeFile:
    """`shape` has the three spatial axes first. `read_array` gives that shape. `qform` is as an `Image`'s."""

    name: str
    shape: tuple[int, ...]
    affine: np.ndarray | None
    read_array: Callable[[], np.ndarray]
    description: str = ""
    qform: np.ndarray | None = None

    def __post_init__(self) -> None:
        check_geometry(self.name, self.shape, self.affine)

    @property
    def grid(self) -> Grid:
        return Grid(self.shape[:3], np.asarray(self.affine))

    @property
    def channels(self) -> int:
        return math.prod(self.shape[3:])

    def read(self, channel: int | None = None) -> Image:
        if channel is None and self.channels > 1:
            raise InputError(f"{self.name} is not a single 3D volume: it holds {self.channels}.")
        with holding(self.name, self.shape):
            array = self.read_array()
            if array.dtype.kind not in "iuf":
                raise InputError(f"{self.name} holds colour or complex values, not a grey-scale image.")
            volume = array.reshape(*self.shape[:3], -1, order="A")[..., channel or 0]
            return Image(self.name, volume, self.grid.affine, self.description, self.qform)


def in_millimetres(affine: np.ndarray, shape: tuple[int, ...], unit: str) -> np.ndarray:
    """`affine` is in `unit`. That is believed only if it gives a head's size: writers also mislabel millimetres."""
    unit_mm = _UNITS_MM.get(unit.casefold(), 1)
    longest_mm = unit_mm * (np.linalg.norm(affine[:3, :3], axis=0) * (*shape, 1, 1)[:3]).max()
    shortest, longest = SIDE_LIMITS_MM
    return np.diag([unit_mm] * 3 + [1]) @ affine if shortest <= longest_mm <= longest else affine
