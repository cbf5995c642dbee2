"""Check names against the images. The limits lie beyond what the 63 training patients show."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from brats_viewer.core.study import Sequence

T1, T1C, T2, FLAIR = Sequence
_FEWEST_SAMPLES = 2000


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
