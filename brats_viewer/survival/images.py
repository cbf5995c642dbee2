"""The CNNs' view of a patient, and the layout of their layers."""

import math
from collections.abc import Mapping
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import corner, middle
from brats_viewer.core.labels import LABELS, Compartment
from brats_viewer.core.study import Sequence, Study

CUBE_MM = 192
CHANNELS = len(Sequence) + 1
_LABEL_LEVELS = np.zeros(max(LABELS) + 1, np.float32)
_LABEL_LEVELS[[Compartment.OEDEMA, Compartment.NECROSIS, Compartment.ENHANCING]] = 1, 2, 3


class Convolution(NamedTuple):
    filters: int
    kernel: int
    stride: int
    pool: int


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


def convolution_plan(weights: Mapping[str, np.ndarray]) -> tuple[Convolution, ...]:
    """Of a model's stored `weights`. Raises `ValueError` where one layer does not fit the next."""
    plan: list[Convolution] = []
    for (kernel, bias), stride, pool in zip(
        layers(weights, "convolution"), weights["strides"], weights["pools"], strict=True
    ):
        size, channels = len(kernel), plan[-1].filters if plan else CHANNELS
        if kernel.shape != (size, size, size, channels, len(bias)) or not np.isfinite(kernel.sum() + bias.sum()):
            raise ValueError("its convolutions do not fit together")
        plan.append(Convolution(len(bias), size, int(stride), int(pool)))
    return tuple(plan)


def convolved_size(plan: tuple[Convolution, ...], side: int) -> int:
    """How many values the convolutions of `plan` make of an image that is `side` voxels wide."""
    return plan[-1].filters * (side // math.prod(step.stride * step.pool for step in plan)) ** 3
