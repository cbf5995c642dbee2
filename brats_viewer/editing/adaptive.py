"""A brush that stops at edges in the image."""

from dataclasses import replace

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel, voxel_within
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.editing.patch import Patch

# Two groups of intensities are an edge when their means lie this many of the brain's deviations apart.
_EDGE_CONTRAST = 0.6


def adapt_to_image(dab: Patch, centre: Voxel, image: np.ndarray, deviation: float) -> Patch:
    """Keep the part of `dab` that is on `centre`'s side of any edge. `image` holds the values in the dab's box."""
    from scipy import ndimage

    smooth = ndimage.gaussian_filter(image.astype(np.float32), 0.6)
    seed = voxel_within(centre, dab.box)
    threshold, contrast = _best_split(smooth[dab.where])
    if contrast < _EDGE_CONTRAST * deviation:
        return dab
    kept = dab.where & ((smooth > threshold) == (smooth[seed] > threshold))
    return replace(dab, where=piece_at(kept, seed, faces_only=True))


def _best_split(values: np.ndarray) -> tuple[float, float]:
    """Otsu's threshold, and the difference between the means on its two sides."""
    if values.size < 2:
        return 0.0, 0.0
    ordered = np.sort(values).astype(np.float64)
    below = np.arange(1, values.size)
    above = values.size - below
    sums = np.cumsum(ordered)
    contrast = (sums[-1] - sums[:-1]) / above - sums[:-1] / below
    best = np.argmax(below * above * contrast**2)
    return float(ordered[best]), float(contrast[best])
