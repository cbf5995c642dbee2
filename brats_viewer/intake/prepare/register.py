"""Rigid registration of one examination's sequences, by mutual information (Mattes et al. 2003).

The search follows the measure's exact gradient, scaled by the images' own curvature so that shifts and turns settle
together. Its samples are seeded, so the same scans always give the same transform.
"""

from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.rigid import reach_mm, rigid_move, rigid_slopes
from brats_viewer.core.geometry.trilinear import Cells
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.intake.prepare.grid import isotropic_grid

_SPACING_MM = 2.0
_BINS = 32
_MOST_STEPS = 100
_FEWEST_SAMPLES = 200
_PARZEN_WINDOW = np.exp(-0.5 * (np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / 0.7) ** 2)
_PARZEN_WINDOW /= _PARZEN_WINDOW.sum(axis=0)


class _Stage(NamedTuple):
    """Every `stride`th voxel of 2 mm is kept. The step is halved whenever the search turns back."""

    blur_mm: float
    stride: int
    samples: int
    first_step_mm: float
    last_step_mm: float


_STAGES = (_Stage(3.0, 2, 8_000, 4.0, 0.2), _Stage(1.0, 1, 30_000, 1.0, 0.02))


class _FixedSamples(NamedTuple):
    """`points` (4, n) are in the world, and `rows` are where their intensities' rows start in the joint histogram."""

    points: np.ndarray
    rows: np.ndarray
    centre: np.ndarray


class Registration:
    """Aligns other scans with `fixed`. It may be used from several threads at once."""

    def __init__(self, fixed: Volume) -> None:
        pyramid = _pyramid(fixed)
        self._centre = _centre_of_mass(pyramid[0])
        self._samples = [_sampled(image, stage.samples) for image, stage in zip(pyramid, _STAGES, strict=True)]

    def transform_of(self, moving: Volume, *, from_centres: bool = False) -> np.ndarray | None:
        """The world transform that takes `moving` onto the fixed scan, or None where the search broke down.

        The search starts from the headers, or with `from_centres` from the two centres of mass.
        """
        pyramid, to_moving = _pyramid(moving), np.eye(4)
        if from_centres:
            to_moving[:3, 3] = _centre_of_mass(pyramid[0]) - self._centre
        for stage, samples, image in zip(_STAGES, self._samples, pyramid, strict=True):
            step_mm, previous = stage.first_step_mm, np.zeros(6)
            for _ in range(_MOST_STEPS):
                if (found := _ascent(samples, image, to_moving)) is None:
                    return None
                gradient, direction = found
                if gradient @ previous < 0:
                    step_mm /= 2
                if step_mm < stage.last_step_mm:
                    break
                previous = direction * (step_mm / reach_mm(direction))
                to_moving = to_moving @ rigid_move(previous, samples.centre)
        return np.linalg.inv(to_moving)


def _pyramid(volume: Volume) -> list[Volume]:
    """An image for each of `_STAGES`, its intensities counted in bins."""
    from scipy import ndimage

    grid = isotropic_grid(volume.grid, _SPACING_MM)
    values = np.ascontiguousarray(volume.on(grid), np.float32)
    low, high = np.percentile(values[::2, ::2, ::2], [0.1, 99.8])
    values = (values.clip(low, high) - low) * np.float32((_BINS - 1.001) / (high - low or 1))
    images = []
    for stage in _STAGES:
        image = values
        for axis in range(3):
            image = ndimage.gaussian_filter1d(image, stage.blur_mm / _SPACING_MM, axis, mode="nearest", truncate=2.5)
            image = image[(slice(None),) * axis + (slice(None, None, stage.stride),)]
        images.append(Volume(np.ascontiguousarray(image), grid.affine @ np.diag([*[stage.stride] * 3, 1])))
    return images


def _centre_of_mass(image: Volume) -> np.ndarray:
    weights = image.array.ravel() + 1e-6
    return (image.affine @ [*np.indices(image.array.shape).reshape(3, -1) @ weights / weights.sum(), 1])[:3]


def _sampled(image: Volume, count: int) -> _FixedSamples:
    """Mostly in the head. They lie between voxels, since on them the measure favours grids that coincide."""
    random, shape = np.random.default_rng(0), image.array.shape
    places = random.random((3, 6 * count), np.float32) * np.array(shape, np.float32)[:, None].clip(2) - 0.5
    values = Cells(shape, places.copy()).values(image.array)
    chosen = np.flatnonzero((values > 1) | (random.random(values.size) < 0.2))[:count]
    chosen = chosen[np.argsort(places[0, chosen])]  # neighbours in memory are read faster
    points = (image.affine @ np.vstack([places[:, chosen], np.ones(chosen.size)])).astype(np.float32)
    return _FixedSamples(points, np.rint(values[chosen]).astype(np.intp) * _BINS, points[:3].mean(axis=1))


def _ascent(samples: _FixedSamples, image: Volume, to_moving: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The gradient of the mutual information for the amounts of `rigid_move`, and the direction to take."""
    to_voxels = (np.linalg.inv(image.affine) @ to_moving).astype(np.float32)[:3]
    places = to_voxels @ samples.points
    # Samples fade out at the scan's edge, so that the measure does not jump as they cross it.
    weights = np.minimum(places, np.array(image.array.shape, np.float32)[:, None] - 1 - places).min(axis=0).clip(0, 1)
    if np.count_nonzero(weights) < _FEWEST_SAMPLES:
        return None
    values, gradients = Cells(image.array.shape, places).values_and_slopes(image.array)
    below = np.floor(values)
    cells, upper = samples.rows + below.astype(np.intp), (values - below) * weights
    counts = np.bincount(cells, weights - upper, _BINS**2) + np.bincount(cells + 1, upper, _BINS**2)
    joint = counts.reshape(_BINS, _BINS) @ _PARZEN_WINDOW.T + 1e-2
    information = np.log(joint / joint.sum(axis=0)) @ _PARZEN_WINDOW
    scores = np.diff(information, append=0).astype(np.float32).take(cells) * weights
    slopes = rigid_slopes(samples.points[:3] - samples.centre[:, None], to_voxels[:, :3].T @ gradients)
    slopes *= scores
    gradient, sparse = slopes.sum(axis=1, dtype=np.float64), slopes[:, ::4].astype(np.float64)
    direction = np.linalg.lstsq(sparse @ sparse.T, gradient)[0]
    return (gradient, direction) if direction.any() else None
