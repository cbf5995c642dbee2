"""How a head lies in its scan, seen by fitting the template from each of the 24 ways that a header can turn it.

A brain is too nearly symmetrical to show a header that only mirrors left and right.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np

from brats_viewer.core.coverage import Cut
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import corner
from brats_viewer.core.pose import Orientation, Pose
from brats_viewer.core.study import Sequence, Study
from brats_viewer.features.atlas.regions import atlas_array, halved

_TURNS = np.array(
    [
        turn
        for axes, signs in product(permutations(range(3)), product((1, -1), repeat=3))
        if np.linalg.det(turn := np.eye(3)[list(axes)] * signs) > 0
    ]
)
_VOXEL_MM, _MARGIN_MM = 4, 12
_OUTLIER = 30.0  # in hundredths of the brain's median; tumour and wide ventricles differ by more
_LEAST_SCALE = 0.55
_MOST_TILT_DEGREES = 55  # from the template, to which ordinary heads are pitched by 5 to 26 degrees
_SLIGHT_TILT_DEGREES, _NEARLY_ALL = 30, 0.85
# No whole brain of the training pack fits this well the wrong way round, so nothing else needs trying.
_SURE_MISFIT = {"t1": 11.5, "brain": 8.5}
_NO_BRAIN_MISFIT = 20
_RIVALS = 5
# By how much the header's way must win, or lose. It wins by over 0.12 in each whole brain of the training pack.
_LEAD_TO_CONFIRM, _LEAD_TO_CONTRADICT = 0.02, 0.1


class _Level(NamedTuple):
    """`blur` and `step` are in voxels of 4 mm."""

    blur: float
    step: int
    iterations: int
    affine: bool


# At first the template keeps its proportions, since an affine fit could squeeze it into a brain that lies across.
_ROUGH, _FINE = _Level(1.5, 3, 8, affine=False), _Level(0.6, 2, 6, affine=True)


class _Template(NamedTuple):
    """At `points` (3, n) about the brain's centre. `slopes` are those of `values` for each of a level's freedoms."""

    points: np.ndarray
    values: np.ndarray
    slopes: np.ndarray
    inner: np.ndarray
    detail: np.ndarray


@dataclass(frozen=True, eq=False)
class _Head:
    """At 4 mm, the brain being 100. `kind` names the atlas' array that `image` looks like."""

    image: np.ndarray
    kind: str
    form: np.ndarray
    cuts: list[Cut]

    def blurred(self, sigma: float) -> np.ndarray:
        """What a scan cuts off is unknown, not dark."""
        if not self.cuts:
            return _blurred(self.image, sigma)
        voxels = np.indices(self.image.shape).reshape(3, -1)
        scanned = self.scanned(voxels).reshape(self.image.shape).astype(np.float32)
        return _blurred(self.image * scanned, sigma) / (1.001 - _blurred(1 - scanned, sigma))

    def scanned(self, voxels: np.ndarray) -> np.ndarray:
        seen = np.ones(voxels[..., 0, :].shape, bool)
        for cut in self.cuts:
            seen &= cut.depths(voxels) > 0.5
        return seen


class _Fits(NamedTuple):
    """For each of k fits: its 3 × 4 matrix, where the template's n points land, and which of them were scanned."""

    matrices: np.ndarray
    voxels: np.ndarray
    scanned: np.ndarray
    misfits: np.ndarray

    @property
    def tilts_degrees(self) -> np.ndarray:
        left, _, right = np.linalg.svd(self.matrices[..., :3])
        return np.degrees(np.arccos(((np.trace(left @ right, axis1=1, axis2=2) - 1) / 2).clip(-1, 1)))


