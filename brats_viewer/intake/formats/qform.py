"""NIfTI headers whose qform and sform disagree. The sform places a scan, but other programs follow the qform."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from brats_viewer.core.geometry.orientation import reordered_like
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.image import Image

NEGLIGIBLE_MM = 0.5
_WHOLE_VOXEL = 0.01


def distance_mm(grid: Grid, qform: np.ndarray) -> float:
    """The farthest that `qform` puts a voxel from its place on `grid`."""
    corners = np.array([[*corner, 1] for corner in product(*((0, size - 1) for size in grid.shape[:3]))])
    return float(np.linalg.norm(corners @ (qform - grid.affine).T, axis=1).max())


def qform_warning(images: Mapping[Sequence, Image]) -> str | None:
    apart = {
        sequence.title: distance_mm(image.stored_grid, image.qform)
        for sequence, image in images.items()
        if image.qform is not None
    }
    if not apart:
        return None
    return (
        f"The qform and the sform in the header of the {', '.join(apart)} differ by up to {max(apart.values()):.1f} "
        "mm. The sform was used; a program that follows the qform places the images elsewhere."
    )


def placed_with_scans(label_map: Image, study: Study) -> tuple[Volume, str | None]:
    """A label map in the world of `study`, and what to tell where a qform and an sform leave a choice."""
    volume, sform = label_map.volume, study.t1c_grid
    if label_map.qform is not None and not _fills(volume, sform):
        by_qform = _moved(volume, label_map.stored_grid.affine, label_map.qform)
        if _fills(by_qform, sform):
            return by_qform, "The label map's qform and sform differ. Its qform was used, which matches the scans."
        return volume, "The label map's qform and sform differ. Its sform was used; check that it lies on the tumour."
    if study.t1c_qform is None or _fills(volume, sform) or _fills(volume, study.grid):
        return volume, None
    moved = _moved(volume, study.t1c_qform, sform.affine)
    apart_mm = distance_mm(sform, study.t1c_qform)
    if _fills(moved, sform) or (_shares_voxels(moved, sform) and not _shares_voxels(volume, sform)):
        return moved, f"The label map follows the scans' qform. It was moved onto them, by up to {apart_mm:.1f} mm."
    return volume, (
        f"The label map was placed by the scans' sform. If it was drawn by their qform, it is up to {apart_mm:.1f} mm "
        "out of place; check that it lies on the tumour."
    )


def _moved(volume: Volume, source: np.ndarray, target: np.ndarray) -> Volume:
    return Volume(volume.array, target @ np.linalg.inv(source) @ volume.affine)


def _fills(volume: Volume, grid: Grid) -> bool:
    return reordered_like(volume, grid.affine).grid.coincides(grid)


def _shares_voxels(volume: Volume, grid: Grid) -> bool:
    """As a crop of it does."""
    indices = np.linalg.inv(grid.affine) @ volume.affine
    return bool(np.abs(indices - np.rint(indices)).max() < _WHOLE_VOXEL)
