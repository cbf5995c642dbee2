"""The default network: a residual 3D U-Net that works at half resolution."""

import math
from collections.abc import Mapping
from functools import partial
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from brats_viewer.core.geometry.boxes import Box, bounding_box, grown, within
from brats_viewer.core.labels import Region
from brats_viewer.segmentation.inputs import Inputs, padded
from brats_viewer.segmentation.models.cards import Card, Settings
from brats_viewer.segmentation.models.checkpoints import for_inference
from brats_viewer.segmentation.networks import Advance, Found
from brats_viewer.segmentation.networks.winograd import WinogradBlock
from brats_viewer.segmentation.uncertainty import SMALLEST_WHOLE_MM3, uncertain_share

SIDE_MULTIPLE = 16
COARSE_MM = 4
"""The side of a voxel of the coarse head."""
WIDTHS = (48, 80, 128, 160)
_SEQUENCES, _REGIONS, _FOLDED = 4, 3, 8

_FLIPS = ((1, 2, 3), (1,), (2,), (3,), (1, 2), (1, 3), (2, 3))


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
        self.enter = nn.ModuleList([_block(_SEQUENCES * _FOLDED, widths[0]), *descents])
        self.encode = nn.ModuleList(_block(width, width) for width in widths)
        self.up = nn.ModuleList(nn.Conv3d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.decode = nn.ModuleList(nn.Sequential(_block(width, width), _block(width, width)) for width in widths[:-1])
        self.head = nn.Conv3d(widths[0], outputs * _FOLDED, 1)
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
    network = for_inference(build, card.weights).to(device, memory_format=layout)  # type: ignore[call-overload]
    if device == "cpu":
        for block in list(network.modules()):
            if isinstance(block, nn.Sequential) and isinstance(block[0], nn.Conv3d) and block[0].stride == (1, 1, 1):
                block[0], block[2] = WinogradBlock(block[0]), nn.Identity()
    return network


def predict(network: UNet, settings: Settings, inputs: Inputs, advance: Advance) -> Found:
    """The coarse head finds the tumour's box, and only there does the last level run.

    If that leaves much uncertain, mirrored passes over the box are averaged in.
    """
    search, tumour = settings.search, settings.outputs.index(Region.WHOLE)
    images, unpadded = padded(inputs.standardised(), (SIDE_MULTIPLE,) * 3)
    fine, coarse = network.begin(images[None])
    advance(0.5)
    suspect = network.coarse_head(coarse)[0].amax(0).sigmoid() > search["suspect"]
    cells = bounding_box(suspect.cpu().numpy())
    if cells is None:
        return Found.everywhere(images.new_zeros(len(settings.outputs), 0, 0, 0))
    cells = grown(cells, round(search["margin_mm"]) // COARSE_MM, suspect.shape)
    found = network.finish(fine[:, :, *_scaled(cells, 2)], coarse[:, :, *cells])[0].sigmoid_()
    box, disagreement = _scaled(cells, COARSE_MM), None
    if uncertain_share(found[tumour].cpu().numpy()) >= search["mirror_from_uncertain_share"]:
        flips, context = _FLIPS[: round(search["mirrored_passes"])], _widened(box, images.shape[1:])
        for done, axes in enumerate(flips):
            advance(0.6 + 0.4 * done / len(flips))
            mirrored = network(images[:, *context].flip(axes)[None])[0].flip(axes)[:, *within(box, context)].sigmoid_()
            if disagreement is None:
                disagreement = _disagreement(found[tumour] >= 0.5, mirrored[tumour] >= 0.5)
            found += mirrored
        found /= 1 + len(flips)
    inner = tuple(slice(max(b.start, u.start), min(b.stop, u.stop)) for b, u in zip(box, unpadded, strict=True))
    return Found(found[:, *within(inner, box)], within(inner, unpadded), disagreement)


def _disagreement(first: torch.Tensor, second: torch.Tensor) -> float:
    """One less their Dice, which two specks do not make large."""
    both = int(first.count_nonzero() + second.count_nonzero())
    return int((first ^ second).count_nonzero()) / max(both, 2 * SMALLEST_WHOLE_MM3)


def _scaled(box: Box, factor: int) -> Box:
    return tuple(slice(side.start * factor, side.stop * factor) for side in box)


def _widened(box: Box, shape: tuple[int, ...]) -> Box:
    """To sides that the network takes, and at least three of its deepest voxels long, within `shape`."""
    sides = []
    for side, size in zip(box, shape, strict=True):
        length = min(max(math.ceil((side.stop - side.start) / SIDE_MULTIPLE), 3) * SIDE_MULTIPLE, size)
        start = min(max((side.start + side.stop - length) // 2, 0), size - length)
        sides.append(slice(start, start + length))
    return tuple(sides)
