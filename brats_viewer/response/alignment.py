"""Rigid alignment of two visits, and the check that they show one head.

Both have the same contrast, so robust least squares serves, at a fraction of the cost of mutual information. The
brain's form finds the pose roughly. The fine steps match each image divided by its local mean, which is free of the
coil's shading, and give no weight to what has changed, such as the tumour or a cavity.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import corner
from brats_viewer.core.geometry.rigid import reach_mm, rigid_move, rigid_slopes
from brats_viewer.core.study import Sequence, Study
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here

LEAST_LIKENESS = 0.35
SURE_LIKENESS = 0.4
"""Between those of different people and of real follow-ups in the training pack; see docs/validation.md."""

_BEYOND_A_MIRROR = 0.5  # a head is somewhat like its own mirror image, but less than this
_MARGIN_CELLS = 6
_MOST_STEPS = 30
_FINE_SAMPLES = 20_000
_T1_WEIGHTED = (Sequence.T1C, Sequence.T1)
_PITCHES_DEGREES = (25, -25)
_HALVED = np.array([[2, 0, 0, 0.5], [0, 2, 0, 0.5], [0, 0, 2, 0.5], [0, 0, 0, 1]])


class HeadsDiffer(InputError):
    """Two studies are not of one head, or cannot be shown to be."""


class HeadFit(NamedTuple):
    """`transform` is 4x4, from the moving study's RAS millimetres to the fixed one's.

    `likeness` is the correlation of the brains' fine structure once they are aligned.
    """

    transform: np.ndarray
    likeness: float


class Head(NamedTuple):
    """A brain on black at 2 mm, its median 1. `form` is the share of each voxel that is brain."""

    image: np.ndarray
    form: np.ndarray
    affine: np.ndarray


def align_visits(fixed: Study, moving: Study, progress: Progress = no_progress, call: Caller = call_here) -> HeadFit:
    """Align `moving` with `fixed`; `call` runs the search, here or in a helper process.

    Raises `HeadsDiffer` when the heads do not match.
    """
    target, source = heads_of(fixed, moving)
    fit = call(fit_heads, target, source, progress=progress)
    if fit.likeness < _BEYOND_A_MIRROR:
        mirrored = source._replace(affine=np.diag([-1.0, 1, 1, 1]) @ source.affine)
        if call(fit_heads, target, mirrored, 1, progress=progress).likeness > max(fit.likeness, LEAST_LIKENESS):
            raise HeadsDiffer("The heads match best with one mirrored: one study has left and right swapped.")
    if fit.likeness < LEAST_LIKENESS:
        raise HeadsDiffer(
            f"The heads do not match (likeness {max(fit.likeness, 0):.2f}, where {LEAST_LIKENESS} is the least). "
            "These are different patients, or one study is too poor to align."
        )
    return fit


def heads_of(fixed: Study, moving: Study) -> tuple[Head, Head]:
    """Of the sequence that both have and that shows the most. Raises `HeadsDiffer` when they share none."""
    pairs = [(each, each) for each in (Sequence.T1C, Sequence.T1, Sequence.T2, Sequence.FLAIR)]
    for first, second in (*pairs, _T1_WEIGHTED, _T1_WEIGHTED[::-1]):
        if first in fixed.scans and second in moving.scans:
            return _head(fixed, first), _head(moving, second)
    raise HeadsDiffer("The two visits have no sequence in common, so their heads cannot be compared.")


def fit_heads(fixed: Head, moving: Head, tries: int | None = None, progress: Progress = no_progress) -> HeadFit:
    """The best fit, however poor. Further starts, up to `tries`, are tried only while it is in doubt."""
    progress("Aligning the visits", 0.5)
    target, source = _Pyramid(fixed), _Pyramid(moving)
    best = HeadFit(np.eye(4), -1.0)
    for start, from_form in _starts(target, source)[:tries]:
        to_moving = start
        if from_form:
            to_moving = _refined(to_moving, target.rough_samples, source.rough, 0.1)
        to_moving = _refined(to_moving, target.middle_samples, source.middle, 0.05)
        to_moving = _refined(to_moving, target.fine_samples, source.fine, 0.005)
        likeness = _likeness(to_moving, target.fine_samples, source.fine)
        if likeness > best.likeness:
            best = HeadFit(np.linalg.inv(to_moving), round(likeness, 3))
        if best.likeness >= SURE_LIKENESS:
            break
    return best


def _head(study: Study, sequence: Sequence) -> Head:
    box = study.brain_box
    brain = study.brain[box]
    form, image = _halved(brain), _halved(study.scans[sequence].array[box] * brain)
    inner = image[form == form.max()]
    # MRI has no fixed zero either once it has been standardised, so the darkest tissue serves as one.
    low, median = np.percentile(inner[::7], [0.5, 50])
    low = min(low, 0)
    image = ((image - low * form) / (median - low or 1)).clip(0, 1.6).astype(np.float32)
    to_grid = _HALVED.copy()
    to_grid[:3, 3] += corner(box) - 2 * _MARGIN_CELLS
    return Head(np.pad(image, _MARGIN_CELLS), np.pad(form, _MARGIN_CELLS), study.grid.affine @ to_grid)


def _halved(array: np.ndarray) -> np.ndarray:
    for axis in range(3):
        along = np.moveaxis(array, axis, 0)
        pairs = len(along) // 2 * 2
        array = np.moveaxis(np.add(along[0:pairs:2], along[1:pairs:2], dtype=np.float32), 0, axis)
    return array / 8


class _PyramidLevel(NamedTuple):
    """`usable` marks the voxels whose `values` can be compared; None is all of them."""

    values: np.ndarray
    usable: np.ndarray | None
    affine: np.ndarray


class _Samples(NamedTuple):
    """`points` (4, n) are in the world. `slopes` (6, n) are of `values`, for three shifts and turns about `centre`."""

    points: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    centre: np.ndarray


@dataclass(frozen=True, eq=False)
class _Pyramid:
    head: Head

    @cached_property
    def _coarse(self) -> Head:
        return Head(_halved(self.head.image), _halved(self.head.form), self.head.affine @ _HALVED)

    @cached_property
    def centre(self) -> np.ndarray:
        form = self._coarse.form
        return (self._coarse.affine @ [*np.argwhere(form >= form.max() / 2).mean(axis=0), 1])[:3]

    @cached_property
    def rough(self) -> _PyramidLevel:
        return _PyramidLevel(_blurred(self._coarse.image, 1.2), None, self._coarse.affine)

    @cached_property
    def middle(self) -> _PyramidLevel:
        return _detail(self._coarse, 0.7, 5)

    @cached_property
    def fine(self) -> _PyramidLevel:
        return _detail(self.head, 0.6, 5)

    @cached_property
    def rough_samples(self) -> _Samples:
        return self._sampled(self.rough, self.rough.values > 0.05, _FINE_SAMPLES // 6)

    @cached_property
    def middle_samples(self) -> _Samples:
        return self._sampled(self.middle, self.middle.usable, _FINE_SAMPLES // 3)

    @cached_property
    def fine_samples(self) -> _Samples:
        return self._sampled(self.fine, self.fine.usable, _FINE_SAMPLES)

    def _sampled(self, level: _PyramidLevel, where: np.ndarray | None, most: int) -> _Samples:
        inner = (slice(1, -1),) * 3
        places = np.flatnonzero(np.pad(np.asarray(where)[inner], 1))
        if places.size > most:
            places = places[np.linspace(0, places.size - 1, most).astype(int)]
        values, (_, depth, height) = level.values.ravel(), level.values.shape
        gradients = (
            np.array([values[places + step] - values[places - step] for step in (depth * height, height, 1)]) / 2
        )
        gradients = np.linalg.inv(level.affine[:3, :3]).T @ gradients
        points = level.affine @ np.array([*np.unravel_index(places, level.values.shape), np.ones(places.size)])
        slopes = rigid_slopes(points[:3] - self.centre[:, None], gradients)
        return _Samples(points, values[places], slopes, self.centre)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    from scipy import ndimage

    return ndimage.gaussian_filter(image, sigma, mode="constant", truncate=2.5)


def _detail(head: Head, blur: float, window: int) -> _PyramidLevel:
    """The brain over its local mean. Its surface is left out: no two skull strippings agree on it."""
    from scipy import ndimage

    form = _blurred(head.form, blur)
    image = _blurred(head.image, blur) / (form + 1e-3)
    mean = ndimage.uniform_filter(head.image, window) / (ndimage.uniform_filter(head.form, window) + 1e-3)
    return _PyramidLevel((image - mean) / (mean + 0.2), form > 0.97, head.affine)


def _starts(target: _Pyramid, source: _Pyramid) -> list[tuple[np.ndarray, bool]]:
    """Transforms from the fixed world to the moving one, and whether the brain's form is to be fitted first.

    A brain that is partly scanned has a misleading form and centre, so the headers are tried too.
    """
    centred = np.eye(4)
    centred[:3, 3] = source.centre - target.centre
    pitched = [centred @ rigid_move(np.radians([0, 0, 0, pitch, 0, 0]), target.centre) for pitch in _PITCHES_DEGREES]
    return [(centred, True), (np.eye(4), False), (centred, False), *((each, True) for each in pitched)]


def _values_at(level: _PyramidLevel, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """And which of them are usable."""
    from scipy import ndimage

    voxels = (np.linalg.inv(level.affine) @ points)[:3]
    values = ndimage.map_coordinates(level.values, voxels, order=1)
    if level.usable is None:
        return values, np.ones(values.size, bool)
    nearest = np.ravel_multi_index(tuple(np.rint(voxels).astype(int)), level.usable.shape, mode="clip")
    return values, level.usable.ravel()[nearest]


def _refined(to_moving: np.ndarray, samples: _Samples, level: _PyramidLevel, settled_mm: float) -> np.ndarray:
    """Inverse compositional Gauss-Newton steps with Geman-McClure weights, until one is under `settled_mm`."""
    for _ in range(_MOST_STEPS):
        values, usable = _values_at(level, to_moving @ samples.points)
        if np.count_nonzero(usable) < 100:
            break
        # Scanners differ in contrast.
        gain = np.abs(samples.values[usable]).mean() / (np.abs(values[usable]).mean() + 1e-9)
        residuals = values * gain - samples.values
        scale = 5 * np.median(np.abs(residuals[usable][::4])) + 1e-4
        weighted = samples.slopes * (usable / np.square(1 + np.square(residuals / scale)))
        amounts = np.linalg.lstsq(weighted @ samples.slopes.T, weighted @ residuals)[0]
        to_moving = to_moving @ rigid_move(-amounts, samples.centre)
        if reach_mm(amounts) < settled_mm:
            break
    return to_moving


def _likeness(to_moving: np.ndarray, samples: _Samples, level: _PyramidLevel) -> float:
    """Strong edges are capped, so that the ventricles, which all heads share, weigh no more than the folds."""
    values, usable = _values_at(level, to_moving @ samples.points)
    if np.count_nonzero(usable) < max(100, usable.size // 10):
        return 0.0
    first, second = (
        np.tanh(each / (2 * np.median(np.abs(each)) + 1e-6)) for each in (samples.values[usable], values[usable])
    )
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0
