"""Numbers that tell, for each voxel near a click, whether it belongs to the clicked area."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from brats_viewer.core.geometry.boxes import Box, Voxel, around, bounding_box, extent, grown, voxel_within
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.core.labels import BACKGROUND, LABELS, NESTED_REGIONS, Compartment, Region
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Sequence, Study

REACH_MM = 48
COARSE_MM = 2
_EVERY_OTHER = (slice(None, None, COARSE_MM),) * 3
_WIDEST_BLUR_MM = 3
_SAME_Z_SCORES = 0.5

Likeness = Callable[[np.ndarray], np.ndarray]
"""Scores intensities, which have the sequence as their first axis."""


class Features(NamedTuple):
    """`voxels` (n, k) differ from voxel to voxel, and `click` (m,) holds for them all."""

    voxels: np.ndarray
    click: np.ndarray


class ClickEvidence:
    """A click at `voxel` says that the label there should be `label`. Arrays are cropped to `box`.

    The `candidates` have the clicked voxel's label. For a cavity they may have any, since a model that does not
    know cavities makes a patchwork of them.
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
        self.fills_cavity = label == Compartment.CAVITY
        self.candidates = ((mask != label) if self.fills_cavity else (mask == was)) & (brain | (mask != BACKGROUND))
        self._wanted = (mask == label) & brain
        chances = {
            region: packed.full(labels.shape)[self.box].astype(np.float32)
            for region, packed in segmentation.probabilities.items()
        }
        self._lean = _lean(chances, self.box, was, label)
        changed = segmentation.labels.full(labels.shape)[self.box] != mask
        self._corrected, self._settled = self._wanted & changed, self.candidates & changed
        sizes = (
            np.log1p([np.count_nonzero(mask), np.count_nonzero(self._wanted), np.count_nonzero(self._corrected)]) / 4
        )
        self._kind = [*np.equal(LABELS, was), *np.equal(LABELS, label), bool(chances), Region.CAVITY in chances, *sizes]
        self._context = _context(mask[_EVERY_OTHER], brain[_EVERY_OTHER], chances)

        self._coarse_images = np.array([_coarsen(image) for image in self._images])
        self.coarse_candidates = _coarsen(self.candidates) > 0.2
        self._coarse_seed = tuple(index // COARSE_MM for index in self.seed)
        self._maps, self._like_wanted = self._coarse_maps()

    def coarse(self) -> Features:
        """Of the voxels of `coarse_candidates`."""
        return self._rows(self._maps[:, self.coarse_candidates])

    def fine(self, first_answer: np.ndarray, where: np.ndarray) -> Features:
        """Of the voxels of `where`. `first_answer` holds probabilities on the coarse grid."""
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
        crop = grown(bounding_box(where) or around(self.seed, 0, where.shape), _WIDEST_BLUR_MM, where.shape)
        chosen, wanted, like_wanted = where[crop], self._wanted[crop], self._like_wanted(self._images[:, *crop])
        local = [_blur(field[crop], 1)[chosen] for field in (self._wanted, self.candidates, self._lean)]
        # Outlines are drawn in axial slices, so what lies beside a voxel tells more than what lies above it.
        border = [
            _blur(field, sigma)[chosen] for field in (wanted, like_wanted) for sigma in ((1.5, 1.5, 0), (0, 0, 1))
        ]
        border += [like_wanted[chosen], self._settled[voxels], np.log1p(abs(voxels[2] - self.seed[2]))]
        size = np.full(len(voxels[0]), np.log1p(inside.sum()) / 4)
        own = [*(values - self._at_click(self._coarse_images)[:, None]), likeness(values), self._lean[voxels]]
        return self._rows(np.vstack([self._maps[:, x, y, z], *own, *smooth, *local, size, *border], dtype=np.float32))

    def even_pool(self) -> np.ndarray:
        """The candidates round the click that look just like it, without what lies beyond a neck of under 6 mm."""
        from scipy import ndimage

        clicked = self._at_click(self._coarse_images).reshape(-1, 1, 1, 1)
        alike = np.linalg.norm(self._coarse_images - clicked, axis=0) < _SAME_Z_SCORES
        pool = piece_at(ndimage.binary_opening(alike), self._coarse_seed)
        shore = enlarge(ndimage.binary_dilation(pool).astype(np.float32), self.candidates.shape) > 0
        # A single voxel is noisier than a coarse one.
        return self.candidates & shore & (np.linalg.norm(self._images - clicked, axis=0) < 2 * _SAME_Z_SCORES)

    def _at_click(self, maps: np.ndarray) -> np.ndarray:
        return np.moveaxis(maps, 0, -1)[self._coarse_seed]

    def _rows(self, columns: np.ndarray) -> Features:
        return Features(columns.T, np.array([*self._at_click(self._maps), *self._kind], np.float32))

    def _coarse_maps(self) -> tuple[np.ndarray, Likeness]:
        from scipy import ndimage

        images, seed, candidates = self._coarse_images, self._coarse_seed, self.coarse_candidates
        wanted, lean = _coarsen(self._wanted), _coarsen(self._lean)
        offsets = np.indices(lean.shape, np.float32) - np.reshape(seed, (-1, 1, 1, 1)).astype(np.float32)
        distance = np.linalg.norm(offsets, axis=0)
        at_click = np.exp(-(distance**2) / 2) * candidates
        nearby = np.exp(-(distance**2) / 200)
        differences = images - np.average(images, axis=(1, 2, 3), weights=at_click + 1e-12)[:, None, None, None]
        unlikeness = np.sqrt(np.square(differences).sum(axis=0))
        likeness = _discriminant(images, wanted * nearby, candidates * nearby)
        like_wanted = likeness(images)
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
        maps = [*images, *differences, unlikeness, lean, like_wanted, like_click, *smooth, *lengths, *self._context]
        maps += [like_wanted - _local_mean(like_wanted, region) for region in (wanted, candidates)]
        maps += [_local_mean(lean, candidates), _blur(_coarsen(self._settled), 2), np.log1p(abs(offsets[2]))]
        return np.array(maps, np.float32), likeness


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


def _local_mean(field: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Of `field` in the nearby part of `region`; zero far from it."""
    return _blur(field * region, 3) / (_blur(region, 3) + 0.01)


def _blur(field: np.ndarray, sigma: float | tuple[float, ...]) -> np.ndarray:
    from scipy import ndimage

    return ndimage.gaussian_filter(field.astype(np.float32), sigma, truncate=2)


def _context(mask: np.ndarray, brain: np.ndarray, chances: dict[Region, np.ndarray]) -> list[np.ndarray]:
    """Where in the tumour and the brain a coarse voxel lies, whichever two labels the click is about."""
    nearby = [_blur(Region.WHOLE.voxels_in(mask), 3), _blur(Region.CORE.voxels_in(mask), 1.5), _blur(brain, 1.5)]
    if not chances:
        return [*nearby, *np.zeros((len(NESTED_REGIONS), *mask.shape), np.float32)]
    coarse = (chances[region][_EVERY_OTHER] for region in NESTED_REGIONS)
    return [*nearby, *(_log_odds(chance, 255 - chance) for chance in coarse)]


def _lean(chances: dict[Region, np.ndarray], box: Box, was: int, label: int) -> np.ndarray:
    """How far the model leans to `label` from `was`; zero where it has no opinion."""
    cavity = chances.get(Region.CAVITY)
    if label == Compartment.CAVITY and cavity is not None:
        return _log_odds(cavity, 255 - cavity)
    if label == Compartment.CAVITY or not chances:
        return np.zeros(extent(box), np.float32)
    whole, core, enhancing = (chances[region] for region in NESTED_REGIONS)
    by_label = {
        BACKGROUND: 255 - whole,
        Compartment.CAVITY: 255 - whole if cavity is None else cavity,
        Compartment.OEDEMA: whole - core,
        Compartment.NECROSIS: core - enhancing,
        Compartment.ENHANCING: enhancing,
    }
    return _log_odds(by_label[label], by_label[was])


def _log_odds(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Of probabilities in 255ths, scaled to the range of the other features."""
    return np.log((one.clip(0) + 0.5) / (other.clip(0) + 0.5)) / 4


def _discriminant(images: np.ndarray, ones: np.ndarray, zeros: np.ndarray) -> Likeness:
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
