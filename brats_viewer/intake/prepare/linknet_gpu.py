"""LinkNet's layers in torch, for GPUs."""

from collections.abc import Mapping

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.intake.prepare.linknet import EPSILON
from brats_viewer.runtime.precision import plain_float32


class TorchLayers:
    def __init__(self, weights: Mapping[str, np.ndarray], device: str) -> None:
        self._weights = {name: torch.from_numpy(values).to(device) for name, values in weights.items()}
        self._device = device

    def stem(self, image: np.ndarray) -> torch.Tensor:
        x = torch.from_numpy(image).to(self._device)[None, None]
        return functional.max_pool3d(self.normalise(self.convolve(x, "init.0", 2)), 3, 2, 1)

    def convolve(self, x: torch.Tensor, name: str, stride: int = 1, *, transposed: bool = False) -> torch.Tensor:
        kernel = self._weights[f"{name}.weight"]
        with plain_float32():
            if transposed:
                return functional.conv_transpose3d(x, kernel, None, stride, 1, stride - 1)
            return functional.conv3d(x, kernel, None, stride, kernel.shape[-1] // 2)

    def normalise(self, x: torch.Tensor, plus: torch.Tensor | None = None, *, relu: bool = True) -> torch.Tensor:
        x = functional.instance_norm(x, eps=EPSILON)
        if plus is not None:
            x += plus
        return x.relu_() if relu else x

    def head(self, x: torch.Tensor) -> np.ndarray:
        kernel, bias = self._weights["tp_conv2.weight"].diff(dim=1), self._weights["tp_conv2.bias"].diff()
        with plain_float32():
            return functional.conv_transpose3d(x, kernel, bias, 2)[0, 0].cpu().numpy()
