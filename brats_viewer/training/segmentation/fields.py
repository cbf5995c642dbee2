"""Smooth fields on a cubic patch. Nothing here waits for a GPU, so a batch is built while the last is learnt from."""

from functools import lru_cache

import numpy as np
import torch
from numpy.typing import ArrayLike


def on_device(values: ArrayLike, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.array(values, np.float32)).to(device, non_blocking=True)


def ramp(values: torch.Tensor, zero_at: float, one_at: float) -> torch.Tensor:
    """A soft threshold, which falls if `one_at` is the smaller."""
    return (values - zero_at).div_(one_at - zero_at).clamp_(0, 1)


def along_axis(volumes: torch.Tensor, matrix: torch.Tensor, axis: int) -> torch.Tensor:
    """`volumes` (channels, x, y, z) times `matrix` (new length, old length) along the spatial `axis`."""
    if axis == 0:
        return (matrix @ volumes.flatten(2)).unflatten(2, volumes.shape[2:])
    return matrix @ volumes if axis == 1 else volumes @ matrix.T


def _along_each_axis(volumes: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    for axis in (2, 1, 0):
        volumes = along_axis(volumes, matrix, axis)
    return volumes


def blurred(volumes: torch.Tensor, sigma_mm: float) -> torch.Tensor:
    """A Gaussian blur. As matrix products it is many times quicker than as a convolution."""
    return _along_each_axis(volumes, _blur_matrix(volumes.shape[-1], round(sigma_mm, 1), volumes.device))


def smooth_noise(channels: int, side: int, spacing_mm: float, device: torch.device) -> torch.Tensor:
    """Of unit deviation, with bumps about `spacing_mm` apart."""
    bumps = _bump_matrix(side, round(spacing_mm), device)
    return _along_each_axis(torch.randn(channels, *[bumps.shape[1]] * 3, device=device), bumps)


def thick_slices(volumes: torch.Tensor, axis: int, thickness_mm: float, offset_mm: float) -> torch.Tensor:
    """As if scanned in slices along `axis`, and interpolated to 1 mm again."""
    steps = np.arange(volumes.shape[-1])
    middles = np.arange(-offset_mm, len(steps) + thickness_mm, thickness_mm)
    averaging = np.clip((thickness_mm + 1) / 2 - abs(middles.clip(0, steps[-1])[:, None] - steps), 0, 1)
    spreading = np.clip(1 - abs(steps[:, None] - middles) / thickness_mm, 0, 1)
    matrix = spreading @ (averaging / averaging.sum(axis=1, keepdims=True))
    return along_axis(volumes, on_device(matrix, volumes.device), axis)


@lru_cache(4)
def coordinates(side: int, device: torch.device) -> torch.Tensor:
    """(3, side, side, side): millimetres from the patch's middle."""
    return on_device(np.indices((side,) * 3) - side // 2, device)


@lru_cache(256)
def _blur_matrix(side: int, sigma_mm: float, device: torch.device) -> torch.Tensor:
    weights = _bells(np.arange(side), np.arange(side), sigma_mm)
    return on_device(weights / weights.sum(axis=1, keepdims=True), device)


@lru_cache(256)
def _bump_matrix(side: int, spacing_mm: int, device: torch.device) -> torch.Tensor:
    weights = _bells(np.arange(side), np.arange(-spacing_mm, side + 2 * spacing_mm, spacing_mm), 0.6 * spacing_mm)
    return on_device(weights / np.linalg.norm(weights, axis=1, keepdims=True), device)


def _bells(places: np.ndarray, centres: np.ndarray, sigma: float) -> np.ndarray:
    deviations = abs(places[:, None] - centres) / sigma
    return np.exp(-(deviations**2) / 2) * (deviations < 5)  # denormal numbers would slow a CPU badly
