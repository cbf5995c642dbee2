"""Check registrations and brain masks against the images. The limits lie beyond what the training patients show."""

from collections.abc import Collection

import numpy as np

# Edges agree by a third by chance. Another patient's brain stays under this, and 98% of right pairs are over it.
LEAST_AGREEMENT = 0.44
_MOST_DARK_SHARE = 0.025  # at most 0.01 in those patients, and over 0.05 in two whole heads


def interior(brain: np.ndarray) -> np.ndarray:
    """The brain on a 2 mm grid, without its outer 8 mm, where the stripping shows more than the tissue does."""
    inner = np.pad(brain[::2, ::2, ::2], 1)
    for _ in range(4):
        inner = np.logical_and.reduce([np.roll(inner, step, axis) for axis in range(3) for step in (-1, 1)])
    return inner[1:-1, 1:-1, 1:-1]


def agreement(first: np.ndarray, second: np.ndarray, brain: np.ndarray) -> float:
    """How well two sequences' edges coincide in `brain`; they are aligned from `LEAST_AGREEMENT` on."""
    coarse = second[::2, ::2, ::2]
    return _edge_agreement(first[::2, ::2, ::2], coarse, interior(brain) & (coarse != 0))


def is_brain_of(head: np.ndarray, brain: np.ndarray) -> bool:
    """The network draws a confident brain even in noise, so its surface must follow edges, and it must hold no air."""
    from scipy import ndimage

    coarse, inside = head[::2, ::2, ::2], brain[::2, ::2, ::2]
    soft, tissue = ndimage.gaussian_filter(inside.astype(np.float32), 1), coarse[inside]
    follows_edges = _edge_agreement(soft, coarse, np.abs(soft - 0.5) < 0.3) >= LEAST_AGREEMENT
    return follows_edges and bool(np.mean(tissue < 0.1 * np.median(tissue)) < 0.1)


def may_hold_skull(images: Collection[np.ndarray], tissue: np.ndarray) -> bool:
    """Bone and air are dark in every sequence, and lie under the scalp. Without a T2, fluid can pass for them."""
    from scipy import ndimage

    inside = ndimage.binary_fill_holes(tissue[::2, ::2, ::2])
    depth_mm = 2 * ndimage.distance_transform_cdt(np.pad(inside, 1), "taxicab")[1:-1, 1:-1, 1:-1]
    shell = (depth_mm > 8) & (depth_mm <= 24)
    coarse = (image[::2, ::2, ::2] for image in images)
    dark = np.logical_and.reduce([image[shell] < 0.5 * np.median(image[inside]) for image in coarse])
    return bool(np.count_nonzero(dark) > _MOST_DARK_SHARE * dark.size)


def _edge_agreement(first: np.ndarray, second: np.ndarray, where: np.ndarray) -> float:
    """The mean squared cosine between two images' gradients, weighted towards their clear edges."""
    from scipy import ndimage

    if not where.any():
        return 0.0
    directions = []
    for image in (first, second):
        gradient = np.array(np.gradient(ndimage.gaussian_filter(image.astype(np.float32), 0.5)))[:, where]
        strength = np.square(gradient).sum(axis=0)
        directions.append(gradient / np.sqrt(strength + np.median(strength) + 1e-20))
    a, b = directions
    return float(np.square((a * b).sum(axis=0)).sum() / ((np.square(a).sum(0) * np.square(b).sum(0)).sum() + 1e-20))
