"""Linear interpolation in a volume. scipy's general spline routines take several times as long."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np


class Cells:
    """The eight voxels round each of some places in a C-ordered volume of `shape`.

    `places` are three float32 arrays of one shape, in voxels. They are overwritten, and kept within the volume.
    """

    def __init__(self, shape: tuple[int, ...], places: Iterable[np.ndarray]) -> None:
        self._strides = (shape[1] * shape[2], shape[2], 1)
        self._shares = list(places)
        first = np.zeros(self._shares[0].shape, np.int32)
        for share, size, stride in zip(self._shares, shape, self._strides, strict=True):
            share.clip(0, size - 1, out=share)
            below = np.minimum(np.floor(share), size - 2)
            share -= below
            first += below.astype(np.int32) * stride
        self._first = first.astype(np.intp)

    def values(self, volume: np.ndarray) -> np.ndarray:
        """As float32."""
        return self._blended(volume.reshape(-1), 0, 0, with_slopes=False)[0]

    @cached_property
    def nearest(self) -> np.ndarray:
        """The index of each place's nearest voxel in the flattened volume."""
        steps = ((share >= 0.5) * np.int32(stride) for share, stride in zip(self._shares, self._strides, strict=True))
        return self._first + sum(steps)

    def values_and_slopes(self, volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes (3, ...) are per voxel, along each axis."""
        values, *slopes = self._blended(volume.reshape(-1), 0, 0, with_slopes=True)
        return values, np.array(slopes[::-1])

    def _blended(self, flat: np.ndarray, axis: int, offset: int, *, with_slopes: bool) -> list[np.ndarray]:
        """The values blended along `axis` and the later ones, then the slopes along those, the last axis first."""
        if axis == len(self._strides):
            return [flat[offset:].take(self._first, mode="wrap").astype(np.float32, copy=False)]
        nearer = self._blended(flat, axis + 1, offset, with_slopes=with_slopes)
        farther = self._blended(flat, axis + 1, offset + self._strides[axis], with_slopes=with_slopes)
        slope = [farther[0] - nearer[0]] if with_slopes else []
        for near, far in zip(nearer, farther, strict=True):
            far -= near
            far *= self._shares[axis]
            near += far
        return nearer + slope
