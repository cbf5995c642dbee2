"""What each format's reader gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.image import Image, check_geometry


@dataclass(frozen=True, eq=False)
class VolumeFile:
    """`shape` has the three spatial axes first. `read_array` gives that shape."""

    name: str
    shape: tuple[int, ...]
    affine: np.ndarray | None
    read_array: Callable[[], np.ndarray]
    description: str = ""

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
        array = self.read_array()
        if array.dtype.kind not in "iuf":
            raise InputError(f"{self.name} holds colour or complex values, not a grey-scale image.")
        volume = array.reshape(*self.shape[:3], -1, order="A")[..., channel or 0]
        return Image(self.name, volume, self.grid.affine, self.description)
