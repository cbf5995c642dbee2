"""The U-Net in numpy, for CPUs: quicker than in torch, and ready a second sooner. Only the rounding differs.

Inside, features are (x, y, z, channels). The methods take and give views that are shaped as those of `UNet`.
"""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.runtime.slabs import in_slabs
from brats_viewer.runtime.strided import halved
from brats_viewer.runtime.winograd import WinogradBlock
from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.networks.unet_search import FOLDED, predict

__all__ = ["CpuUNet", "load", "predict"]

Weights = Mapping[str, np.ndarray]
Layer = tuple[np.ndarray, np.ndarray]
"""A kernel whose last axes are inputs and outputs, and a bias."""
_NORM_EPSILON = 1e-5  # torch's


class CpuUNet:
    """With the `weights` of a `UNet` of these `widths` and `outputs`. Raises `KeyError` or `ValueError` for others."""

    def __init__(self, weights: Weights, widths: list[int], outputs: int) -> None:
        steps = list(enumerate(pairwise(widths)))
        self._enter = WinogradBlock(*_block(weights, "enter.0", len(Sequence) * FOLDED, widths[0]))
        self._down = [_block(weights, f"enter.{level + 1}", fine, coarse) for level, (fine, coarse) in steps]
        self._encode = [
            WinogradBlock(*_block(weights, f"encode.{level}", width, width)) for level, width in enumerate(widths)
        ]
        self._up = [_pointwise(weights, f"up.{level}", coarse, fine) for level, (fine, coarse) in steps]
        self._decode = [
            [WinogradBlock(*_block(weights, f"decode.{level}.{number}", width, width)) for number in (0, 1)]
            for level, width in enumerate(widths[:-1])
        ]
        self._head = _pointwise(weights, "head", widths[0], outputs * FOLDED)
        self._coarse_head = _pointwise(weights, "coarse_head", widths[1], outputs)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return self.finish(*self.begin(images))

    def begin(self, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        skips: list[np.ndarray] = []
        for level, encode in enumerate(self._encode):
            features = halved(skips[-1], *self._down[level - 1]) if level else self._enter(_folded(images[0]))
            skips.append(encode(features, plus=features))
        features = skips[-1]
        for level in range(len(self._up) - 1, 0, -1):
            features = self._ascend(level, skips[level], features)
        return _as_batch(skips[0]), _as_batch(features)

    def coarse_head(self, coarse: np.ndarray) -> np.ndarray:
        kernel, bias = self._coarse_head
        return np.ascontiguousarray(_as_batch(_channels_last(coarse) @ kernel + bias))

    def finish(self, fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
        return _unfolded(self._ascend(0, _channels_last(fine), _channels_last(coarse)), *self._head)[None]

    def _ascend(self, level: int, skip: np.ndarray, below: np.ndarray) -> np.ndarray:
        first, second = self._decode[level]
        features = _joined(skip, below, *self._up[level])
        return second(first(features), plus=features)


def load(card: Card, device: str) -> CpuUNet:
    name, settings = card.weights.name, card.settings
    try:
        weights = {key: values.astype(np.float32) for key, values in load_file(card.weights).items()}
    except (SafetensorError, OSError, TypeError) as error:
        raise InputError(f"{name} is not a safetensors file, or it is damaged.") from error
    if not all(np.isfinite(values).all() for values in weights.values()):
        raise InputError(f"{name} holds weights that are not numbers.")
    try:
        return CpuUNet(weights, settings.architecture["widths"], len(settings.outputs))
    except (KeyError, ValueError) as error:
        raise InputError(f"The weights in {name} do not fit the UNet network.") from error


def _block(weights: Weights, name: str, inputs: int, outputs: int) -> Layer:
    """A 3×3×3 convolution with its batch norm folded in."""
    gain, shift, mean, variance = (
        weights[f"{name}.1.{part}"].reshape(outputs) for part in ("weight", "bias", "running_mean", "running_var")
    )
    scale = gain / np.sqrt(variance + _NORM_EPSILON)
    kernel = weights[f"{name}.0.weight"].reshape(outputs, inputs, 3, 3, 3).transpose(2, 3, 4, 1, 0)
    return np.multiply(kernel, scale, order="C"), shift - mean * scale


def _pointwise(weights: Weights, name: str, inputs: int, outputs: int) -> Layer:
    return weights[f"{name}.weight"].reshape(outputs, inputs).T.copy(), weights[f"{name}.bias"].reshape(outputs)


def _as_batch(features: np.ndarray) -> np.ndarray:
    return np.moveaxis(features, -1, 0)[None]


def _channels_last(batch: np.ndarray) -> np.ndarray:
    return np.moveaxis(batch[0], 0, -1)


def _folded(images: np.ndarray) -> np.ndarray:
    """Each 2×2×2 block of `images` (sequences, x, y, z) as the channels of one voxel."""
    sequences, (planes, rows, length) = len(images), (side // 2 for side in images.shape[1:])
    blocks = images.reshape(sequences, planes, 2, rows, 2, length, 2).transpose(1, 0, 2, 4, 6, 3, 5)
    result = np.empty((planes, rows, length, sequences * FOLDED), np.float32)

    def fold(x: int) -> None:
        result[x] = np.moveaxis(blocks[x].reshape(-1, rows, length), 0, -1)

    in_slabs(fold, range(planes))
    return result


def _joined(skip: np.ndarray, below: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """`skip` plus the pointwise convolution of `below`, whose voxels are twice as large."""
    result = np.empty(skip.shape, np.float32)

    def join(x: int) -> None:
        enlarged = (below[x] @ kernel + bias).repeat(2, axis=1).repeat(2, axis=0)
        np.add(skip[2 * x : 2 * x + 2], enlarged, out=result[2 * x : 2 * x + 2])

    in_slabs(join, range(len(below)))
    return result


def _unfolded(features: np.ndarray, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """The pointwise convolution of `features`, whose channels are 2×2×2 blocks, as (outputs, x, y, z)."""
    (planes, rows, length, _), outputs = features.shape, len(bias) // FOLDED
    result = np.empty((outputs, planes, 2, rows, 2, length, 2), np.float32)

    def unfold(x: int) -> None:
        blocks = kernel.T @ features[x].reshape(rows * length, -1).T + bias[:, None]
        for k in range(2):  # or numpy's inner loop would be two voxels long
            result[:, x, ..., k] = blocks.reshape(outputs, 2, 2, 2, rows, length)[:, :, :, k].swapaxes(2, 3)

    in_slabs(unfold, range(planes))
    return result.reshape(outputs, 2 * planes, 2 * rows, 2 * length)
