"""Wrong masks for smart click to learn from: what U-Nets make of varied training patients."""

from dataclasses import astuple, dataclass
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
from scipy import ndimage

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.geometry.boxes import Box, around, bounding_box, grown, whole
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.segmentation import LIKELY, Segmentation, Source
from brats_viewer.core.study import Scan, Sequence, Study
from brats_viewer.segmentation.arrays import sigmoid_
from brats_viewer.segmentation.inputs import padded
from brats_viewer.segmentation.models.library import find_card
from brats_viewer.segmentation.networks import unet_cpu
from brats_viewer.segmentation.networks.unet_search import SIDE_MULTIPLE
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.training.segmentation.examples import OUTPUTS, Example
from brats_viewer.training.segmentation.patch import Placement, TrainingPatch, random_matrix
from brats_viewer.training.segmentation.scanner import as_scanned, standardised
from brats_viewer.training.segmentation.surgery import operate

_TUMOUR_SIDE_MM, _CAVITY_SIDE_MM = 128, 96
_MARGIN_MM, _WIDE_MARGIN_MM = 14, 24
_HOLLOW_REACH_MM = 36
_FLUID_Z_SCORES = ((-4, -4, 2, -4), (-1.5, -1, 8, 1))  # the lowest and the highest, by sequence
_MEAN, _DEVIATION = 80, 20  # of the images, in bytes
_OUTSIDE_IN = (Compartment.OEDEMA, Compartment.NECROSIS, Compartment.ENHANCING, Compartment.CAVITY)


@dataclass(frozen=True, eq=False)
class Mistake:
    """Bytes, cropped round the lesion: four `images`, a model's `probabilities` of its `OUTPUTS`, and the truth."""

    images: np.ndarray
    probabilities: np.ndarray
    truth: np.ndarray

    def save(self, path: Path) -> None:
        np.save(path, np.concatenate([self.images, self.probabilities, [self.truth]]))

    @classmethod
    def load(cls, path: Path) -> Self:
        stack = np.load(path)
        return cls(stack[: len(Sequence)], stack[len(Sequence) : -1], stack[-1])

    def study(self) -> Study:
        scans = {
            sequence: Scan(image, _MEAN, _DEVIATION, (0, 255), 255)
            for sequence, image in zip(Sequence, self.images, strict=True)
            if image.any()
        }
        grid = Grid(self.truth.shape, np.eye(4))
        return Study("", Path(), "", scans, grid, grid, self.images.max(axis=0) > 0, whole(grid.shape), Clinical())


def labels_of(probabilities: np.ndarray) -> np.ndarray:
    """The innermost likely region, from the first three of `OUTPUTS` or all four, in 255ths."""
    labels = np.zeros(probabilities.shape[1:], np.uint8)
    for chances, label in zip(probabilities, _OUTSIDE_IN, strict=False):
        labels[chances >= LIKELY] = label
    return labels


def segmentation_of(labels: np.ndarray, probabilities: np.ndarray) -> Segmentation:
    """`probabilities` are those of the first `OUTPUTS`; a label map from a file has none."""
    packed = dict(zip(OUTPUTS, map(Packed.of, probabilities), strict=False))
    return Segmentation(Source.MODEL, "", Packed.of(labels), packed)


def as_published(study: Study, truth: np.ndarray, model: str) -> Mistake:
    """What `model` makes of the unchanged `study`, whose right labels are `truth`."""
    found, box = segment(study, SegmentationOptions(model, "cpu")).probabilities, _surroundings(truth, _WIDE_MARGIN_MM)
    images = np.array([(scan.array[box] - scan.mean) / scan.deviation for scan in study.scans.values()])
    chances = [found[region].full(truth.shape)[box] for region in OUTPUTS if region in found]
    return Mistake(_as_bytes(images, study.brain[box]), np.array(chances), truth[box])


def simulated(
    example: Example, model: str, random: Random, *, degraded: bool, operated: bool = False
) -> Mistake | None:
    """What the U-Net `model` makes of a turned view of a patient; None if the view shows no lesion.

    `degraded` scans make a network err on a patient whom it knows. The view of an `operated` one shows the cavity.
    """
    aim = example.core if operated and len(example.core) else example.tumour
    side = _CAVITY_SIDE_MM if operated else _TUMOUR_SIDE_MM
    patch = TrainingPatch(example, Placement(side, random_matrix(random, (0, 0.4)), aim.mean(axis=0).round()), random)
    if operated:
        operate(patch)
    images = (as_scanned(patch) if degraded else standardised(patch, example.tissue)).numpy()
    brain = patch.brain[0].numpy() > 0.5
    truth = labels_of(patch.regions.numpy() * 255 * brain)
    lesion = (Region.CAVITY if operated else Region.WHOLE).voxels_in(truth)
    if not lesion.any():
        return None
    box = _surroundings(lesion, _MARGIN_MM)
    inputs, unpadded = padded(images[:, *box] * brain[box], (SIDE_MULTIPLE,) * 3)
    found = sigmoid_(unet_cpu.load(find_card(model), "cpu")(inputs[None])[0])[:, *unpadded]
    return Mistake(
        _as_bytes(images[:, *box], brain[box]), np.rint(found * 255 * brain[box]).astype(np.uint8), truth[box]
    )


def with_hollow(mistake: Mistake, random: np.random.Generator) -> Mistake:
    """With a cavity of plain fluid inside the tumour. Simulated operations leave too little tumour to stop at."""
    inner = Region.CORE.voxels_in(mistake.truth)
    centre = random.choice(np.argwhere(inner if inner.any() else mistake.truth))
    box = around(centre, _HOLLOW_REACH_MM, mistake.truth.shape)
    images, probabilities, truth = (array[..., *box].copy() for array in astuple(mistake))
    radii = random.uniform(7, 19) * random.uniform(0.7, 1.3, 3)
    distance = np.linalg.norm((np.moveaxis(np.mgrid[box], 0, -1) - centre) / radii, axis=-1)
    distance += ndimage.gaussian_filter(random.normal(0, random.uniform(0, 4), truth.shape), 3)
    hollow, brain = distance < 1, images.any(axis=0)
    share = ndimage.gaussian_filter(hollow.astype(np.float32), random.uniform(0.1, 1))
    noise = random.normal(0, random.uniform(0, 0.3), images.shape)
    fluid = random.uniform(*_FLUID_Z_SCORES).reshape(-1, 1, 1, 1) + noise
    z_scores = (images - np.float32(_MEAN)) / _DEVIATION * (1 - share) + fluid * share
    truth[hollow & brain] = Compartment.CAVITY
    return Mistake(_as_bytes(z_scores, brain), probabilities, truth)


def _surroundings(lesion: np.ndarray, margin_mm: int) -> Box:
    return grown(bounding_box(lesion) or whole(lesion.shape), margin_mm, lesion.shape)


def _as_bytes(z_scores: np.ndarray, brain: np.ndarray) -> np.ndarray:
    """Zero outside the brain, and for a missing sequence."""
    present = z_scores.any(axis=(1, 2, 3), keepdims=True)
    return np.rint(z_scores * _DEVIATION + _MEAN).clip(1, 255).astype(np.uint8) * (present & brain)
