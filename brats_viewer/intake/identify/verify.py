"""Check names and registrations against the images. The limits lie beyond what the 63 training patients show."""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np

from brats_viewer.core.study import Sequence

T1, T1C, T2, FLAIR = Sequence
# Edges agree by a third by chance. Another patient's brain stays under this, and 98% of right pairs are over it.
_LEAST_AGREEMENT = 0.44
_FEWEST_SAMPLES = 2000
_MOST_DARK_SHARE = 0.025  # at most 0.01 in those patients, and over 0.05 in two whole heads


def interior(brain: np.ndarray) -> np.ndarray:
    """The brain on a 2 mm grid, without its outer 8 mm, where the stripping shows more than the tissue does."""
    inner = np.pad(brain[::2, ::2, ::2], 1)
    for _ in range(4):
        inner = np.logical_and.reduce([np.roll(inner, step, axis) for axis in range(3) for step in (-1, 1)])
    return inner[1:-1, 1:-1, 1:-1]


def is_aligned(first: np.ndarray, second: np.ndarray, brain: np.ndarray) -> bool:
    coarse = second[::2, ::2, ::2]
    return _edge_agreement(first[::2, ::2, ::2], coarse, interior(brain) & (coarse != 0)) >= _LEAST_AGREEMENT


def is_brain_of(head: np.ndarray, brain: np.ndarray) -> bool:
    """The network draws a confident brain even in noise, so its surface must follow edges, and it must hold no air."""
    from scipy import ndimage

    coarse, inside = head[::2, ::2, ::2], brain[::2, ::2, ::2]
    soft, tissue = ndimage.gaussian_filter(inside.astype(np.float32), 1), coarse[inside]
    follows_edges = _edge_agreement(soft, coarse, np.abs(soft - 0.5) < 0.3) >= _LEAST_AGREEMENT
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


def swapped_pair(images: Mapping[Sequence, np.ndarray], inner: np.ndarray) -> tuple[Sequence, Sequence] | None:
    """Two sequences that look like each other's names, or None when the images bear the names out."""
    values = np.array([image[::2, ::2, ::2][inner] for image in images.values()], np.float32)
    values = values[:, (values != 0).all(axis=0)]
    if values.shape[1] < _FEWEST_SAMPLES:
        return None
    samples = dict(zip(images, values[:, :: values.shape[1] // 30_000 + 1], strict=True))
    if not _contradictions(samples):
        return None
    return min(
        combinations(samples, 2), key=lambda p: _contradictions(samples | {p[0]: samples[p[1]], p[1]: samples[p[0]]})
    )


def _contradictions(samples: dict[Sequence, np.ndarray]) -> int:
    def has(*sequences: Sequence) -> bool:
        return all(sequence in samples for sequence in sequences)

    def in_fluid(sequence: Sequence) -> float:
        """Brightness, in deviations, where the T1c is darkest."""
        values, fluid = samples[sequence], samples[T1C] <= np.quantile(samples[T1C], 0.03)
        return float((np.median(values[fluid]) - values.mean()) / (values.std() or 1))

    def bright_tail(sequence: Sequence) -> float:
        low, median, high, top = np.quantile(samples[sequence], [0.1, 0.5, 0.9, 0.997])
        return float((top - median) / ((high - low) or 1))

    def likeness_to_t2(sequence: Sequence) -> float:
        return float(np.corrcoef(samples[sequence].argsort().argsort(), samples[T2].argsort().argsort())[0, 1])

    return sum(
        [
            has(T1C, T2, FLAIR) and in_fluid(FLAIR) > in_fluid(T2) + 0.2,
            has(T1C, T1) and bright_tail(T1) > 1.05 * bright_tail(T1C),
            has(T1C, T1) and in_fluid(T1) > 0.5,
            has(T1, T2, FLAIR) and likeness_to_t2(T1) > likeness_to_t2(FLAIR) + 0.2,
            has(T1C, T2, FLAIR) and likeness_to_t2(T1C) > likeness_to_t2(FLAIR) + 0.3,
        ]
    )
