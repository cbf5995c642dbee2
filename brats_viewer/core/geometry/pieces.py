"""Connected pieces of a region. Voxels that touch at a face, an edge or a corner are connected."""

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel


def find_pieces(region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each voxel's piece number (0 outside the region), and the voxels in each piece by number (0 for number 0)."""
    from scipy import ndimage

    numbers, count = ndimage.label(region, np.ones((3,) * region.ndim))
    return numbers, np.bincount(numbers[region], minlength=count + 1)


def piece_at(region: np.ndarray, voxel: Voxel, *, faces_only: bool = False) -> np.ndarray:
    """The piece that holds `voxel`. With `faces_only` it cannot slip through a diagonal line one voxel thick."""
    from scipy import ndimage

    numbers, _ = ndimage.label(region, None if faces_only else np.ones((3,) * region.ndim))
    return region & (numbers == numbers[voxel])


def deepest_voxel(region: np.ndarray) -> Voxel:
    """The voxel farthest from the region's surface."""
    from scipy import ndimage

    depth = ndimage.distance_transform_edt(np.pad(region, 1))
    return tuple(int(index) - 1 for index in np.unravel_index(depth.argmax(), depth.shape))


def remove_pieces_under(region: np.ndarray, voxels: int) -> np.ndarray:
    numbers, sizes = find_pieces(region)
    return (sizes >= voxels)[numbers]


def dilated(region: np.ndarray, *, faces_only: bool = False) -> np.ndarray:
    """With its neighbours. Shifting is many times faster than scipy's general morphology."""
    result = region.copy()
    for axis in range(region.ndim):
        source, target = np.moveaxis(region if faces_only else result.copy(), axis, 0), np.moveaxis(result, axis, 0)
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    return result


def eroded(region: np.ndarray, *, faces_only: bool = False) -> np.ndarray:
    """Without its outermost voxels. The array's own edge wears nothing away."""
    return ~dilated(~region, faces_only=faces_only)


def largest_piece(region: np.ndarray) -> np.ndarray:
    numbers, sizes = find_pieces(region)
    return region & (numbers == sizes.argmax())
