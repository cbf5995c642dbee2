"""One network of Wang et al.'s cascade (arXiv:1709.00382), on the weights of its TensorFlow checkpoint.

Features are (slices, channels, rows, columns). Every convolution but the fusing ones stays within a slice, so
they run as 2D ones. Batch norm takes the statistics of its input, since the authors' stored ones were never updated.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.runtime.paths import RESOURCES

LOST_SLICES = 4
"""At each end."""
SIDE_MULTIPLE = 4
_EPSILON = 1e-5
_SLAB_PIXELS = 40_000

Layer = Callable[[torch.Tensor], torch.Tensor]


def read_weights(path: Path, stage: str) -> dict[str, torch.Tensor]:
    """In TensorFlow's layout. The file is float32 tensors end to end, and an index gives their offsets and shapes."""
    values = torch.from_numpy(np.fromfile(path, "<f4"))
    index = json.loads((RESOURCES / "models" / "cascade_tensors.json").read_bytes())[stage]
    return {name: values[offset // 4 :][: math.prod(shape)].view(shape) for name, (offset, shape) in index.items()}


class AnisotropicNet:
    def __init__(self, weights: dict[str, torch.Tensor], device: str) -> None:
        self._weights = {}
        for name, tensor in weights.items():
            if tensor.ndim == 5:
                kernel = tensor[:, :, 0] if name.startswith("fuse") else tensor[0]
                tensor = kernel.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
            self._weights[name] = tensor.to(device)
        # The network for enhancing tumour stays at full resolution for longer.
        self._halves_twice = "pred1/w" not in weights

    def __call__(self, slices: torch.Tensor, on_block: Callable[[], None]) -> torch.Tensor:
        """The region's probability (slices - 8, rows, columns). `on_block` is called ten times."""

        def blocks(features: torch.Tensor, level: int, dilations: tuple[int, ...]) -> torch.Tensor:
            for number, dilation in enumerate(dilations, 1):
                features = self._residual(features, f"block{level}_{number}", dilation)
                on_block()
            return self._fuse(features, f"fuse{level}")

        fine = blocks(slices, 1, (1, 1))
        fine = blocks(self._down(fine, "downsample1") if self._halves_twice else fine, 2, (1, 1))
        middle = blocks(self._down(fine, "downsample2"), 3, (1, 2, 3))
        deep = blocks(middle, 4, (3, 2, 1))
        heads = [self._up(middle[1:-1], "pred_up2_1"), self._up(deep, "pred_up3_1")]
        if self._halves_twice:
            first = self._up(fine[2:-2], "pred_up1")
            heads = [self._up(heads[0], "pred_up2_2"), self._up(heads[1], "pred_up3_2")]
        else:
            first = functional.conv2d(fine[2:-2], self._weights["pred1/w"], padding=1)
        logits = functional.conv2d(torch.cat([first, *heads], dim=1), self._weights["final_pred/w"], padding=1)
        return (logits[:, 1] - logits[:, 0]).sigmoid_()

    def _activation(self, features: torch.Tensor, layer: str, number: int | str = "") -> Layer:
        """Batch norm by the statistics of all of `features`, then PReLU: to be applied to any of its slices."""
        gamma, beta = (self._weights[f"{layer}/bn_{number}/{part}"] for part in ("gamma", "beta"))
        slopes, (mean, variance) = self._weights[f"{layer}/prelu_acti_{number}/alpha"], _statistics(features)
        return lambda slab: functional.prelu(
            functional.batch_norm(slab, mean, variance, gamma, beta, eps=_EPSILON), slopes
        )

    def _activated_(self, features: torch.Tensor, layer: str) -> torch.Tensor:
        activate = self._activation(features, layer)
        for slab in _slabs(features):
            slab.copy_(activate(slab))
        return features

    def _residual(self, features: torch.Tensor, layer: str, dilation: int) -> torch.Tensor:
        first, second = (self._weights[f"{layer}/conv_{number}/w"] for number in range(2))
        shape = (len(features), len(first), *features.shape[2:])
        result = torch.empty(shape, device=features.device, memory_format=torch.channels_last)
        pairs = list(zip(_slabs(features), _slabs(result), strict=True))
        activate = self._activation(features, layer, 0)
        for slab, into in pairs:
            into.copy_(functional.conv2d(activate(slab), first, None, 1, dilation, dilation))
        activate = self._activation(result, layer, 1)
        for slab, into in pairs:
            into.copy_(functional.conv2d(activate(into), second, None, 1, dilation, dilation))
            # Fewer input channels are added to the middle ones.
            into.narrow(1, (into.shape[1] - slab.shape[1]) // 2, slab.shape[1]).add_(slab)
        return result

    def _fuse(self, features: torch.Tensor, name: str) -> torch.Tensor:
        """Across three slices: the volume is taken as one image, with a row for each slice."""
        as_image = features.movedim(1, -1).flatten(1, 2)[None].movedim(-1, 1)
        fused = functional.conv2d(as_image, self._weights[f"{name}_bn_prelu/conv_/w"])
        return self._activated_(
            fused[0].movedim(0, -1).unflatten(1, features.shape[2:]).movedim(-1, 1), f"{name}_bn_prelu"
        )

    def _down(self, features: torch.Tensor, name: str) -> torch.Tensor:
        kernel = self._weights[f"{name}_bn_prelu/conv_/w"]
        halved = functional.conv2d(functional.pad(features, (0, 1, 0, 1)), kernel, stride=2)
        return self._activated_(halved, f"{name}_bn_prelu")

    def _up(self, features: torch.Tensor, name: str) -> torch.Tensor:
        doubled = functional.conv_transpose2d(features, self._weights[f"{name}_bn_prelu/deconv_/w"], stride=2)
        doubled = doubled[..., :-1, :-1].contiguous(memory_format=torch.channels_last)
        return self._activated_(doubled, f"{name}_bn_prelu")


def _slabs(features: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """A CPU works on a few slices at a time, which stay in its cache and need no fresh memory."""
    return features.split(max(_SLAB_PIXELS // math.prod(features.shape[2:]), 1) if features.is_cpu else len(features))


def _statistics(features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Each channel's mean and variance. Slab by slab also because float32 cannot add up millions of values."""
    if not features.is_cpu:
        variance, mean = torch.var_mean(features, (0, 2, 3), correction=0)
        return mean, variance
    slabs, unused = _slabs(features), torch.zeros(2, features.shape[1])
    measured = [torch.batch_norm_update_stats(slab, unused[0], unused[1], 0) for slab in slabs]
    means, variances = map(torch.stack, zip(*measured, strict=True))
    shares = torch.tensor([len(slab) / len(features) for slab in slabs])
    mean = shares @ means
    return mean, shares @ (variances + (means - mean).square())
