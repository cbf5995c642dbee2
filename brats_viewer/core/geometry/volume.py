"""Arrays with a place in the world."""

from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.trilinear import Cells

_SAME_PLACE_MM = 0.01  # headers store positions as float32, and qforms as rounded quaternions


@dataclass(frozen=True, eq=False)
class Grid:
    """`affine` takes voxel indices to NIfTI's world: millimetres towards the right, anterior and superior."""

    shape: tuple[int, ...]
    affine: np.ndarray

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_mm3(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3])))

    @property
    def centre(self) -> np.ndarray:
        """In homogeneous world coordinates."""
        return self.affine @ [*(np.array(self.shape) - 1) / 2, 1]

    def coincides(self, other: "Grid") -> bool:
        """Whether every voxel of the two lies at the same place."""
        farthest_apart_mm = np.abs(self.affine - other.affine) @ [*self.shape, 1]
        return self.shape == other.shape and bool(farthest_apart_mm.max() < _SAME_PLACE_MM)


def spacing_along(scan: Grid, working: Grid) -> np.ndarray:
    """The size of `scan`'s voxels in millimetres, along its axis that lies nearest to each of `working`'s."""
    cosines = np.linalg.solve(working.affine, scan.affine)[:3, :3] / scan.spacing_mm
    return scan.spacing_mm[np.abs(cosines).argmax(axis=1)]


@dataclass(frozen=True, eq=False)
class Volume:
    array: np.ndarray
    affine: np.ndarray

    @property
    def grid(self) -> Grid:
        return Grid(self.array.shape, self.affine)

    def on(self, grid: Grid, *, labels: bool = False) -> np.ndarray:
        """The values at `grid`'s voxels by world position: linear, or nearest for `labels`; zero outside."""
        if self.grid.coincides(grid):
            return self.array
        # Rounding keeps a position that is meant to be whole from taking a trace of its neighbour.
        to_source = np.round(np.linalg.inv(self.affine) @ grid.affine, 6)
        # Walking the source in the order of its memory is several times faster; NIfTI's is the reverse of numpy's.
        if abs(self.array.strides[0]) < abs(self.array.strides[2]):
            reverse = np.ix_([2, 1, 0, 3], [2, 1, 0, 3])
            return _resample(self.array.T, to_source[reverse], grid.shape[::-1], labels).T
        return _resample(self.array, to_source, grid.shape, labels)


def _resample(array: np.ndarray, to_source: np.ndarray, shape: tuple[int, ...], nearest: bool) -> np.ndarray:
    if to_source[:3, :3][~np.eye(3, dtype=bool)].any():
        return (_turned_labels if nearest else _turned)(array, to_source, shape)
    # With parallel axes, each can be done by itself.
    for axis, size in enumerate(shape):
        positions = to_source[axis, axis] * np.arange(size) + to_source[axis, 3]
        if nearest:
            array = _slices(array, axis, np.floor(positions + 0.5), np.ones(size, array.dtype))
        else:
            below, share = np.floor(positions), (positions % 1).astype(np.float32)
            blend = _slices(array, axis, below, 1 - share)
            blend += _slices(array, axis, below + 1, share)
            array = blend.astype(np.float32, copy=False)
    return array


def _turned_labels(array: np.ndarray, to_source: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    from scipy import ndimage

    return ndimage.affine_transform(array, to_source, output_shape=shape, order=0, mode="grid-constant")


def _turned(array: np.ndarray, to_source: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A plane at a time, which stays in the processor's cache."""
    padded, result = np.ascontiguousarray(np.pad(array, 1)), np.empty(shape, np.float32)
    rows, columns = np.arange(shape[1])[:, None], np.arange(shape[2])
    first_plane = [(1 + axis[3] + axis[1] * rows + axis[2] * columns).astype(np.float32) for axis in to_source[:3]]
    for index, plane in enumerate(result):
        places = (first + np.float32(index * step) for first, step in zip(first_plane, to_source[:3, 0], strict=True))
        plane[:] = Cells(padded.shape, places).values(padded)
    return result


def _slices(array: np.ndarray, axis: int, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted slices, which are zero where an index is outside the array."""
    weights = weights * ((indices >= 0) & (indices < array.shape[axis]))
    return array.take(indices.astype(int), axis, mode="clip") * np.expand_dims(
        weights, [a for a in range(3) if a != axis]
    )
