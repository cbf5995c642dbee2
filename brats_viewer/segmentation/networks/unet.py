"""The default network: a residual 3D U-Net that works at half resolution. In torch, for training and GPUs."""

from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.models.checkpoints import for_inference
from brats_viewer.segmentation.networks.unet_search import COARSE_MM, FOLDED, SIDE_MULTIPLE, predict

__all__ = ["COARSE_MM", "SIDE_MULTIPLE", "WIDTHS", "UNet", "architecture_of", "load", "predict"]

WIDTHS = (48, 80, 128, 160)
_SEQUENCES, _REGIONS = 4, 3


def _block(channels_in: int, channels_out: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv3d(channels_in, channels_out, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm3d(channels_out), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Takes (batch, 4 sequences, x, y, z); gives logits of whole tumour, core, enhancing tumour and, with four
    `outputs`, the resection cavity. `widths` are the channels of each level, the finest first.

    Each 2×2×2 block of voxels becomes channels, so that no convolution runs at full resolution.
    The attributes' names are the checkpoint's.
    """

    def __init__(self, widths: tuple[int, ...] = WIDTHS, outputs: int = _REGIONS) -> None:
        super().__init__()
        descents = [_block(fine, coarse, stride=2) for fine, coarse in pairwise(widths)]
        self.enter = nn.ModuleList([_block(_SEQUENCES * FOLDED, widths[0]), *descents])
        self.encode = nn.ModuleList(_block(width, width) for width in widths)
        self.up = nn.ModuleList(nn.Conv3d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decode = nn.ModuleList(nn.Sequential(_block(width, width), _block(width, width)) for width in widths[:-1])
        self.head = nn.Conv3d(widths[0], outputs * FOLDED, 1)
        self.coarse_head = nn.Conv3d(widths[1], outputs, 1)
        nn.init.constant_(self.head.get_parameter("bias"), -3)  # most voxels are background

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.finish(*self.begin(images))

    def begin(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """All but the last level: the encoder's features at 2 mm, and the decoder's at 4 mm for `coarse_head`."""
        features, skips = _fold(images), []
        for enter, encode in zip(self.enter, self.encode, strict=True):
            features = _residual(encode, enter(features))
            skips.append(features)
        for level in range(len(self.up) - 1, 0, -1):
            features = self._ascend(level, skips[level], features)
        return skips[0], features

    def finish(self, fine: torch.Tensor, coarse: torch.Tensor) -> torch.Tensor:
        return _unfold(self.head(self._ascend(0, fine, coarse)))

    def _ascend(self, level: int, skip: torch.Tensor, below: torch.Tensor) -> torch.Tensor:
        return _residual(self.decode[level], functional.interpolate(self.up[level](below), scale_factor=2.0).add_(skip))


def architecture_of(weights: Mapping[str, torch.Tensor]) -> tuple[tuple[int, ...], int]:
    """The `widths` and `outputs` of the `UNet` that these weights fit."""
    widths = tuple(len(weights[f"enter.{level}.0.weight"]) for level in range(len(WIDTHS)))
    return widths, len(weights["coarse_head.bias"])


def _residual(layers: nn.Module, features: torch.Tensor) -> torch.Tensor:
    # Fresh memory costs more than the sum itself, but training needs the summands kept.
    return layers(features) + features if torch.is_grad_enabled() else layers(features).add_(features)


def _fold(images: torch.Tensor) -> torch.Tensor:
    """(n, c, x, y, z) to (n, 8c, x/2, y/2, z/2), laid out channels-last."""
    blocks = images.unflatten(4, (-1, 2)).unflatten(3, (-1, 2)).unflatten(2, (-1, 2))
    # Two copies with long inner loops are several times quicker than one whose inner loop is two voxels long.
    return blocks.permute(0, 1, 3, 5, 7, 2, 4, 6).flatten(1, 4).movedim(1, 4).contiguous().movedim(4, 1)


def _unfold(folded: torch.Tensor) -> torch.Tensor:
    blocks = folded.unflatten(1, (-1, 2, 2, 2)).permute(0, 1, 5, 2, 6, 3, 7, 4)
    return blocks.reshape(*blocks.shape[:2], *(2 * side for side in folded.shape[2:]))


def load(card: Card, device: str) -> UNet:
    # Metal's 3D convolutions take the default layout only.
    layout = torch.contiguous_format if device == "mps" else torch.channels_last_3d
    build = partial(UNet, outputs=len(card.settings.outputs), **card.settings.architecture)
    return for_inference(build, card.weights).to(device, memory_format=layout)  # type: ignore[call-overload]
