"""Measure how aligned scans look: their weighting, and what is bright that white matter cannot explain."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

STEP_MM = 2
_MOST_DEPTH = 7  # in steps from the brain's surface
_DEEP = 4  # clear of the fat, marrow and dura that stripping leaves
_MIDLINE_STEPS = 5
_FEWEST_DEEP = 12_000  # about 100 mL
_SAMPLES = 12_000
_BLOCK = 4
_BRIGHTEST = 0.998  # vessels fill a few thousandths of the brain


class Sampling:
    """The places at which all of a study's scans are compared, as flat indices into arrays with steps of `STEP_MM`.

    `midline` holds the deep veins, the straight sinus, the falx and the choroid plexus of the third ventricle.
    """

    def __init__(self, inside: np.ndarray) -> None:
        """`inside` is the brain that every scan covers, in LPS order."""
        self.inside = inside
        depth = _depth(inside)
        self.strides = np.array([inside.shape[1] * inside.shape[2], inside.shape[2], 1])
        deep = np.flatnonzero(depth >= _DEEP)
        self.is_enough = len(deep) >= _FEWEST_DEEP
        sideways = deep // self.strides[0]
        self.midline = deep[np.abs(sideways - sideways.sum() / (len(deep) or 1)) < _MIDLINE_STEPS]
        self.deep = _thinned(deep, 3 * _SAMPLES)
        self.tissue = _thinned(np.flatnonzero(depth >= 2), _SAMPLES)
        self.tissue_depth = depth.ravel()[self.tissue]


class Appearance:
    """One scan, in units of the tissue around each place, so that neither its scale nor a coil's shading counts."""

    def __init__(self, array: np.ndarray, sampling: Sampling) -> None:
        """`array` has the shape of `sampling.inside`."""
        self.sampling = sampling
        values = np.ascontiguousarray(array, np.float32)
        darkest, median = np.quantile(values.ravel()[sampling.tissue], [0.02, 0.5])
        if darkest < 0:  # z-scores have lost their zero; fluid lies at about a third of tissue
            values = values + np.float32((median - darkest) / 2 - darkest)
        self._values = (values / _tissue_level(values, sampling.inside) * sampling.inside).ravel()
        self._upper_tissue = float(np.quantile(self._values[sampling.deep], 0.9))

    @cached_property
    def vessels(self) -> float:
        """How far thin structures near the midline outshine white matter."""
        return self._thin_and_bright(self.sampling.midline)

    @cached_property
    def enhancement(self) -> float:
        """As `vessels`, but a thin bright structure elsewhere counts too, for less: it may be a rim, or blood."""
        return max(self.vessels, self._thin_and_bright(self.sampling.deep) / 1.5)

    def gain_over(self, other: "Appearance") -> float:
        """How far it outshines white matter where `other` does not, allowing for a step of misalignment."""
        places = self.sampling.deep
        theirs = np.maximum(other._values[places], other._around(places, 1).max(axis=(0, 1))) - other._upper_tissue
        return float(np.quantile(self._values[places] - self._upper_tissue - theirs.clip(0), _BRIGHTEST))

    def likeness_to(self, other: "Appearance") -> float:
        """The correlation, after enough smoothing that noise and resampling hardly lower it."""
        return float(np.corrcoef(self._smooth, other._smooth)[0, 1])

    def kinship_with(self, other: "Appearance") -> float:
        """As `likeness_to`, with what enhances held down: it is low only if they do not show tissue alike."""
        return _clipped_correlation(self._smooth, other._smooth)

    @cached_property
    def weighting_features(self) -> np.ndarray:
        """Whether fluid and lesions are dark or bright, and whether cortex is darker than the white matter under it."""
        places, depth = self.sampling.tissue, self.sampling.tissue_depth
        values, near = self._values[places], self._around(places, 2).reshape(6, -1)
        inner = depth >= 3
        low, median, high = np.quantile(values[inner], [0.1, 0.5, 0.9])
        spread = high - low + 1e-6

        def tails(samples: np.ndarray, shares: Collection[float]) -> list[float]:
            middle, *ends = np.quantile(samples, [0.5, *shares])
            return [np.arcsinh((end - middle) / spread) for end in ends]

        solid = inner & (values > np.quantile(values[inner], 0.3))
        by_depth = [values[(depth >= first) & (depth <= last)] for first, last in ((2, 2), (3, 4), (5, _MOST_DEPTH))]
        return np.array(
            [
                *tails(values[inner], (0.01, 0.05, 0.25, 0.75, 0.9, 0.97)),
                *tails((values - near.mean(axis=0))[inner], (0.03, 0.15, 0.85, 0.97)),
                *tails(np.minimum(values, near.min(axis=0))[inner], (0.9, 0.99)),
                *(_clipped_correlation(values[solid], each[solid]) for each in (near.min(axis=0), near.max(axis=0))),
                *(
                    np.arcsinh((level - median) / spread)
                    for each in by_depth
                    for level in np.quantile(each, [0.3, 0.7])
                ),
            ]
        )

    @cached_property
    def _smooth(self) -> np.ndarray:
        places = _thinned(self.sampling.deep, _SAMPLES)
        return self._values[places] + sum(self._around(places, steps).sum(axis=(0, 1)) for steps in (1, 2))

    def _thin_and_bright(self, places: np.ndarray) -> float:
        if not places.size:
            return 0.0
        beside = self._around(places, 2).max(axis=0).min(axis=0)
        return float(np.quantile(self._values[places] - np.maximum(beside, self._upper_tissue), _BRIGHTEST))

    def _around(self, places: np.ndarray, steps: int) -> np.ndarray:
        """Shaped (side, axis, place)."""
        offsets = np.outer((-steps, steps), self.sampling.strides)
        return self._values.take(places + offsets[..., None], mode="clip")


