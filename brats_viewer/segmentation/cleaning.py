"""The clean-up steps of the two papers' methods."""

import numpy as np

from brats_viewer.core.geometry.pieces import find_pieces

SMALLEST_CASCADE_LESION_MM3 = 2000


def closed(region: np.ndarray) -> np.ndarray:
    """With gaps of a voxel or two filled. Padding keeps the array's edge from eating into the region."""
    from scipy import ndimage

    return ndimage.binary_closing(np.pad(region, 1), ndimage.generate_binary_structure(3, 2))[1:-1, 1:-1, 1:-1]


def large_lesions(region: np.ndarray) -> np.ndarray:
    """Those over 2 mL, or the only one."""
    numbers, sizes = find_pieces(region)
    return region if len(sizes) == 2 else (sizes > SMALLEST_CASCADE_LESION_MM3)[numbers]


def main_cores(region: np.ndarray) -> np.ndarray:
    """The largest piece, and the second if it is over a tenth of that."""
    numbers, sizes = find_pieces(region)
    return np.isin(numbers, [number for number in np.argsort(-sizes)[:2] if 10 * sizes[number] > sizes.max()])


def mostly_inside(region: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The pieces of `region` that lie at least half in `outer`."""
    numbers, sizes = find_pieces(region)
    return region & (2 * np.bincount(numbers[outer], minlength=len(sizes)) >= sizes)[numbers]
