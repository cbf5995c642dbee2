"""3×3×3 convolutions at stride 2, for CPUs. Voxels are (x, y, z, channels), and kernels (3, 3, 3, inputs, outputs)."""

from itertools import product

import numpy as np

from brats_viewer.runtime.slabs import in_slabs

_TAPS_BY_PARITY = (((0, 1),), ((0, 2), (1, 0)))
"""For an even and an odd output of a transposed convolution: each input's offset, and the tap that it comes through."""


def halved(voxels: np.ndarray, kernel: np.ndarray, bias: np.ndarray, *, relu: bool = True) -> np.ndarray:
    """Only the first plane, row and voxel reach into the padding."""
    planes, rows, length = (side // 2 for side in voxels.shape[:3])
    result = np.empty((planes, rows, length, len(bias)), np.float32)

    def convolve(x: int) -> None:
        result[x] = bias
        for i, j in product(range(0 if x else 1, 3), range(3)):
            total = result[x, 0 if j else 1 :]
            taken = voxels[2 * x + i - 1, (j + 1) % 2 :: 2][: len(total)]
            pairs = taken.reshape(len(total), length, 2 * voxels.shape[3])
            total += pairs @ kernel[i, j, 1:].reshape(-1, len(bias))
            total[:, 1:] += taken[:, 1:-1:2] @ kernel[i, j, 0]
        if relu:
            np.maximum(result[x], 0, out=result[x])

    in_slabs(convolve, range(planes))
    return result


def doubled(voxels: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """The transposed convolution, with the padding that makes each side twice as long."""
    (planes, rows, length, inputs), outputs = voxels.shape, kernel.shape[-1]
    # Along the last axis, a voxel and the next give an even and an odd output, which lie side by side.
    paired = np.block([[kernel[:, :, 1], kernel[:, :, 2]], [np.zeros_like(kernel[:, :, 0]), kernel[:, :, 0]]])
    result = np.empty((planes, 2, rows, 2, length, 2 * outputs), np.float32)

    def convolve(x: int) -> None:
        taken, pairs = voxels[x : x + 2], np.zeros((2, rows + 1, length, 2 * inputs), np.float32)
        pairs[: len(taken), :rows, :, :inputs] = taken
        pairs[: len(taken), :rows, :-1, inputs:] = taken[:, :, 1:]
        for (a, x_taps), (b, y_taps) in product(enumerate(_TAPS_BY_PARITY), repeat=2):
            first, *others = (pairs[dx, dy : dy + rows] @ paired[i, j] for (dx, i), (dy, j) in product(x_taps, y_taps))
            result[x, a, :, b] = sum(others, first)

    in_slabs(convolve, range(planes))
    return result.reshape(2 * planes, 2 * rows, 2 * length, outputs)
