"""Find the brain in a T1-weighted head with deepbet's two networks (Fisch et al. 2024; MIT licence).

One finds the brain's box at low resolution, and the other outlines the brain in that box. Both are LinkNets.
"""

from functools import cache

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from brats_viewer.core.geometry.boxes import bounding_box, extent
from brats_viewer.core.geometry.pieces import largest_piece
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.runtime.progress import Progress

WEIGHTS_FILE = RESOURCES / "models" / "deepbet.safetensors"
_BOX_MARGIN = 0.1


@torch.inference_mode()
def find_brain(head: np.ndarray, progress: Progress) -> tuple[np.ndarray, float]:
    """The brain in an LPS volume, and the share of its voxels that the network was unsure of."""
    progress("Removing the skull", 0.65)
    image = torch.from_numpy(np.ascontiguousarray(head[::-1, ::-1], np.float32))  # the networks take RAS
    small = _resized(image, (128,) * 3)
    limits = np.percentile(small.numpy(), [0.5, 99.5])
    brain = np.zeros(head.shape, bool)
    found = bounding_box(largest_piece((_log_odds("box", small, limits) > 0).numpy()))
    if found is None:
        return brain, 1.0
    box = tuple(
        slice(max(int((side.start - margin) * size / 128), 0), min(int((side.stop + margin) * size / 128), size))
        for side, size, margin in zip(found, head.shape, _BOX_MARGIN * np.array(extent(found)), strict=True)
    )
    progress("Removing the skull", 0.7)
    odds = _resized(_log_odds("brain", _resized(image[box], (256,) * 3), limits), extent(box)).numpy()
    outside = largest_piece(np.pad(~largest_piece(odds > 0), 1, constant_values=True))
    brain[box] = ~outside[1:-1, 1:-1, 1:-1]
    return brain[::-1, ::-1].copy(), int(np.count_nonzero(np.abs(odds) < 2)) / (int(np.count_nonzero(brain)) or 1)


def _resized(volume: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    return functional.interpolate(volume[None, None], shape, mode="nearest-exact")[0, 0]


@cache
def _weights() -> dict[str, torch.Tensor]:
    return {name: tensor.float() for name, tensor in load_file(WEIGHTS_FILE).items()}


def _log_odds(network: str, image: torch.Tensor, limits: np.ndarray) -> torch.Tensor:
    weights = _weights()

    def layer(x: torch.Tensor, name: str, stride: int = 1, *, transposed: bool = False) -> torch.Tensor:
        """A convolution and an instance norm, which cancels any bias."""
        kernel = weights[f"{network}.{name}.weight"]
        if transposed:
            return functional.instance_norm(functional.conv_transpose3d(x, kernel, None, stride, 1, stride - 1))
        return functional.instance_norm(functional.conv3d(x, kernel, None, stride, kernel.shape[-1] // 2))

    def residual(x: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        shortcut = x if stride == 1 else layer(x, f"{name}.downsample.0", stride)
        return (layer(layer(x, f"{name}.double_conv.0", stride).relu_(), f"{name}.double_conv.3") + shortcut).relu_()

    image = image.clamp(*limits.tolist())
    image = (image - image.mean()) * (0.226 / (float(image.std()) or 1)) + 0.449
    x = functional.max_pool3d(layer(image[None, None].float(), "init.0", 2).relu_(), 3, 2, 1)
    skips, strides = [], (1, 2, 2, 2)
    for level, stride in enumerate(strides):
        skips.append(x)
        x = residual(residual(x, f"down{level}.block1", stride), f"down{level}.block2", 1)
    for level, stride in enumerate(reversed(strides)):
        x = layer(layer(x, f"up{level}.conv1.0").relu_(), f"up{level}.tp_conv.0", stride, transposed=True).relu_()
        x = layer(x, f"up{level}.conv2.0").relu_() + skips.pop()
    x = layer(layer(x, "tp_conv1.0", 2, transposed=True).relu_(), "conv.0").relu_()
    kernel, bias = (weights[f"{network}.tp_conv2.{part}"] for part in ("weight", "bias"))
    return functional.conv_transpose3d(x, kernel.diff(dim=1), bias.diff(), stride=2)[0, 0]
