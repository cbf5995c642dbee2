"""LinkNet's layers in numpy, for CPUs: done before torch would have loaded. Features are (x, y, z, channels)."""

from collections.abc import Mapping

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view

from brats_viewer.intake.prepare.linknet import EPSILON
from brats_viewer.runtime.slabs import in_slabs
from brats_viewer.runtime.strided import doubled, halved
from brats_viewer.runtime.winograd import WinogradBlock

_STEM_TAPS = 7
_ROW, _ROWS_AT_ONCE = 1024, 128  # numpy is slow along a few channels, so they are repeated along a row


class NumpyLayers:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = weights

    def stem(self, image: np.ndarray) -> np.ndarray:
        """The norm and the ReLU keep the order of values, so each plane is pooled as soon as it is convolved."""
        kernel = self._weights["init.0.weight"][:, 0].swapaxes(1, 2).reshape(-1, _STEM_TAPS**3)
        (planes, rows, length), channels = (side // 2 for side in image.shape), len(kernel)
        padded = np.pad(image, _STEM_TAPS // 2)
        pooled = np.empty((planes, rows // 2, length // 2, channels), np.float32)
        moments = np.empty((planes, 2, channels))

        def convolve(x: int) -> None:
            taken = padded[2 * x : 2 * x + _STEM_TAPS].swapaxes(0, 1)
            lines = np.empty((len(taken), _STEM_TAPS, _STEM_TAPS, length), np.float32)
            for parity in (0, 1):
                every_other = np.ascontiguousarray(taken[..., parity::2])
                lines[:, :, parity::2] = sliding_window_view(every_other, length, axis=2)[:, :, : 4 - parity]
            strides = (2 * lines.strides[0], *lines.strides[2:])
            plane = kernel @ as_strided(lines, (rows, _STEM_TAPS**3, length), strides)
            moments[x] = plane.sum(axis=0).sum(axis=1), np.vecdot(plane, plane).sum(axis=0)
            pooled[x] = _pooled(_pooled(plane).transpose(2, 0, 1).copy()).swapaxes(0, 1)

        in_slabs(convolve, range(planes))
        mean, mean_square = moments.sum(axis=0) / (planes * rows * length)
        return _standardised(_pooled(pooled), mean, mean_square, None, relu=True)

    def convolve(self, x: np.ndarray, name: str, stride: int = 1, *, transposed: bool = False) -> np.ndarray:
        kernel = self._weights[f"{name}.weight"].transpose(2, 3, 4, *((0, 1) if transposed else (1, 0))).copy()
        no_bias = np.zeros(kernel.shape[-1], np.float32)  # the norm would cancel it
        if len(kernel) == 1:
            return x[::stride, ::stride, ::stride] @ kernel[0, 0, 0]
        if stride == 1:
            return WinogradBlock(kernel[::-1, ::-1, ::-1] if transposed else kernel, no_bias, relu=False)(x)
        return doubled(x, kernel) if transposed else halved(x, kernel, no_bias, relu=False)

    def normalise(self, x: np.ndarray, plus: np.ndarray | None = None, *, relu: bool = True) -> np.ndarray:
        rows, channels = x.reshape(-1, _ROW), x.shape[-1]
        starts = range(0, len(rows), _ROWS_AT_ONCE)
        moments = np.empty((len(starts), 2, _ROW))

        def add_up(start: int) -> None:
            part = rows[start : start + _ROWS_AT_ONCE]
            moments[start // _ROWS_AT_ONCE] = part.sum(axis=0), np.einsum("ij,ij->j", part, part)

        in_slabs(add_up, starts)
        mean, mean_square = moments.sum(axis=0).reshape(2, -1, channels).sum(axis=1) / (x.size / channels)
        return _standardised(x, mean, mean_square, plus, relu=relu)

    def head(self, x: np.ndarray) -> np.ndarray:
        planes, rows, length, channels = x.shape
        kernel = np.diff(self._weights["tp_conv2.weight"], axis=1).reshape(channels, 2, 2, 2).transpose(1, 2, 0, 3)
        kernel, bias = kernel[:, None].copy(), np.diff(self._weights["tp_conv2.bias"])[0]
        result = np.empty((planes, 2, rows, 2, length, 2), np.float32)

        def convolve(index: int) -> None:
            np.matmul(x[index, :, None], kernel, out=result[index])
            result[index] += bias

        in_slabs(convolve, range(planes))
        return result.reshape(2 * planes, 2 * rows, 2 * length)


def _pooled(values: np.ndarray) -> np.ndarray:
    """The largest of three along the first axis, at stride 2."""
    result = np.maximum(values[::2], values[1::2])
    np.maximum(result[1:], values[1:-1:2], out=result[1:])
    return result


def _standardised(
    x: np.ndarray, mean: np.ndarray, mean_square: np.ndarray, plus: np.ndarray | None, *, relu: bool
) -> np.ndarray:
    """In place, by each channel's moments."""
    gain = ((mean_square - mean**2).clip(0) + EPSILON) ** -0.5
    scale, shift, zeros = np.tile(np.array([gain, -mean * gain, 0 * gain], np.float32), _ROW // len(gain))
    rows = x.reshape(-1, _ROW)

    def apply(start: int) -> None:
        part = rows[start : start + _ROWS_AT_ONCE]
        part *= scale
        part += shift
        if plus is not None:
            part += plus.reshape(-1, _ROW)[start : start + _ROWS_AT_ONCE]
        if relu:
            np.maximum(part, zeros, out=part)

    in_slabs(apply, range(0, len(rows), _ROWS_AT_ONCE))
    return rows.reshape(x.shape)
