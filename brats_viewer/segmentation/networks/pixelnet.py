"""Islam et al.'s batch-normalised PixelNet (BraTS 2018), at half of VGG-16's width. It sees one axial slice."""

from functools import lru_cache
from itertools import product

import torch
from torch import nn
from torch.nn import functional

from brats_viewer.segmentation.inputs import Inputs, padded
from brats_viewer.segmentation.models.cards import Card, InferenceSettings, Network, built_in_texts
from brats_viewer.segmentation.models.checkpoints import for_inference
from brats_viewer.segmentation.networks import Advance, Found

_STAGES = 6
_SIDE_MULTIPLE = 2 ** (_STAGES - 1)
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
        architecture = built_in_texts()[Network.PIXELNET]["settings"]["architecture"]
        self._widths = widths = architecture["widths"]
        self.stages = nn.ModuleList(
            nn.Sequential(_pixel_block(before, width), *(_pixel_block(width, width) for _ in range(blocks - 1)))
            for before, width, blocks in zip([4, *widths], widths, architecture["blocks"], strict=False)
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

    def classify(self, slices: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        """Logits (n, 4) of the pixels where `wanted` (slices, x, y) holds, without building their hypercolumns.

        The MLP's first layer commutes with interpolation, so each stage goes through it at its own resolution.
        A pixel then adds up its four neighbours in each stage.
        """
        weights = self.mlp[0].get_parameter("weight").split(self._widths, dim=1)
        finest, *coarser = (features.movedim(1, -1) for features in self._features(slices))
        table = torch.cat([functional.linear(f, w).flatten(1, 2) for f, w in zip(coarser, weights[1:], strict=True)], 1)
        slice_of, pixel = wanted.flatten(1).nonzero(as_tuple=True)
        neighbours, shares = (known[pixel] for known in _neighbours(*slices.shape[2:], slices.device))
        rows = neighbours + slice_of[:, None] * table.shape[1]
        hidden = functional.linear(finest[wanted], weights[0], self.mlp[0].get_parameter("bias"))
        hidden += functional.embedding_bag(rows, table.flatten(0, 1).float(), mode="sum", per_sample_weights=shares)
        return self.mlp[1:](hidden)

    def _features(self, slices: torch.Tensor) -> list[torch.Tensor]:
        features: list[torch.Tensor] = []
        for stage in self.stages:
            features.append(stage(functional.max_pool2d(features[-1], 2) if features else slices))
        return features


@lru_cache(1)
def _neighbours(rows: int, columns: int, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """For each pixel, its 20 neighbours in the five coarser stages laid end to end, and their bilinear shares."""
    places, shares, first = [], [], 0
    for scale in (2**stage for stage in range(1, _STAGES)):
        for (row, row_share), (column, column_share) in product(_beside(rows, scale), _beside(columns, scale)):
            places.append(first + row[:, None] * (columns // scale) + column)
            shares.append(row_share[:, None] * column_share)
        first += (rows // scale) * (columns // scale)
    return torch.stack(places, -1).flatten(0, 1).to(device), torch.stack(shares, -1).flatten(0, 1).to(device)


def _beside(size: int, scale: int) -> list[tuple[torch.Tensor, torch.Tensor]]:
    position = ((torch.arange(size) + 0.5) / scale - 0.5).clamp(0, size // scale - 1)
    return [(position.floor().long(), 1 - position.frac()), (position.ceil().long(), position.frac())]


def load(card: Card, device: str) -> PixelNet:
    return for_inference(PixelNet, card.weights).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def predict(network: PixelNet, settings: InferenceSettings, inputs: Inputs, advance: Advance) -> Found:
    images, unpadded = padded(inputs.standardised(), (_SIDE_MULTIPLE, _SIDE_MULTIPLE, 1))
    slices = images.permute(3, 1, 2, 0).contiguous().movedim(-1, 1)
    brain, found = slices.any(dim=1), []
    step = 2 if slices.is_cpu else 32  # few slices at a time stay in a CPU's cache
    for first in range(0, len(slices), step):
        advance(first / len(slices))
        found.append(network.classify(slices[first : first + step], brain[first : first + step]))
    logits = torch.cat(found).T.contiguous()
    probabilities = logits.new_zeros(_CLASSES - 1, *brain.shape)
    for region, inner in zip(probabilities, range(1, _CLASSES), strict=True):
        # The best class inside the region against the best outside it: over one half exactly where the first wins.
        region[brain] = (logits[inner:].amax(0) - logits[:inner].amax(0)).sigmoid_()
    return Found.everywhere(probabilities.movedim(1, -1)[:, *unpadded])
