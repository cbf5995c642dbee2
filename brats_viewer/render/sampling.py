"""Read an array on a tilted plane. scipy's general routines take several times as long as a slice step may."""

import numpy as np


class PlaneSampler:
    """The pixel (row, column) is at `first + row * down + column * across` in an array of `shape`. Outside it is 0."""

    def __init__(
        self, shape: tuple[int, ...], first: np.ndarray, across: np.ndarray, down: np.ndarray, size: tuple[int, int]
    ) -> None:
        rows, columns = np.arange(size[0])[:, None], np.arange(size[1])
        self._strides = (shape[1] * shape[2], shape[2], 1)
        self._inside = np.ones(size, bool)
        self._below, self._nearest = np.zeros(size, np.int32), np.zeros(size, np.int32)
        self._shares = []
        for axis, stride in enumerate(self._strides):
            places = (first[axis] + rows * down[axis]).astype(np.float32) + (columns * across[axis]).astype(np.float32)
            self._inside &= (places >= -0.5) & (places < shape[axis] - 0.5)
            places.clip(0, shape[axis] - 1.001, out=places)
            whole = np.floor(places)
            places -= whole
            self._shares.append(places)
            self._below += whole.astype(np.int32) * stride
            self._nearest += (places >= 0.5) * np.int32(stride)
        self._nearest += self._below

    def nearest(self, array: np.ndarray) -> np.ndarray:
        return array.reshape(-1).take(self._nearest) * self._inside

    def linear(self, array: np.ndarray) -> np.ndarray:
        flat, below = array.reshape(-1), self._below.astype(np.intp)

        def blended(axis: int, offset: int) -> np.ndarray:
            if axis == len(self._strides):
                return flat[offset:].take(below).astype(np.float32, copy=False)
            near, far = blended(axis + 1, offset), blended(axis + 1, offset + self._strides[axis])
            far -= near
            far *= self._shares[axis]
            return np.add(near, far, out=near)

        return blended(0, 0) * self._inside