def find_pose(study: Study) -> Pose:
    """Compare the head in `study` with the directions of its grid."""
    if not study.brain_found:
        return Pose()
    head = _head(study)
    if not (head.form > 0.5).any() or (scale := _girth(head.form) / _girth(_template_form())) < _LEAST_SCALE:
        return Pose()
    starts = np.concatenate([scale * _TURNS, np.tile(_centre(head.form), (len(_TURNS), 1, 1))], axis=2)
    as_header = _refined(head, starts[:1], _ROUGH)
    if as_header.misfits[0] < _SURE_MISFIT[head.kind] and _is_ordinary(as_header, 0):
        return Pose(Orientation.CONFIRMED)

    turned = _refined(head, starts[1:], _ROUGH)
    if min(*as_header.misfits, *turned.misfits) > _NO_BRAIN_MISFIT:
        return Pose()
    rivals = turned.matrices[np.argsort(turned.misfits)[:_RIVALS]]
    fits = _refined(head, np.concatenate([as_header.matrices, rivals]), _FINE)
    costs = np.log(fits.misfits + 1e-6) - _likeness(head, fits) / 2
    upright = fits.tilts_degrees <= _MOST_TILT_DEGREES
    lead = costs[~upright].min(initial=np.inf) - costs[upright].min(initial=np.inf)
    if lead < -_LEAD_TO_CONTRADICT:
        return Pose(Orientation.CONTRADICTED)
    if lead < _LEAD_TO_CONFIRM:
        return Pose(Orientation.UNCERTAIN)
    best = int(costs.argmin())
    return Pose(Orientation.CONFIRMED, None if _is_ordinary(fits, best) else _from_atlas(fits.matrices[best], study))


def upright_turn(study: Study) -> np.ndarray:
    """The rotation whose columns are the head's own left, posterior and superior in the working grid.

    Raises `InputError` unless the head's orientation is confirmed.
    """
    if study.pose.orientation is not Orientation.CONFIRMED:
        raise InputError("The head cannot be straightened, as its orientation is not confirmed. Turn it by hand.")
    head, tilted = _head(study), study.pose.from_atlas
    start = np.eye(3) * _girth(head.form) / _girth(_template_form()) if tilted is None else tilted[:3, :3]
    fits = _refined(head, np.hstack([start, _centre(head.form)])[None], _ROUGH._replace(iterations=16))
    left, _, right = np.linalg.svd(_refined(head, fits.matrices, _FINE._replace(affine=False)).matrices[0, :, :3])
    return left @ right


def _is_ordinary(fits: _Fits, index: int) -> bool:
    return bool(fits.tilts_degrees[index] < _SLIGHT_TILT_DEGREES and fits.scanned[index].mean() > _NEARLY_ALL)


def _from_atlas(matrix: np.ndarray, study: Study) -> np.ndarray:
    """A fit's matrix, between the voxels of 1 mm."""
    atlas_centre = _VOXEL_MM * _centre(_template_form())[:, 0] - _MARGIN_MM + 1.5
    transform = np.eye(4)
    transform[:3, :3] = matrix[:, :3]
    transform[:3, 3] = _origin(study) + _VOXEL_MM * matrix[:, 3] - matrix[:, :3] @ atlas_centre
    return transform


def _refined(head: _Head, matrices: np.ndarray, level: _Level) -> _Fits:
    """Robust inverse compositional steps, for all `matrices` at once."""
    template, image, freedoms = _template(head.kind, level), head.blurred(level.blur), _freedoms(level)
    for remaining in range(level.iterations, -1, -1):
        voxels = matrices[..., :3] @ template.points + matrices[..., 3:]
        residuals, scanned = _sampled(image, voxels) - template.values, head.scanned(voxels)
        if remaining:
            weighted = template.slopes * (scanned / (1 + np.square(residuals / _OUTLIER)))[:, None]
            curvature = weighted @ template.slopes.T + np.eye(len(freedoms))
            amounts = np.linalg.solve(curvature, weighted @ residuals[..., None])[..., 0]
            # Reweighted steps fall short, so they are lengthened.
            matrices = matrices - 1.5 * matrices[..., :3] @ (amounts @ freedoms).reshape(-1, 3, 4)
    misfits = (np.minimum(np.abs(residuals), 40) * scanned).sum(axis=1) / scanned.sum(axis=1).clip(1)
    return _Fits(matrices, voxels, scanned, np.where(scanned.mean(axis=1) > 0.05, misfits, 40))


