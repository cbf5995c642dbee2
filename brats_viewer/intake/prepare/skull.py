"""Find the brain in a T1-weighted head with deepbet's two networks.

One finds the brain's box at low resolution, and the other outlines the brain in that box.
"""

from functools import cache, partial

import numpy as np
import torch
from safetensors.torch import load_file

from brats_viewer.core.geometry.boxes import bounding_box, extent
from brats_viewer.core.geometry.pieces import largest_piece
from brats_viewer.intake.prepare.linknet import log_odds
from brats_viewer.runtime.devices import choose_device, on_device_or_cpu
from brats_viewer.runtime.paths import RESOURCES
from brats_viewer.runtime.precision import plain_float32
from brats_viewer.runtime.progress import Progress

WEIGHTS_FILE = RESOURCES / "models" / "deepbet.safetensors"
_BOX_MARGIN = 0.1
_BOX_SIDE, _BRAIN_SIDE = 128, 256


def warm_up(device: str) -> None:
    """Load the networks, and what the clean-up imports, before they are needed."""
    _weights(_usable(device))
    largest_piece(np.ones((1, 1, 1), bool))


def find_brain(head: np.ndarray, device: str, progress: Progress) -> tuple[np.ndarray, float]:
    """The brain in an LPS volume, and the share of its voxels that the network was unsure of.

    `device` is as `choose_device` takes it.
    """
    return on_device_or_cpu(partial(_find_brain, head, progress), _usable(device), progress, _weights.cache_clear)


def _usable(device: str) -> str:
    """Metal lacks some of these 3D operations."""
    return "cuda" if choose_device(device) == "cuda" else "cpu"


def _find_brain(head: np.ndarray, progress: Progress, device: str) -> tuple[np.ndarray, float]:
    progress("Removing the skull", 0.65)
    image = head[::-1, ::-1]  # the networks take RAS
    small = _resized(image, (_BOX_SIDE,) * 3)
    limits = np.percentile(small, [0.5, 99.5])
    brain = np.zeros(head.shape, bool)
    found = bounding_box(largest_piece(_predicted("box", small, limits, device) > 0))
    if found is None:
        return brain, 1.0
    margins, scales = _BOX_MARGIN * np.array(extent(found)), np.array(head.shape) / _BOX_SIDE
    box = tuple(
        slice(max(int((side.start - margin) * scale), 0), min(int((side.stop + margin) * scale), size))
        for side, size, margin, scale in zip(found, head.shape, margins, scales, strict=True)
    )
    progress("Removing the skull", 0.7)
    odds = _resized(_predicted("brain", _resized(image[box], (_BRAIN_SIDE,) * 3), limits, device), extent(box))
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
def _weights(device: str) -> dict[str, dict[str, torch.Tensor]]:
    networks: dict[str, dict[str, torch.Tensor]] = {}
    for key, tensor in load_file(WEIGHTS_FILE).items():
        network, name = key.split(".", 1)
        layout = torch.channels_last_3d if tensor.dim() == 5 else torch.contiguous_format
        networks.setdefault(network, {})[name] = tensor.to(device, torch.float32, memory_format=layout)
    return networks


@torch.inference_mode()
def _predicted(network: str, values: np.ndarray, limits: np.ndarray, device: str) -> np.ndarray:
    """Log odds. `values` may be overwritten."""
    image = torch.from_numpy(values.astype(np.float32, copy=False)).to(device).clamp_(*limits.tolist())
    image -= image.mean()
    image.mul_(0.226 / (float(torch.linalg.vector_norm(image, dim=2).square().mean() / image.shape[2]) ** 0.5 or 1))
    with plain_float32():
        return log_odds(_weights(device)[network], image.add_(0.449)).cpu().numpy()
