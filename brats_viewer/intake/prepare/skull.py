"""Find the brain in a T1-weighted head with deepbet's two networks.

One finds the brain's box at low resolution, and the other outlines the brain in that box.
"""

from functools import cache, partial

import numpy as np
from safetensors.numpy import load_file

from brats_viewer.core.geometry.boxes import bounding_box, extent
from brats_viewer.core.geometry.pieces import largest_piece
from brats_viewer.intake.prepare.linknet import Layers, log_odds
from brats_viewer.intake.prepare.linknet_cpu import NumpyLayers
from brats_viewer.runtime.devices import cuda_or_cpu, on_device_or_cpu
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.runtime.progress import Progress

WEIGHTS_FILE = RESOURCES / "models" / "deepbet.safetensors"
_BOX_MARGIN = 0.1
_BOX_SIDE, _BRAIN_SIDE = 128, 256


def find_brain(head: np.ndarray, device: str, progress: Progress) -> tuple[np.ndarray, float]:
    """The brain in an LPS volume, and the share of its voxels that the network was unsure of.

    `device` is as `choose_device` takes it.
    """
    return on_device_or_cpu(partial(_find_brain, head, progress), cuda_or_cpu(device), progress, _layers.cache_clear)


def _find_brain(head: np.ndarray, progress: Progress, device: str) -> tuple[np.ndarray, float]:
    progress("Removing the skull", 0.65)
    image = head[::-1, ::-1]  # the networks take RAS
    small = _resized(image, (_BOX_SIDE,) * 3)
    limits = np.percentile(small, [0.5, 99.5])
    brain = np.zeros(head.shape, bool)
    found = bounding_box(largest_piece(log_odds(_layers("box", device), _normalised(small, limits)) > 0))
    if found is None:
        return brain, 1.0
    margins, scales = _BOX_MARGIN * np.array(extent(found)), np.array(head.shape) / _BOX_SIDE
    box = tuple(
        slice(max(int((side.start - margin) * scale), 0), min(int((side.stop + margin) * scale), size))
        for side, size, margin, scale in zip(found, head.shape, margins, scales, strict=True)
    )
    progress("Removing the skull", 0.7)
    enlarged = _normalised(_resized(image[box], (_BRAIN_SIDE,) * 3), limits)
    odds = _resized(log_odds(_layers("brain", device), enlarged), extent(box))
    outside = largest_piece(np.pad(~largest_piece(odds > 0), 1, constant_values=True))
    brain[box] = ~outside[1:-1, 1:-1, 1:-1]
    return brain[::-1, ::-1].copy(), int(np.count_nonzero(np.abs(odds) < 2)) / (int(np.count_nonzero(brain)) or 1)


def _resized(volume: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """By the nearest voxel. The last axis is the slow one, so it is done while the volume is smallest."""
    shrinks = np.prod(shape) < volume.size
    for axis in (0, 1, 2) if shrinks else (2, 1, 0):
        nearest = (np.arange(shape[axis]) + 0.5) * (volume.shape[axis] / shape[axis])
        volume = volume.take(nearest.astype(int), axis)
    return volume


@cache
def _layers(network: str, device: str) -> Layers:
    stored = load_file(WEIGHTS_FILE).items()
    weights = {key.split(".", 1)[1]: values.astype(np.float32) for key, values in stored if key.startswith(network)}
    if device == "cpu":
        return NumpyLayers(weights)
    from brats_viewer.intake.prepare.linknet_gpu import TorchLayers

    return TorchLayers(weights, device)


def _normalised(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """As the networks were trained. `values` may be overwritten."""
    image = np.ascontiguousarray(values, np.float32)
    image.clip(*limits.tolist(), out=image)
    image -= image.mean()
    image *= 0.226 / (float(np.vecdot(image, image).mean() / image.shape[2]) ** 0.5 or 1)
    image += 0.449
    return image
