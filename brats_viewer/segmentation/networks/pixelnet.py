"""Islam et al.'s batch-normalised PixelNet (BraTS 2018), at half of VGG-16's width. It sees one axial slice."""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from brats_viewer.segmentation.checkpoints import for_inference
from brats_viewer.segmentation.inputs import Inputs, on_padded
from brats_viewer.segmentation.networks import Advance, part

_STAGES = ((32, 2), (64, 2), (128, 3), (256, 3), (256, 3), (128, 5))  # width and pixel-blocks, 18 in all
_SIDE_MULTIPLE = 2 ** (len(_STAGES) - 1)
_HIDDEN, _CLASSES = 128, 4


def _pixel_block(channels_in: int, channels_out: int) -> nn.Sequential:
    convolution = nn.Conv2d(channels_in, channels_out, 3, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(channels_out), nn.ReLU(inplace=True))


class PixelNet(nn.Module):
    """Takes (slices, 4 sequences, x, y); gives logits of background, oedema, necrosis and enhancing tumour.

    A pixel's hypercolumn is every stage's output, interpolated at that pixel. The attributes' names are the
    checkpoint's.
    """

    def __init__(self) -> None:
        super().__init__()
        widths = [width for width, _ in _STAGES]
        self.stages = nn.ModuleList(
            nn.Sequential(_pixel_block(before, width), *(_pixel_block(width, width) for _ in range(blocks - 1)))
            for before, (width, blocks) in zip([4, *widths], _STAGES, strict=False)
        )
        first, second, last = nn.Linear(sum(widths), _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _CLASSES)
        self.mlp = nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True), last)

    def forward(self, slices: torch.Tensor, pixels: torch.Tensor) -> torch.Tensor:
        """For training: logits (slices, n, 4) at `pixels` (slices, n), which index the flattened slice."""
        rows, columns = slices.shape[2:]
        places = torch.stack([(pixels % columns + 0.5) / columns, (pixels // columns + 0.5) / rows], dim=-1)
        grid = 2 * places[:, None] - 1
        parts = [
            functional.grid_sample(features.float(), grid, padding_mode="border", align_corners=False)
            for features in self._features(slices)
        ]
        return self.mlp(torch.cat(parts, dim=1)[:, :, 0].mT)

    def everywhere(self, slices: torch.Tensor) -> torch.Tensor:
        """Logits (slices, x, y, 4) of every pixel, without ever building the 864 channels of the hypercolumns.

        The MLP's first layer commutes with interpolation, so each stage goes through it at its own resolution.
        Interpolating and adding up the stages is then a matrix product along each axis.
        """
        rows, columns = slices.shape[2:]
        weights = self.mlp[0].get_parameter("weight").split([width for width, _ in _STAGES], dim=1)
        finest, *coarser = (features.movedim(1, -1) for features in self._features(slices))
        widened = [
            _interpolation(features.shape[2], columns, slices) @ functional.linear(features, weight)
            for features, weight in zip(coarser, weights[1:], strict=True)
        ]
        along_rows = torch.cat([_interpolation(stage.shape[1], rows, slices) for stage in widened], dim=1)
        hidden = functional.linear(finest, weights[0], self.mlp[0].get_parameter("bias"))
        hidden.flatten(2).baddbmm_(along_rows.expand(len(slices), -1, -1), torch.cat(widened, dim=1).flatten(2))
        return self.mlp[1:](hidden)

    def _features(self, slices: torch.Tensor) -> list[torch.Tensor]:
        features: list[torch.Tensor] = []
        for stage in self.stages:
            features.append(stage(functional.max_pool2d(features[-1], 2) if features else slices))
        return features


def _interpolation(coarse: int, fine: int, like: torch.Tensor) -> torch.Tensor:
    """The (fine, coarse) matrix of linear interpolation. Its entries are 64ths, exact in bfloat16 too."""
    identity = torch.eye(coarse, device=like.device)[None]
    return functional.interpolate(identity, fine, mode="linear")[0].T.to(like.dtype)


def load(path: Path, device: str, precision: torch.dtype) -> PixelNet:
    return for_inference(PixelNet, path).to(device, precision, memory_format=torch.channels_last)  # type: ignore[call-overload]


def predict(network: PixelNet, inputs: Inputs, thorough: bool, advance: Advance) -> torch.Tensor:
    images = inputs.standardised().to(next(network.parameters()).dtype)
    if not thorough:
        return _probabilities(network, images, advance)
    mirrored = _probabilities(network, images.flip(1), part(advance, 0, 0.5)).flip(1)
    return mirrored.lerp_(_probabilities(network, images, part(advance, 0.5, 1)), 0.5)


def _probabilities(network: PixelNet, images: torch.Tensor, advance: Advance) -> torch.Tensor:
    def run(padded: torch.Tensor) -> torch.Tensor:
        # Few slices at a time stay in a CPU's cache.
        batches, logits = padded.permute(3, 1, 2, 0).contiguous().split(2 if padded.is_cpu else 32), []
        for batch in batches:
            logits.append(network.everywhere(batch.movedim(-1, 1)))
            advance(len(logits) / len(batches))
        return torch.cat(logits).permute(3, 1, 2, 0).contiguous()

    logits = on_padded(run, images, (_SIDE_MULTIPLE, _SIDE_MULTIPLE, 1)).float()
    # The best class inside a region against the best outside it: over one half exactly where that class wins.
    return torch.stack([logits[first:].amax(0) - logits[:first].amax(0) for first in (1, 2, 3)]).sigmoid_()
