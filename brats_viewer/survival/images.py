"""The CNNs' view of a patient, and their layers in numpy, so that a trained one runs where torch may not."""

from collections.abc import Mapping
from itertools import count, product, takewhile

import numpy as np

from brats_viewer.core.geometry.boxes import corner, middle
from brats_viewer.core.study import Sequence, Study

CUBE_MM = 192
CHANNELS = len(Sequence) + 1
_LABEL_LEVELS = np.array([0, 2, 1, 0, 3], np.float32)  # rising from oedema through necrosis to enhancing


def small_image(study: Study, labels: np.ndarray, voxel_mm: int) -> np.ndarray:
    """(side, side, side, CHANNELS): block means of the z-scored sequences and the mask, in a cube about the brain."""
    start = np.rint(middle(study.brain_box)).astype(int) - CUBE_MM // 2
    box = tuple(slice(max(low, 0), min(low + CUBE_MM, size)) for low, size in zip(start, labels.shape, strict=True))
    padding = [
        (before, CUBE_MM - before - size) for before, size in zip(corner(box) - start, labels[box].shape, strict=True)
    ]
    side = CUBE_MM // voxel_mm

    def shrunk(array: np.ndarray) -> np.ndarray:
        return np.pad(array, padding).reshape((side, voxel_mm) * 3).mean(axis=(1, 3, 5), dtype=np.float32)

    image = np.zeros((side, side, side, CHANNELS), np.float32)
    for channel, sequence in enumerate(Sequence):
        if scan := study.scans.get(sequence):
            z_scores = (scan.array[box].astype(np.float32) - scan.mean) / (scan.deviation or 1)
            image[..., channel] = shrunk(z_scores * study.brain[box])
    image[..., -1] = shrunk(_LABEL_LEVELS[labels[box]])
    return image


def layers(weights: Mapping[str, np.ndarray], kind: str) -> list[tuple[np.ndarray, np.ndarray]]:
    """The weights and biases of 'dense' or 'convolution' layers, first to last."""
    numbers = takewhile(lambda number: f"{kind}{number}" in weights, count())
    return [(weights[f"{kind}{number}"], weights[f"{kind}{number}_bias"]) for number in numbers]


def convolved(weights: Mapping[str, np.ndarray], images: np.ndarray) -> np.ndarray:
    """(images, values): what the convolutions hand to the dense layers. Kernels are (k, k, k, in, out)."""
    steps = list(zip(layers(weights, "convolution"), weights["strides"], weights["pools"], strict=True))
    flat = []
    for image in images:
        for (kernel, bias), stride, pool in steps:
            size, side = len(kernel), len(image)
            padded = np.pad(image, [(size // 2, size // 2)] * 3 + [(0, 0)])
            total = bias
            for offset in product(range(size), repeat=3):
                window = padded[tuple(slice(shift, shift + side, stride) for shift in offset)]
                total = total + window.reshape(-1, image.shape[-1]) @ kernel[offset]
            image = np.maximum(total, 0).reshape((side // stride // pool, pool) * 3 + (-1,)).max(axis=(1, 3, 5))
        flat.append(image.ravel())
    return np.array(flat)
