"""Choose the grid on which everything is shown, edited and measured."""

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Grid

SIDE_LIMITS_MM = (4, 640)


def working_grid(t1c: Grid) -> Grid:
    """1 mm voxels along the T1c's axes, centred on its field of view; its own grid when that is already so."""
    sides_mm = t1c.spacing_mm * t1c.shape
    shortest, longest = SIDE_LIMITS_MM
    if sides_mm.min() < shortest or sides_mm.max() > longest:
        raise InputError(
            f"The T1c spans {' × '.join(f'{side:.4g}' for side in sides_mm)} mm, where {shortest} to {longest} mm "
            "a side are accepted. Check the voxel size in its header."
        )
    axes = t1c.affine[:3, :3]
    if np.allclose(axes.T @ axes, np.eye(3), atol=1e-3):
        return t1c
    return isotropic_grid(t1c, 1.0)


def isotropic_grid(grid: Grid, spacing_mm: float) -> Grid:
    """Cubic voxels over the same field of view."""
    # The nearest rotation to the axes' directions, which a gantry tilt leaves slightly sheared.
    left, _, right = np.linalg.svd(grid.affine[:3, :3] / grid.spacing_mm)
    shape = np.ceil(np.round(grid.spacing_mm * grid.shape / spacing_mm, 2)).astype(int)
    affine = np.eye(4)
    affine[:3, :3] = left @ right * spacing_mm
    affine[:3, 3] = grid.centre[:3] - affine[:3, :3] @ (shape - 1) / 2
    return Grid(tuple(shape.tolist()), affine)
