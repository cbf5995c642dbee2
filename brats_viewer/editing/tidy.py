"""Operations on the whole mask or on one lesion, in 3D."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Box, Voxel, bounding_box, corner, grown, union, whole, within
from brats_viewer.core.geometry.pieces import dilated, piece_at, remove_pieces_under
from brats_viewer.core.labels import BACKGROUND, Compartment, Region
from brats_viewer.editing.patch import Patch

ISLAND_MM3 = 100
_NEAR_LESION_MM = 10


def remove_islands(labels: np.ndarray) -> Patch:
    """Delete separate lesions of under `ISLAND_MM3`."""
    box = _surroundings(labels)
    # What touches a cavity is no island: it may be all that was left after surgery.
    islands = ~remove_pieces_under(labels[box] != BACKGROUND, ISLAND_MM3)
    return Patch(box, islands, BACKGROUND)


def fill_holes(labels: np.ndarray) -> Patch:
    """Unlabelled voxels that the mask encloses take the nearest label. Necrosis inside a ring is no hole."""
    from scipy import ndimage

    box = _surroundings(labels)
    empty = labels[box] == BACKGROUND
    return Patch(box, ndimage.binary_fill_holes(~empty) & empty, _nearest_outside(labels[box], empty))


def grow(labels: np.ndarray, label: int) -> Patch:
    """By 1 mm."""
    from scipy import ndimage

    box = _surroundings(labels == label)
    return Patch(box, ndimage.binary_dilation(labels[box] == label), label)


def shrink(labels: np.ndarray, label: int) -> Patch:
    """By 1 mm."""
    from scipy import ndimage

    box = _surroundings(labels == label)
    return _reshape(labels, box, label, ndimage.binary_erosion(labels[box] == label))


def smooth(labels: np.ndarray, label: int) -> Patch:
    """A Gaussian of 1 mm, cut at one half."""
    from scipy import ndimage

    box = _surroundings(labels == label)
    return _reshape(labels, box, label, ndimage.gaussian_filter((labels[box] == label).astype(np.float32), 1) > 0.5)


def on_one_lesion(operation: Callable[[np.ndarray, int], Patch], labels: np.ndarray, label: int, voxel: Voxel) -> Patch:
    """What `operation` (`grow`, `shrink` or `smooth`) does to `label`, in the lesion at or next to `voxel` alone.

    For a label of the core, a lesion is a connected piece of core, so two nodules in one oedema are two.
    """
    region = next(region for region in (Region.CORE, Region.WHOLE, Region.CAVITY) if label in region.labels)
    patch, inside = operation(labels, label), region.voxels_in(labels)
    box = union([patch.box, _surroundings(inside)])
    voxels = np.argwhere(inside[box])
    distances_mm = np.linalg.norm(voxels + corner(box) - voxel, axis=1)
    if distances_mm.min(initial=np.inf) > _NEAR_LESION_MM:
        title = Compartment(label).title
        raise InputError(f"No lesion with '{title}' is at the crosshair. Ctrl+click the lesion first.")
    lesion = dilated(piece_at(inside[box], tuple(voxels[distances_mm.argmin()])))
    return replace(patch, where=patch.where & lesion[within(patch.box, box)], place="in the lesion at the crosshair")


def _reshape(labels: np.ndarray, box: Box, label: int, wanted: np.ndarray) -> Patch:
    """Voxels that leave the compartment join what is next to them, so that no gap opens inside the tumour."""
    region = labels[box] == label
    return Patch(box, region != wanted, np.where(wanted, np.uint8(label), _nearest_outside(labels[box], region)))


def _nearest_outside(labels: np.ndarray, region: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    if region.all():
        return np.zeros_like(labels)
    return labels[tuple(ndimage.distance_transform_edt(region, return_distances=False, return_indices=True))]


def _surroundings(region: np.ndarray) -> Box:
    return grown(bounding_box(region) or whole((1, 1, 1)), 3, region.shape)
