"""Read an array on a tilted plane."""

import numpy as np

from brats_viewer.core.geometry.trilinear import Cells


class PlaneSampler:
    """The pixel (row, column) is at `first + row * down + column * across` in an array of `shape`. Outside it is 0."""

    def __init__(
        self, shape: tuple[int, ...], first: np.ndarray, across: np.ndarray, down: np.ndarray, size: tuple[int, int]
    ) -> None:
        rows, columns = np.arange(size[0])[:, None], np.arange(size[1])
        self._inside, places = np.ones(size, bool), []
        for axis, side in enumerate(shape):
            along = (first[axis] + rows * down[axis]).astype(np.float32) + (columns * across[axis]).astype(np.float32)
            self._inside &= (along >= -0.5) & (along < side - 0.5)
            places.append(along)
        self._cells = Cells(shape, places)

    def nearest(self, array: np.ndarray) -> np.ndarray:
        return array.reshape(-1).take(self._cells.nearest) * self._inside

    def linear(self, array: np.ndarray) -> np.ndarray:
        return self._cells.values(array) * self._inside
