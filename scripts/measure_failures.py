"""Run U-Nets on degraded packed patients, and record what `calibrate_cards.py` needs. Best on a GPU.

    python scripts/measure_failures.py PACK OUT.jsonl [MODEL ...]

Each patient is seen as scanned, degraded in two ways, and as a healthy brain if one hemisphere is free of tumour.
"""

import json
import os
import sys
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import ndimage

from brats_viewer.core.geometry.boxes import bounding_box, whole
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.core.labels import NESTED_REGIONS, Compartment, Region
from brats_viewer.core.study import Scan, Sequence
from brats_viewer.runtime.progress import no_progress
from brats_viewer.segmentation.doubts import failure_measures
from brats_viewer.segmentation.inference import choose_device, predict_on
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models.cards import Card
from brats_viewer.segmentation.models.library import DEFAULT_MODEL, find_card
from brats_viewer.training.segmentation.pack import read_packed

Images = dict[Sequence, np.ndarray]
Random = np.random.Generator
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
    yield "as_scanned", images, study.brain, labels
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


def outcome(card: Card, passes: int, images: Images, brain: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    search = {**card.settings.search, "mirrored_passes": passes - 1, "mirror_from_uncertain_share": 0}
    card = replace(card, settings=replace(card.settings, search=search))
    ceilings = {sequence: Scan.of(image[::2, ::2], brain[::2, ::2]).ceiling for sequence, image in images.items()}
    prediction = predict_on(choose_device("auto"), card, images, ceilings, no_progress)
    found, steps = prediction.probabilities, card.settings.clean_up
    bare, cleaned = to_labels(found, ())[0], to_labels(found, steps, images)[0]
    cavity = to_labels(found, (), with_cavity=True)[0] == Compartment.CAVITY
    return {
        "dice": dice(cleaned, labels),
        "bare_dice": dice(bare, labels),
        "tumour_mm3": int(np.count_nonzero(cleaned)),
        "true_mm3": [int(region.voxels_in(labels).sum()) for region in NESTED_REGIONS],
        "cavity_mm3": int(cavity.sum()),
        "labels_in_holes": np.bincount(labels[cavity & (bare == 0)], minlength=max(Compartment) + 1).tolist(),
        "measures": failure_measures(prediction, cleaned, images, brain),
        "pieces": {
            region.key: pieces(region.voxels_in(bare), found[region], region.voxels_in(labels))
            for region in (Region.WHOLE, Region.ENHANCING)
        },
    }


def measure(models: list[str], path: Path) -> list[dict[str, Any]]:
    torch.set_num_threads(1)
    records = []
    for kind, images, brain, labels in variants(path):
        images = {sequence: (image * brain).astype(np.float32) for sequence, image in images.items()}
        for number, card in enumerate(map(find_card, models)):
            for passes in (1, 2, 8) if number == 0 else (1, 2):
                known = {"patient": path.stem, "kind": kind, "model": card.sha256, "passes": passes}
                records.append(known | outcome(card, passes, images, brain, labels))
    return records


def main(pack: str, out: str, *models: str) -> None:
    paths = sorted(Path(pack).glob("*.npz"))
    with get_context("spawn").Pool(min(os.cpu_count() or 1, len(paths))) as pool, Path(out).open("w") as file:
        for records in pool.imap_unordered(partial(measure, list(models or [DEFAULT_MODEL])), paths):
            print(*map(json.dumps, records), sep="\n", file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
