"""Run a model on degraded packed patients, and record what `calibrate_cards.py` needs.

The network has seen these patients, so each is degraded in two ways to make it err. One with a hemisphere free of
tumour also gives a healthy brain.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from brats_viewer.core.geometry.boxes import bounding_box, whole
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.core.labels import NESTED_REGIONS, Compartment, Region
from brats_viewer.core.study import Scan, Sequence
from brats_viewer.runtime.devices import choose_device
from brats_viewer.runtime.progress import no_progress
from brats_viewer.segmentation.doubts import failure_measures, outline_measures
from brats_viewer.segmentation.inference import predict_on
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.models.library import find_card
from brats_viewer.training.segmentation.pack import read_packed

Images = dict[Sequence, np.ndarray]
Random = np.random.Generator
Record = dict[str, Any]
_BRATS_MIDLINE = 120


def thick_slices(images: Images, labels: np.ndarray, random: Random) -> Images:
    thickness = int(random.integers(4, 8))
    nearest = np.minimum(np.arange(labels.shape[2]) // thickness * thickness + thickness // 2, labels.shape[2] - 1)
    slabs = {sequence: ndimage.uniform_filter1d(image, thickness)[..., nearest] for sequence, image in images.items()}
    return {sequence: ndimage.uniform_filter1d(image, thickness) for sequence, image in slabs.items()}


def noisy(images: Images, labels: np.ndarray, random: Random) -> Images:
    """With a bias field too."""
    places, degraded = np.ogrid[whole(labels.shape)], {}
    for sequence, image in images.items():
        bias = sum(random.normal(0, 0.4) * (place / place.size - 0.5) for place in places)
        noise = random.standard_normal(image.shape, np.float32) * random.uniform(0.05, 0.25) * image[image > 0].mean()
        degraded[sequence] = np.abs(image * np.exp(bias) + noise)
    return degraded


def faint(images: Images, labels: np.ndarray, random: Random) -> Images:
    fading = ndimage.uniform_filter(Region.WHOLE.voxels_in(labels) * np.float32(random.uniform(0.4, 0.75)), 3)
    return {sequence: image + fading * (np.median(image[image > 0]) - image) for sequence, image in images.items()}


def misaligned(images: Images, labels: np.ndarray, random: Random) -> Images:
    moved = {sequence: np.roll(image, random.integers(-4, 5, 3), (0, 1, 2)) for sequence, image in images.items()}
    return moved | {Sequence.T1C: images[Sequence.T1C]}


def incomplete(images: Images, labels: np.ndarray, random: Random) -> Images:
    return {
        sequence: images[sequence] for sequence in (Sequence.T1C, (Sequence.T2, Sequence.FLAIR)[random.integers(2)])
    }


DEGRADATIONS = (thick_slices, noisy, faint, misaligned, incomplete)


def variants(path: Path) -> Iterator[tuple[str, Images, np.ndarray, np.ndarray]]:
    """The kind, images, brain and labels of each variant of the packed patient at `path`."""
    study, labels = read_packed(path)
    images = {sequence: scan.array.astype(np.float32) for sequence, scan in study.scans.items()}
    random = np.random.default_rng(zlib.crc32(path.stem.encode()))
    for index in random.permutation(len(DEGRADATIONS))[:2]:
        yield DEGRADATIONS[index].__name__, DEGRADATIONS[index](images, labels, random), study.brain, labels
    midline = _BRATS_MIDLINE - int(np.load(path)["corner"][0])
    for half in (np.arange(midline), np.arange(len(labels) - 1, midline - 1, -1)):
        if not labels[half].any():
            twice = np.concatenate([half, half[::-1]])
            yield "healthy", {s: image[twice] for s, image in images.items()}, study.brain[twice], labels[twice]


def dice(found: np.ndarray, labels: np.ndarray) -> list[float]:
    box = bounding_box(found | labels) or whole((0, 0, 0))
    pairs = [(region.voxels_in(found[box]), region.voxels_in(labels[box])) for region in NESTED_REGIONS]
    return [float(2 * (a & b).sum() / (a.sum() + b.sum())) if a.any() or b.any() else 1.0 for a, b in pairs]


def pieces(found: np.ndarray, probability: np.ndarray, true: np.ndarray) -> list[list[float]]:
    """For each piece of `found`: its voxels, their mean and highest `probability`, and how many are `true`."""
    box = bounding_box(found)
    if box is None:
        return []
    numbers, sizes = find_pieces(found[box])
    inside, highest = numbers > 0, np.zeros(len(sizes))
    numbers, chances = numbers[inside], probability[box][inside] / 255
    np.maximum.at(highest, numbers, chances)
    columns = [sizes, np.bincount(numbers, chances) / sizes.clip(1), highest, np.bincount(numbers, true[box][inside])]
    return np.transpose(columns)[1:].round(3).tolist()


def outcome(card: Card, images: Images, brain: np.ndarray, labels: np.ndarray) -> Record:
    """What the model of `card` makes of `images`, whose reference is `labels`."""
    ceilings = {sequence: Scan.of(image[::2, ::2], brain[::2, ::2]).ceiling for sequence, image in images.items()}
    prediction = predict_on(choose_device("auto"), card, images, ceilings, no_progress)
    found, steps = prediction.probabilities, card.settings.clean_up
    bare, cleaned = to_labels(found, ())[0], to_labels(found, steps, images)[0]
    checked = to_labels(found, [step for step in steps if step.name == "check_against_t1"], images)[0]
    surest = np.maximum.reduce([found[region] for region in NESTED_REGIONS])
    return {
        "dice": dice(cleaned, labels),
        "bare_dice": dice(bare, labels),
        "true_mm3": [int(np.count_nonzero(region.voxels_in(labels))) for region in NESTED_REGIONS],
        "cavity_mm3": int(np.count_nonzero(to_labels(found, (), with_cavity=True)[0] == Compartment.CAVITY)),
        "taken_for_blood_mm3": int(np.count_nonzero(checked != bare)),
        "measures": failure_measures(prediction, cleaned, images, brain),
        "pieces": pieces(Region.WHOLE.voxels_in(bare), surest, Region.WHOLE.voxels_in(labels)),
        "enhancing_pieces": pieces(
            Region.ENHANCING.voxels_in(bare), found[Region.ENHANCING], Region.ENHANCING.voxels_in(labels)
        ),
    }


def measure(model: str, path: Path) -> list[Record]:
    """A record for each variant of the packed patient at `path`."""
    card, records = find_card(model), []
    for kind, images, brain, labels in variants(path):
        images = {sequence: (image * brain).astype(np.float32) for sequence, image in images.items()}
        records.append({"patient": path.stem, "kind": kind} | outcome(card, images, brain, labels))
    return records


def reference_measures(path: Path) -> dict[str, float]:
    """Those measures of failure that need no model, of the reference outline of the packed patient at `path`."""
    study, labels = read_packed(path)
    return outline_measures(labels, {sequence: scan.array for sequence, scan in study.scans.items()}, study.brain)
