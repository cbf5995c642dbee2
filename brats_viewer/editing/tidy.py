"""Operations on the whole mask, in 3D."""

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box, grown, whole
from brats_viewer.core.geometry.pieces import remove_pieces_under
from brats_viewer.core.labels import BACKGROUND
from brats_viewer.editing.patch import Patch

ISLAND_MM3 = 100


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
