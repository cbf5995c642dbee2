"""A patient's images on a device, and the steps that several networks share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.core.geometry.boxes import Box
from brats_viewer.core.study import Sequence


@dataclass(frozen=True, eq=False)
class Inputs:
    """`images` (4, x, y, z) are cropped to the brain, in LPS order at 1 mm, and zero outside it or where missing."""

    images: torch.Tensor
    ceilings: torch.Tensor
    brain: torch.Tensor

    @classmethod
    def on(cls, device: str, images: dict[Sequence, np.ndarray], ceilings: dict[Sequence, float]) -> Self:
        brain = np.logical_or.reduce([image != 0 for image in images.values()])
        stack = np.stack([images.get(sequence, np.zeros_like(brain)) for sequence in Sequence], dtype=np.float32)
        tops = torch.tensor([ceilings.get(sequence, 0.0) for sequence in Sequence], device=device)
        return cls(torch.from_numpy(stack).to(device), tops.view(-1, 1, 1, 1), torch.from_numpy(brain).to(device))

    def standardised(self) -> torch.Tensor:
        """Clipped and z-scored over the brain: for the networks that were trained here. It uses up `images`."""
        return z_scored_(self.images.clamp_max_(self.ceilings), self.brain[None])

    def as_published(self, order: Iterable[Sequence]) -> torch.Tensor:
        """Each sequence z-scored over its own non-zero voxels: for the networks that were trained elsewhere."""
        images = self.images[[list(Sequence).index(sequence) for sequence in order]]
        return z_scored_(images, images != 0)


def z_scored_(images: torch.Tensor, tissue: torch.Tensor) -> torch.Tensor:
    """In place. `images` are zero outside `tissue`, and stay so."""
    weights, voxels = tissue.float(), (1, 2, 3)
    count = weights.sum(voxels, keepdim=True).clamp_min(1)
    images.addcmul_(weights, images.sum(voxels, keepdim=True) / count, value=-1)
    deviations = torch.stack([image.square().sum() for image in images]).view(-1, 1, 1, 1).div_(count).sqrt_()
    return images.div_(deviations.clamp_min(1e-20))


def padded(images: torch.Tensor, multiples: tuple[int, ...]) -> tuple[torch.Tensor, Box]:
    """`images` (channels, x, y, z), centred in zeros up to sides that `multiples` divide, and their box in that."""
    sides = images.shape[1:]
    extras = [-side % multiple for side, multiple in zip(sides, multiples, strict=True)]
    box = tuple(slice(extra // 2, extra // 2 + side) for extra, side in zip(extras, sides, strict=True))
    return functional.pad(images, [n for extra in reversed(extras) for n in (extra // 2, extra - extra // 2)]), box
