"""Where a U-Net looks closely, and how often. The same on a CPU, in numpy, as on a GPU, in torch."""

import math
from typing import Any

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, grown, within
from brats_viewer.core.labels import Region
from brats_viewer.segmentation.arrays import Array, as_numpy, library_of, sigmoid_, zeros_beside
from brats_viewer.segmentation.inputs import Inputs, padded
from brats_viewer.segmentation.models.cards import InferenceSettings
from brats_viewer.segmentation.networks import Advance, Found
from brats_viewer.segmentation.uncertainty import SMALLEST_WHOLE_MM3, uncertain_share

SIDE_MULTIPLE = 16
COARSE_MM = 4
"""The side of a voxel of the coarse head."""
FOLDED = 8
"""The voxels of a block that the network takes as the channels of one."""


def predict(network: Any, settings: InferenceSettings, inputs: Inputs, advance: Advance) -> Found:
    """The coarse head of `network`, a `UNet` or `CpuUNet`, finds the tumour's box. Only there does the last level run.

    If that leaves much uncertain, a mirrored pass over the box is compared with it. The two are not averaged, or a
    volume would jump as a patient's uncertainty crossed the limit.
    """
    search, tumour = settings.search, settings.outputs.index(Region.WHOLE)
    images, unpadded = padded(inputs.standardised(), (SIDE_MULTIPLE,) * 3)
    fine, coarse = network.begin(images[None])
    advance(0.5)
    suspect = (as_numpy(sigmoid_(network.coarse_head(coarse)[0])) > search["suspect"]).any(axis=0)
    cells = bounding_box(np.asarray(suspect))
    if cells is None:
        return Found.everywhere(zeros_beside(images, (len(settings.outputs), 0, 0, 0)))
    cells = grown(cells, round(search["margin_mm"]) // COARSE_MM, suspect.shape)
    found = sigmoid_(network.finish(fine[:, :, *_scaled(cells, 2)], coarse[:, :, *cells])[0])
    del fine, coarse  # 100 MB, which a mirrored pass can use
    box, disagreement = _scaled(cells, COARSE_MM), None
    if uncertain_share(as_numpy(found[tumour])) >= search["mirror_from_uncertain_share"]:
        advance(0.6)
        context = _widened(box, images.shape[1:])
        mirrored = _mirrored_pass(network, images[:, *context])[tumour][within(box, context)]
        disagreement = _disagreement(as_numpy(found[tumour] >= 0.5), as_numpy(mirrored >= 0.5))
    inner = tuple(slice(max(b.start, u.start), min(b.stop, u.stop)) for b, u in zip(box, unpadded, strict=True))
    return Found(found[:, *within(inner, box)], within(inner, unpadded), disagreement)


def _mirrored_pass(network: Any, images: Array) -> Array:
    flip, axes = library_of(images).flip, (1, 2, 3)
    return flip(sigmoid_(network(flip(images, axes)[None])[0]), axes)


def _disagreement(first: np.ndarray, second: np.ndarray) -> float:
    """One less their Dice, which two specks do not make large."""
    both = int(np.count_nonzero(first) + np.count_nonzero(second))
    return int(np.count_nonzero(first ^ second)) / max(both, 2 * SMALLEST_WHOLE_MM3)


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
