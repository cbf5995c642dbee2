"""The Laplacian of Gaussian at sigma 1 mm, equal to the one that pyradiomics takes from ITK.

ITK filters recursively with Deriche's approximation and repeats the voxels at the image's edge. That is a
convolution with the response below. ITK keeps float32 between passes, and so does this: a value that differs in
its last digit can fall in another bin.
"""

from functools import cache

import numpy as np

from brats_viewer.core.geometry.boxes import Box

REACH = 24
"""In voxels; the response beyond it is under 1e-14 of its peak."""
_BLOCK = 32


def laplacian_of_gaussian(image: np.ndarray, box: Box) -> np.ndarray:
    """The filtered image within `box`. `image` holds `REACH` voxels around it, or ends where the scan does."""
    smoothing, curvature = _responses()
    total = np.float32(0)
    for axis in range(3):
        filtered = _convolve(image, curvature, axis, box[axis])
        for other in sorted({0, 1, 2} - {axis}):
            filtered = _convolve(filtered.astype(np.float64), smoothing, other, box[other])
        total = total + filtered
    return np.asarray(total)


@cache
def _responses() -> tuple[np.ndarray, np.ndarray]:
    """Deriche's Gaussian, scaled to keep a constant, and its second derivative, scaled to take x² to 2."""
    distance = np.abs(np.arange(-2 * REACH, 2 * REACH + 1))
    waves = np.exp(np.outer([-1.3932 + 0.6681j, -1.3732 + 2.0787j], distance))
    smoothing = (np.array([1.3530 - 1.8151j, -0.3531 - 0.0902j]) @ waves).real
    curvature = (np.array([-1.3563 - 5.2318j, 0.3446 + 2.2355j]) @ waves).real
    smoothing /= smoothing.sum()
    curvature -= curvature.sum() * smoothing
    curvature *= 2 / (curvature @ distance**2)
    return smoothing[REACH:-REACH], curvature[REACH:-REACH]


def _convolve(image: np.ndarray, response: np.ndarray, axis: int, wanted: slice) -> np.ndarray:
    """As products with a banded matrix, one block of the band at a time, which is where BLAS is fastest."""
    size, count = image.shape[axis], wanted.stop - wanted.start
    sources = (np.arange(wanted.start, wanted.stop)[:, None] + np.arange(-REACH, REACH + 1)).clip(0, size - 1)
    band = np.zeros((count, size))
    np.add.at(band, (np.arange(count)[:, None], sources), response)
    result = np.empty((*image.shape[:axis], count, *image.shape[axis + 1 :]), np.float32)
    # The filtered axis comes second to last, and each matrix keeps a contiguous side.
    lines, filtered = (np.moveaxis(array, axis, 1) for array in (image, result))
    for start in range(0, count, _BLOCK):
        rows = slice(start, start + _BLOCK)
        columns = slice(sources[rows].min(), sources[rows].max() + 1)
        filtered[:, rows] = band[rows, columns] @ lines[:, columns]
    return result