def _likeness(head: _Head, fits: _Fits) -> np.ndarray:
    """The correlation of fine structure inside the brain, which tells front from back where its form does not."""
    template = _template(head.kind, _FINE)
    counted = fits.scanned & template.inner
    own, expected = _sampled(_detail(head.image, head.form), fits.voxels) * counted, template.detail * counted
    return (own * expected).sum(axis=1) / np.sqrt(np.square(own).sum(axis=1) * np.square(expected).sum(axis=1) + 1e-9)


def _sampled(image: np.ndarray, voxels: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    return ndimage.map_coordinates(image, voxels.swapaxes(0, 1), order=1)


def _origin(study: Study) -> np.ndarray:
    """Where the first voxel of a `_Head` lies on the working grid."""
    return corner(study.brain_box) - _MARGIN_MM + 1


def _head(study: Study) -> _Head:
    box, margin = study.brain_box, _MARGIN_MM // 2
    brain = study.brain[box][::2, ::2, ::2]
    form = halved(np.pad(brain, margin))
    origin = _origin(study)
    cuts = [Cut(cut.normal, (cut.offset - cut.normal @ origin) / _VOXEL_MM) for cut in study.coverage.cuts]
    scan = next((study.scans[each] for each in (Sequence.T1, Sequence.T1C) if each in study.scans), None)
    if scan is None:
        return _Head(100 * form, "brain", form, cuts)
    image = halved(np.pad(scan.array[box][::2, ::2, ::2] * brain, margin))
    return _Head((100 * image / (np.median(image[form == form.max()]) or 1)).clip(0, 130), "t1", form, cuts)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    from scipy import ndimage

    return ndimage.gaussian_filter(image, sigma, mode="constant", truncate=3)


def _detail(image: np.ndarray, form: np.ndarray) -> np.ndarray:
    """The inside of the brain, less its surroundings' mean, which holds the coil's shading."""
    inner = (form > 0.99).astype(np.float32)
    return _blurred((image - _blurred(image * inner, 2) / (_blurred(inner, 2) + 1e-3)).clip(-25, 25) * inner, 0.5)


@cache
def _template_form() -> np.ndarray:
    return halved(np.pad(atlas_array("brain"), _MARGIN_MM // 2)) / 100


@cache
def _template(kind: str, level: _Level) -> _Template:
    form, grid = _template_form(), (slice(None, None, level.step),) * 3
    sharp = halved(np.pad(atlas_array(kind), _MARGIN_MM // 2))
    image = _blurred(sharp, level.blur)
    near = _blurred(form, 1.5)[grid] > 0.06
    points = level.step * np.array(np.nonzero(near)) - _centre(form)
    gradients = np.array([gradient[grid][near] for gradient in np.gradient(image)])
    slopes = (gradients[:, None] * np.vstack([points, np.ones(points.shape[1])])).reshape(12, -1)
    inner, detail = form[grid][near] > 0.99, _detail(sharp, form)[grid][near]
    return _Template(points, image[grid][near], _freedoms(level) @ slopes, inner, detail)


def _freedoms(level: _Level) -> np.ndarray:
    """The small changes that a fit may make to its 3 × 4 matrix, one in each row."""
    if level.affine:
        return np.eye(12)
    changes = np.zeros((7, 3, 4))
    changes[:3, :, 3] = np.eye(3)  # shifts
    changes[3:6, :, :3] = np.cross(np.eye(3)[:, None], np.eye(3))  # turns
    changes[6, :, :3] = np.eye(3)  # scale
    return changes.reshape(7, 12)


def _centre(form: np.ndarray) -> np.ndarray:
    return np.argwhere(form > 0.5).mean(axis=0)[:, None]


def _girth(form: np.ndarray) -> float:
    """Unlike the volume, it hardly changes when half of the brain is cut off."""
    return float(np.sqrt(max(form.sum(axis=axes).max() for axes in ((0, 1), (0, 2), (1, 2)))))
