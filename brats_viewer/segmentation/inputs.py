"""A patient's images, and the steps that several networks share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from brats_viewer.core.geometry.boxes import Box
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.arrays import Array, library_of, zeros_beside


@dataclass(frozen=True, eq=False)
class Inputs:
    """`images` (4, x, y, z) are cropped to the brain, in LPS order at 1 mm, and zero outside it or where missing."""

    images: Array
    ceilings: Array
    brain: Array

    @classmethod
    def of(cls, images: dict[Sequence, np.ndarray], ceilings: dict[Sequence, float]) -> Self:
        """As numpy's arrays."""
        brain = np.logical_or.reduce([image != 0 for image in images.values()])
        stack = np.empty((len(Sequence), *brain.shape), np.float32)
        for channel, sequence in zip(stack, Sequence, strict=True):
            channel[...] = images.get(sequence, 0)
        tops = np.array([ceilings.get(sequence, 0) for sequence in Sequence], np.float32)
        return cls(stack, tops.reshape(-1, 1, 1, 1), brain)

    def on(self, device: str) -> Self:
        """As torch's tensors on `device`."""
        import torch

        return type(self)(*(torch.from_numpy(array).to(device) for array in (self.images, self.ceilings, self.brain)))

    def standardised(self) -> Array:
        """Clipped and z-scored over the brain: for the networks that were trained here. It uses up `images`."""
        library_of(self.images).minimum(self.images, self.ceilings, out=self.images)
        for image in self.images:
            _z_score(image, self.brain)
        return self.images

    def as_published(self, order: Iterable[Sequence]) -> Array:
        """Each sequence z-scored over its own non-zero voxels: for the networks that were trained elsewhere."""
        images = self.images[[list(Sequence).index(sequence) for sequence in order]]
        for image in images:
            _z_score(image, image != 0)
        return images


def _z_score(image: Array, tissue: Array) -> None:
    """In place. `image` is zero outside `tissue`, and stays so."""
    count = max(int(library_of(tissue).count_nonzero(tissue)), 1)
    image -= float(image.sum()) / count
    image *= tissue
    image /= max(math.sqrt(float((image * image).sum()) / count), 1e-20)


def padded(images: Array, multiples: tuple[int, ...]) -> tuple[Array, Box]:
    """`images` (channels, x, y, z), centred in zeros up to sides that `multiples` divide, and their box in that."""
    channels, *sides = images.shape
    extras = [-side % multiple for side, multiple in zip(sides, multiples, strict=True)]
    box = tuple(slice(extra // 2, extra // 2 + side) for extra, side in zip(extras, sides, strict=True))
    result = zeros_beside(images, (channels, *(side + extra for side, extra in zip(sides, extras, strict=True))))
    result[:, *box] = images
    return result, box
