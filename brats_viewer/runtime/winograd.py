"""A 3×3×3 convolution in a quarter of the multiplications, for CPUs.

Along the first two axes it is Winograd's F(4×4, 3×3) (Lavin and Gray, arXiv:1509.09308): 6×6 neighbouring columns of
voxels are mixed, each is convolved along its length, and the results are mixed into 4×4. Only the rounding differs.
"""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import as_strided

from brats_viewer.runtime.slabs import in_slabs

_MIX_INPUTS = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_MIX_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32) / 24
_MIX_RESULTS = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)
_TAKEN, _GIVEN, _TAPS = 6, 4, 3
_VOXELS_AT_ONCE = (
    60  # of each mixed column: enough to be worth fetching its kernel, and few enough to stay in the cache
)


class WinogradBlock:
    """A convolution with `kernel` (3, 3, 3, inputs, outputs) and `bias`, at stride and padding 1, and then any ReLU."""

    def __init__(self, kernel: np.ndarray, bias: np.ndarray, *, relu: bool = True) -> None:
        self._least = 0 if relu else -np.inf
        mixed = np.kron(_MIX_KERNEL, _MIX_KERNEL) @ kernel.reshape(_TAPS**2, -1)
        self._kernels, self._bias = mixed.reshape(_TAKEN, _TAKEN, 1, -1, len(bias)), bias

    def __call__(self, voxels: np.ndarray, plus: np.ndarray | None = None) -> np.ndarray:
        """Of `voxels` (x, y, z, inputs), which are contiguous. `plus` is added to the result."""
        result = np.empty((*voxels.shape[:3], len(self._bias)), np.float32)
        in_slabs(partial(self._convolve_slab, voxels, plus, result), range(0, len(voxels), _GIVEN))
        return result

    def _convolve_slab(self, voxels: np.ndarray, plus: np.ndarray | None, result: np.ndarray, x: int) -> None:
        """Fill four planes of `result`, from `x` on."""
        _, rows, length, inputs = voxels.shape
        outputs, tiles = len(self._bias), min(-(-_VOXELS_AT_ONCE // length), -(-rows // _GIVEN))
        planes = voxels[max(x - 1, 0) : x + _GIVEN + 1].reshape(-1, rows, length * inputs).swapaxes(0, 1)
        mix_planes = _MIX_INPUTS[:, 1 if x == 0 else 0 :][:, : planes.shape[1]]  # the planes beyond are zero

        # The columns of several tiles lie end to end, with a zero voxel before and after each.
        thirds = -(-tiles * (length + 2) // _TAPS)
        half_mixed = np.zeros((_GIVEN * tiles + 2, _TAKEN, length * inputs), np.float32)
        mixed = np.zeros((_TAKEN, _TAKEN, (_TAPS * thirds + 2) * inputs), np.float32)
        convolved = np.empty((_TAKEN, _TAKEN, _TAPS * thirds * outputs), np.float32)
        half_done = np.empty((_GIVEN, _TAKEN, convolved.shape[2]), np.float32)
        done = np.empty((_GIVEN, tiles * _GIVEN, length, outputs), np.float32)

        row, plane, number = half_mixed.strides
        tile_rows = as_strided(half_mixed, (_TAKEN, tiles, _TAKEN, length * inputs), (plane, _GIVEN * row, row, number))
        mixed_columns = _columns(mixed[..., inputs:], tiles, length, inputs)
        # A voxel with its two neighbours is one row of a matrix. Rows may not overlap, so there are three matrices.
        strides = (*mixed.strides[:2], inputs * number, _TAPS * inputs * number, number)
        neighbours = as_strided(mixed, (_TAKEN, _TAKEN, _TAPS, thirds, _TAPS * inputs), strides)
        products = convolved.reshape(_TAKEN, _TAKEN, thirds, _TAPS, outputs).swapaxes(2, 3)
        done_columns = _columns(half_done, tiles, length, outputs)
        bias = np.tile(self._bias, _TAPS * thirds)
        least = np.full((length, outputs), self._least, np.float32)  # numpy is far slower with a scalar

        for y in range(0, rows, _GIVEN * tiles):
            shared = 2 if y else 1  # rows that the last tile mixed already, or the zero one before the first
            if y:
                half_mixed[:2] = half_mixed[-2:]
            fresh = planes[y - 1 + shared : y + _GIVEN * tiles + 1]
            np.matmul(mix_planes, fresh, out=half_mixed[shared : shared + len(fresh)])
            half_mixed[shared + len(fresh) :] = 0
            np.matmul(_MIX_INPUTS, tile_rows, out=mixed_columns)
            np.matmul(neighbours, self._kernels, out=products)
            convolved[1, 1] += bias  # this column goes once into each of the sixteen
            np.matmul(_MIX_RESULTS, convolved.swapaxes(0, 1), out=half_done.swapaxes(0, 1))
            np.matmul(_MIX_RESULTS, done_columns, out=done.reshape(_GIVEN, tiles, _GIVEN, -1))
            place = np.s_[x : x + _GIVEN, y : y + _GIVEN * tiles]
            given = result[place]
            np.maximum(done[: given.shape[0], : given.shape[1]], least, out=given)
            if plus is not None:
                given += plus[place]


def _columns(lines: np.ndarray, tiles: int, length: int, channels: int) -> np.ndarray:
    """A view (planes, tiles, rows, numbers) of the columns in `lines` (planes, rows, numbers), less their padding."""
    padded = lines[..., : tiles * (length + 2) * channels].reshape(*lines.shape[:2], tiles, -1)
    return padded[..., : length * channels].swapaxes(1, 2)
