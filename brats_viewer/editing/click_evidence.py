"""Numbers that tell, for each voxel near a click, whether it belongs to the clicked area."""

from collections.abc import Callable

import numpy as np

from brats_viewer.core.geometry.boxes import Box, Voxel, around, extent, voxel_within
from brats_viewer.core.labels import NESTED_REGIONS, TUMOUR_COMPARTMENTS, Compartment
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Sequence, Study

REACH_MM = 48
COARSE_MM = 2
_KINDS = (0, *TUMOUR_COMPARTMENTS)


class ClickEvidence:
    """A click at `voxel` says that the label there should be `label`. Arrays are cropped to `box`.

    `coarse` describes a 2 mm grid of the whole box. `fine` describes chosen voxels, given a first answer on that grid.
    """

    def __init__(self, study: Study, labels: np.ndarray, segmentation: Segmentation, voxel: Voxel, label: int) -> None:
        # Starting an even number of voxels before the click puts the click on the coarse grid.
        near = around(voxel, REACH_MM, labels.shape)
        self.box = tuple(
            slice(s.start + (index - s.start) % COARSE_MM, s.stop) for s, index in zip(near, voxel, strict=True)
        )
        self.seed = voxel_within(voxel, self.box)
        mask, was = labels[self.box], int(labels[voxel])
        brain = study.brain[self.box]
        self._images = np.zeros((len(Sequence), *mask.shape), np.float32)
        for image, sequence in zip(self._images, Sequence, strict=True):
            if scan := study.scans.get(sequence):
                np.subtract(scan.array[self.box] * brain, scan.mean, out=image, casting="unsafe")
                np.clip(image / np.float32(scan.deviation or 1), -5, 8, out=image)
        self.candidates = (mask == was) & (brain | (was != 0))
        self._wanted = (mask == label) & brain
        self._lean = _lean(segmentation, labels.shape, self.box, was, label)
        self._corrected = self._wanted & (segmentation.labels.full(labels.shape)[self.box] != label)
        sizes = (
            np.log1p([np.count_nonzero(mask), np.count_nonzero(self._wanted), np.count_nonzero(self._corrected)]) / 4
        )
        self._kind = [*np.equal(_KINDS, was), *np.equal(_KINDS, label), bool(segmentation.probabilities), *sizes]

        self._coarse_images = np.array([_coarsen(image) for image in self._images])
        self.coarse_candidates = _coarsen(self.candidates) > 0.2
        self._coarse_seed = tuple(index // COARSE_MM for index in self.seed)
        self._maps = self._coarse_maps()

    def coarse(self) -> np.ndarray:
        """(voxels of `coarse_candidates`, features)."""
        return self._rows(self._maps[:, self.coarse_candidates])

    def fine(self, first_answer: np.ndarray, where: np.ndarray) -> np.ndarray:
        """(voxels of `where`, features). `first_answer` holds probabilities on the coarse grid."""
        voxels = np.nonzero(where)
        x, y, z = (index // COARSE_MM for index in voxels)
        inside = first_answer * self.coarse_candidates
        rim = _blur(inside, 2.5) * (1 - first_answer) * self.coarse_candidates
        likeness = _discriminant(self._coarse_images, inside, rim)
        values = self._images[:, where]
        smooth = [
            enlarge(field, where.shape)[voxels]
            for field in (first_answer, _blur(inside, 2), likeness(self._coarse_images))
        ]
        local = [_blur(field, 1)[voxels] for field in (self._wanted, self.candidates, self._lean)]
        size = np.full(len(voxels[0]), np.log1p(inside.sum()) / 4)
        own = [*(values - self._at_click(self._coarse_images)[:, None]), likeness(values), self._lean[voxels]]
        return self._rows(np.vstack([self._maps[:, x, y, z], *own, *smooth, *local, size], dtype=np.float32))

    def _at_click(self, maps: np.ndarray) -> np.ndarray:
        return np.moveaxis(maps, 0, -1)[self._coarse_seed]

    def _rows(self, columns: np.ndarray) -> np.ndarray:
        about_click = np.array([*self._at_click(self._maps), *self._kind], np.float32)
        return np.hstack([columns.T, np.broadcast_to(about_click, (columns.shape[1], len(about_click)))])

    def _coarse_maps(self) -> np.ndarray:
        from scipy import ndimage

        images, seed, candidates = self._coarse_images, self._coarse_seed, self.coarse_candidates
        wanted, lean = _coarsen(self._wanted), _coarsen(self._lean)
        distance = np.linalg.norm(np.moveaxis(np.indices(lean.shape), 0, -1) - seed, axis=-1)
        at_click = np.exp(-(distance**2) / 2) * candidates
        nearby = np.exp(-(distance**2) / 200)
        differences = images - np.average(images, axis=(1, 2, 3), weights=at_click + 1e-12)[:, None, None, None]
        unlikeness = np.sqrt(np.square(differences).sum(axis=0))
        like_wanted = _discriminant(images, wanted * nearby, candidates * nearby)(images)
        like_click = _discriminant(images, at_click, candidates * nearby)(images)
        barrier = np.where(candidates, 0, 30)
        depths = [
            ndimage.distance_transform_edt(region) if not region.all() else np.full(lean.shape, REACH_MM)
            for region in (wanted < 0.5, candidates)
        ]
        paths = [
            _cheapest_paths(cost + barrier, seed)
            for cost in (
                0.1 + unlikeness**2,
                0.1 + np.maximum(lean[seed] - lean, 0) * 4,
                0.1 + 4 * np.maximum(1 - like_click, 0) ** 2,
            )
        ]
        smooth = [
            _blur(field, 2) for field in (lean, unlikeness, like_click, wanted, candidates, _coarsen(self._corrected))
        ]
        smooth += [_blur(field, 5) for field in (wanted, candidates)]
        lengths = [np.log1p(field) for field in (distance, *depths, *paths)]
        return np.array(
            [*images, *differences, unlikeness, lean, like_wanted, like_click, *smooth, *lengths], np.float32
        )


def enlarge(coarse: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Linear interpolation from the coarse grid."""
    for axis, size in enumerate(shape):
        fine = np.arange(size)
        above = np.minimum((fine + 1) // COARSE_MM, coarse.shape[axis] - 1)
        coarse = (coarse.take(fine // COARSE_MM, axis) + coarse.take(above, axis)) / 2
    return coarse


def _coarsen(fine: np.ndarray) -> np.ndarray:
    """Every other voxel, after weighting each axis 1:2:1."""
    fine = fine.astype(np.float32, copy=False)
    for axis, size in enumerate(fine.shape):
        kept = np.arange(0, size, COARSE_MM)
        before, after = (fine.take(kept + step, axis, mode="clip") for step in (-1, 1))
        fine = (before + after) / 4 + fine.take(kept, axis) / 2
    return fine


def _blur(field: np.ndarray, sigma: float) -> np.ndarray:
    from scipy import ndimage

    return ndimage.gaussian_filter(field.astype(np.float32), sigma, truncate=2)


def _lean(segmentation: Segmentation, shape: tuple[int, ...], box: Box, was: int, label: int) -> np.ndarray:
    """The model's log odds for `label` against `was`, over four; zero without a model."""
    if not segmentation.probabilities:
        return np.zeros(extent(box), np.float32)
    whole, core, enhancing = (
        segmentation.probabilities[region].full(shape)[box].astype(np.float32) for region in NESTED_REGIONS
    )
    chances = {
        0: 255 - whole,
        Compartment.CAVITY: 255 - whole,
        Compartment.OEDEMA: whole - core,
        Compartment.NECROSIS: core - enhancing,
        Compartment.ENHANCING: enhancing,
    }
    return np.log((chances[label].clip(0) + 0.5) / (chances[was].clip(0) + 0.5)) / 4


def _discriminant(images: np.ndarray, ones: np.ndarray, zeros: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Fisher's direction between two weighted groups of voxels, scaled so that their means score 1 and 0."""
    values = images.reshape(len(images), -1)
    means, spread = [], 0.05 * np.eye(len(images))
    for weights in (zeros, ones):
        shares = (weights / (weights.sum() + 1e-9)).astype(np.float32).ravel()
        means.append(values @ shares)
        centred = values - means[-1][:, None]
        spread += (centred * shares) @ centred.T
    direction = np.linalg.solve(spread, means[1] - means[0])
    direction = (direction / (direction @ (means[1] - means[0]) + 1e-3)).astype(np.float32)
    return lambda intensities: np.clip(np.tensordot(direction, intensities, 1) - direction @ means[0], -3, 4)


def _cheapest_paths(cost: np.ndarray, seed: Voxel) -> np.ndarray:
    """The least total cost from `seed` to each voxel, by sweeps along the axes: exact for paths of a few turns."""
    total = np.full(cost.shape, 1e4, np.float32)
    total[seed] = 0
    for _ in range(3):
        for axis in range(3):
            for direction in (1, -1):
                along = (slice(None),) * axis + (slice(None, None, direction),)
                summed = np.cumsum(cost[along], axis, np.float32)
                total[along] = np.minimum.accumulate(total[along] - summed, axis) + summed
    return total.clip(0)
