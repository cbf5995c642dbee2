"""Mostly empty volumes of bytes, kept small."""

import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, extent, uncropped, whole


@dataclass(frozen=True)
class Packed:
    """A uint8 volume that is zero outside `box`; `data` is the box's content in C order, zlib-compressed."""

    box: Box = field(hash=False)  # slices cannot be hashed before Python 3.12
    data: bytes

    @classmethod
    def of(cls, values: np.ndarray, box: Box | None = None) -> Self:
        """Pack `values`, which fill `box` of a larger volume, or all of it."""
        used = bounding_box(values) or whole((0, 0, 0))
        return cls(uncropped(used, box or whole(values.shape)), zlib.compress(values[used].tobytes(), 1))

    def values(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.data), np.uint8).reshape(extent(self.box))

    def full(self, shape: tuple[int, ...]) -> np.ndarray:
        volume = np.zeros(shape, np.uint8)
        volume[self.box] = self.values()
        return volume
