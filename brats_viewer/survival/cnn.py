"""The convolutions of the survival CNNs, for training and predicting alike."""

from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn

from brats_viewer.survival.images import CHANNELS, Convolution, convolution_plan

_IMAGES_AT_ONCE = 4


class Convolutions(nn.Module):
    def __init__(self, plan: tuple[Convolution, ...]) -> None:
        super().__init__()
        self.plan = plan
        channels = pairwise([CHANNELS, *(step.filters for step in plan)])
        self.layers = nn.ModuleList(
            nn.Conv3d(*sizes, step.kernel, step.stride, step.kernel // 2)
            for sizes, step in zip(channels, plan, strict=True)
        )

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """(images, side, side, side, CHANNELS) to (images, values)."""
        x = images.permute(0, 4, 1, 2, 3)
        for layer, step in zip(self.layers, self.plan, strict=True):
            x = layer(x).relu()
            if step.pool > 1:
                x = nn.functional.max_pool3d(x, step.pool)
        return x.permute(0, 2, 3, 4, 1).flatten(1)

    def weights(self) -> dict[str, np.ndarray]:
        """As a model's file holds them: kernels are (k, k, k, in, out)."""
        state = {name: tensor.numpy() for name, tensor in self.layers.state_dict().items()}
        _, _, strides, pools = np.array(self.plan).T
        weights = {"strides": strides, "pools": pools}
        for number in range(len(self.plan)):
            weights[f"convolution{number}"] = state[f"{number}.weight"].transpose(2, 3, 4, 1, 0).copy()
            weights[f"convolution{number}_bias"] = state[f"{number}.bias"]
        return weights

    @classmethod
    def from_weights(cls, weights: dict[str, np.ndarray]) -> Self:
        convolutions, state = cls(convolution_plan(weights)), {}
        for number in range(len(convolutions.plan)):
            state[f"{number}.weight"] = torch.tensor(weights[f"convolution{number}"]).permute(4, 3, 0, 1, 2)
            state[f"{number}.bias"] = torch.tensor(weights[f"convolution{number}_bias"])
        convolutions.layers.load_state_dict(state)
        return convolutions


def convolved(weights: dict[str, np.ndarray], images: np.ndarray) -> np.ndarray:
    """(images, values): what the convolutions in `weights` hand to the dense layers for each of `images`."""
    convolutions, batches = Convolutions.from_weights(weights), torch.tensor(images).split(_IMAGES_AT_ONCE)
    with torch.no_grad():
        return torch.cat([convolutions(batch) for batch in batches]).numpy()