def _depth(inside: np.ndarray) -> np.ndarray:
    depth, layer = inside.astype(np.uint8), inside
    for _ in range(_MOST_DEPTH - 1):
        outer, layer = layer, np.zeros_like(layer)
        layer[1:-1, 1:-1, 1:-1] = (
            (outer[2:, 1:-1, 1:-1] & outer[:-2, 1:-1, 1:-1])
            & (outer[1:-1, 2:, 1:-1] & outer[1:-1, :-2, 1:-1])
            & (outer[1:-1, 1:-1, 2:] & outer[1:-1, 1:-1, :-2])
        )
        layer &= outer
        depth += layer
    return depth


def _thinned(places: np.ndarray, about: int) -> np.ndarray:
    return places[:: max(len(places) // about, 1)]


def _tissue_level(values: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The mean, over some 3 cm, of what is neither fluid nor enhancing."""
    few, brain = values[::2, ::2, ::2], inside[::2, ::2, ::2]
    median = np.float32(np.median(few[brain]) or 1)
    solid = brain & (few > 0.8 * median) & (few < 1.5 * median)
    sums = np.stack([few * solid, solid], axis=-1, dtype=np.float32)
    for size in values.shape:
        centres = np.arange(0, size, _BLOCK) + (_BLOCK - 1) / 2
        weights = np.exp(-0.5 * np.square((2 * np.arange(len(sums))[:, None] - centres) / 5), dtype=np.float32)
        sums = np.tensordot(sums, weights, axes=(0, 0))
    level = (sums[0] + 0.2 * median) / (sums[1] + 0.2)
    for axis in (2, 1, 0):
        level = level.take(np.arange(values.shape[axis]) // _BLOCK, axis)
    return level


def _clipped_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Outliers are clipped, so that a few vessels cannot decide it."""
    first, second = (each.clip(*np.quantile(each, [0.1, 0.9])) for each in (first, second))
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-12))
