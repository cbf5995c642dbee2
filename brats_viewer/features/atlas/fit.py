"""Affine registration of the atlas' template to a patient's brain.

Both show a brain on black, so a robust least-squares fit of intensities serves, and takes a tenth of the time of
a search by mutual information. The steps are inverse compositional: the template's gradients never change.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np

from brats_viewer.core.coverage import Cut
from brats_viewer.core.pose import Pose
from brats_viewer.features.atlas.regions import atlas_array, halved

_LEVELS = ((3.0, 4), (1.5, 3), (0.7, 2))  # the blur and the sampling step, in voxels of 2 mm
_MOST_STEPS = 25
_OUTLIER = 25.0  # in hundredths of the brain's median; tumour and wide ventricles differ by more
_LEAST_DICE = 0.88
_SCALE_LIMITS = (0.6, 1.3)
_FROM_HALVED = np.array([[2, 0, 0, 0.5], [0, 2, 0, 0.5], [0, 0, 2, 0.5], [0, 0, 0, 1]])


def fit_atlas(
    brain: np.ndarray,
    t1: np.ndarray | None,
    corner: np.ndarray,
    shape: tuple[int, ...],
    pose: Pose | None,
    cuts: Iterable[Cut],
) -> np.ndarray | None:
    """The matrix from the working grid's voxels to the atlas', or None where the atlas does not fit.

    `brain` and `t1` are crops of the grid of `shape` from `corner` on. Without a T1 only the brain's form is fitted.
    `pose` is None where `brain` is a whole head, and `cuts` are where the scans end.
    """
    from scipy import ndimage

    if pose is None or pose.in_doubt:
        return None
    form = halved(brain) * 100
    to_grid = _FROM_HALVED.copy()
    to_grid[:3, 3] += corner
    field = [Cut(way * np.eye(3)[axis], end) for axis in range(3) for way, end in ((-1, 0), (1, shape[axis] - 2))]
    if pose.from_atlas is None:
        transform = np.diag([*[np.cbrt(form.sum() / atlas_array("brain").sum())] * 3, 1])
        transform[:3, 3] = ndimage.center_of_mass(form) - transform[0, 0] * _template_centre()
    else:
        transform = np.linalg.inv(to_grid) @ pose.from_atlas @ _FROM_HALVED
        field += [Cut(cut.normal, cut.offset - 2) for cut in cuts]
    field = [Cut(cut.normal, (cut.offset - cut.normal @ corner) / 2) for cut in field]
    scale = np.cbrt(np.linalg.det(transform))
    if not _SCALE_LIMITS[0] < scale < _SCALE_LIMITS[1]:
        return None
    image, kind = form, "brain"
    if t1 is not None:
        image, kind = halved(t1 * brain), "t1"
        image = (100 * image / (np.median(image[form == 100]) or 1)).clip(0, 130)
    for blur, step in _LEVELS:
        blurred = ndimage.gaussian_filter(image, blur * scale, mode="nearest", truncate=3)
        transform = _refine(transform, blurred, field, *_samples(kind, blur, step))

    points, template, _ = _samples("brain", 0.0, 2)
    patient, seen = _sample(form, transform @ points, field)
    scales = np.linalg.svd(transform[:3, :3], compute_uv=False)
    dice = 2 * np.minimum(patient, template)[seen].sum() / max((patient + template)[seen].sum(), 1)
    if dice < _LEAST_DICE or scales[-1] < _SCALE_LIMITS[0] or scales[0] > _SCALE_LIMITS[1]:
        return None
    return np.linalg.inv(to_grid @ transform @ np.linalg.inv(_FROM_HALVED))


def _refine(
    transform: np.ndarray,
    image: np.ndarray,
    field: list[Cut],
    points: np.ndarray,
    template: np.ndarray,
    slopes: np.ndarray,
) -> np.ndarray:
    for _ in range(_MOST_STEPS):
        values, seen = _sample(image, transform @ points, field)
        residuals = values - template
        weighted = slopes * (seen / (1 + np.square(residuals / _OUTLIER)))
        change = np.zeros((4, 4))
        change[:3] = np.linalg.lstsq(weighted @ slopes.T, weighted @ residuals)[0].reshape(3, 4)
        transform = transform @ (np.eye(4) - change)
        if np.abs(change @ points[:, ::50]).max() < 0.05:
            break
    return transform


def _sample(image: np.ndarray, points: np.ndarray, field: list[Cut]) -> tuple[np.ndarray, np.ndarray]:
    """The values, and which points the scan covers: what it cuts off is unknown, not empty."""
    from scipy import ndimage

    seen = np.logical_and.reduce([cut.depths(points[:3]) >= 0 for cut in field])
    return ndimage.map_coordinates(image, points[:3], order=1), seen


@cache
def _template_centre() -> np.ndarray:
    return np.argwhere(atlas_array("brain") > 50).mean(axis=0)


@cache
def _samples(kind: str, blur: float, step: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points in and around the template, its values there, and their slopes for the transform's twelve numbers."""
    from scipy import ndimage

    template = ndimage.gaussian_filter(atlas_array(kind).astype(np.float32), blur, truncate=3)
    grid = (slice(None, None, step),) * 3
    near = ndimage.maximum_filter(atlas_array("brain")[grid], 3) > 0
    points = np.vstack([step * np.array(np.nonzero(near)), np.ones(np.count_nonzero(near))])
    gradients = np.array([gradient[grid][near] for gradient in np.gradient(template)])
    return points, template[grid][near], (gradients[:, None] * points).reshape(12, -1)
