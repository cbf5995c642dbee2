"""Tumours of which only a coarse cube is at hand. They are pasted into other patients' brains."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from scipy import ndimage

from brats_viewer.core.errors import InputError
from brats_viewer.training.segmentation.examples import OUTPUTS
from brats_viewer.training.segmentation.fields import along_axis, on_device, ramp

_CHANNELS = 5
_SPACING_MM = (1.88, 1.88, 1.21)
_FEATHER_MM = 5


def read_cubes(path: Path, device: str) -> list[torch.Tensor]:
    """Each as (9, x, y, z) at 1 mm: four z-scored images, how much of the cube to paste, and `OUTPUTS`.

    `path` is an .npz of byte arrays: the images as 16 (z + 4), then the label plus one, or 0 outside the brain.
    """
    try:
        with np.load(path) as stored:
            cubes = list(stored.values())
        if not cubes or any(cube.ndim != 4 or len(cube) != _CHANNELS or cube.dtype != np.uint8 for cube in cubes):
            raise ValueError("the cubes do not fit")
    except (OSError, ValueError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"{path.name} is not a file of tumour cubes, or it is damaged.") from error
    return [_enlarged(cube, torch.device(device)) for cube in cubes]


def _enlarged(cube: np.ndarray, device: torch.device) -> torch.Tensor:
    regions = [region.voxels_in(cube[-1] - 1) for region in OUTPUTS]
    volumes = on_device([*(cube[:-1] / 16 - 4), cube[-1] > 0, *regions], device)
    for axis, (count, spacing_mm) in enumerate(zip(cube.shape[1:], _SPACING_MM, strict=True)):
        cubic = ndimage.zoom(np.eye(count), (spacing_mm, 1), mode="nearest")
        volumes = along_axis(volumes, on_device(cubic, device), axis)
    x, y, z = ((np.minimum(mm, mm[::-1]) / _FEATHER_MM).clip(max=1) for mm in map(np.arange, volumes.shape[1:]))
    images, brain, soft_regions = volumes.split([len(cube) - 1, 1, len(OUTPUTS)])
    share = ramp(brain, 0.5, 0.95) * on_device(x[:, None, None] * y[:, None] * z, device)
    return torch.cat([images, share, ramp(soft_regions, 0.2, 0.8)])
