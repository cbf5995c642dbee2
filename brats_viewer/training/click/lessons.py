"""Simulated clicks, as rows that the perceptrons are fitted to and as a score."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from brats_viewer.core.geometry.boxes import Voxel, around
from brats_viewer.core.geometry.pieces import largest_piece, piece_at
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.editing.click_evidence import COARSE_MM, ClickEvidence, Features, enlarge
from brats_viewer.editing.smart_click import Weights, first_look, smart_click, task_of
from brats_viewer.training.click.blunders import blunder, missed_cavity
from brats_viewer.training.click.mistakes import Mistake, labels_of, segmentation_of
from brats_viewer.training.click.simulated_reader import largest_error

_CLICKS, _CAVITY_BEGINNINGS = 5, 3
_VOXELS_A_CLICK = 500
_SMALLEST_CAVITY_MM3 = 300

Rows = dict[str, list[np.ndarray]]
"""By network, such as `tumour.coarse`: the features, then the answer and the row's weight."""


def lessons(path: Path, draft: Weights, seed: int) -> Rows:
    """From the `Mistake` at `path`. The coarse stages of `draft` make the corrections that later clicks meet."""
    mistake, random = Mistake.load(path), np.random.default_rng([*path.name.encode(), seed])
    study, truth = mistake.study(), mistake.truth
    rows: Rows = {}
    for labels, probabilities, clicks in _beginnings(mistake, random):
        segmentation = segmentation_of(labels, probabilities)
        weight = 1 / max(int(np.count_nonzero(labels != truth)), 2000)
        for _ in range(clicks):
            click = _click_in_cavity(truth, random) or _human_click(labels, truth, random)
            if click is None:
                break
            evidence = ClickEvidence(study, labels, segmentation, *click)
            task, right, was = task_of(evidence), truth[evidence.box], labels[evidence.box]
            # A voxel that is wrong both before and after the click teaches nothing.
            answers = np.where(right == click[1], 1, np.where((right == was) | evidence.fills_cavity, 0, -1))
            coarse = answers[::COARSE_MM, ::COARSE_MM, ::COARSE_MM][evidence.coarse_candidates]
            rows.setdefault(f"{task}.coarse", []).extend(_drawn(evidence.coarse(), coarse, weight, random))
            first_answer, undecided = first_look(evidence, draft)
            features = evidence.fine(first_answer, undecided)
            rows.setdefault(f"{task}.fine", []).extend(_drawn(features, answers[undecided], weight, random))
            area = enlarge(first_answer, right.shape) > 0.5
            area[around(evidence.seed, 2, right.shape)] = True
            was[piece_at(area & evidence.candidates, evidence.seed)] = click[1]
    return rows


def share_mended(path: Path, weights: Weights) -> float:
    """Of the wrong voxels of the `Mistake` at `path`, by five clicks."""
    mistake = Mistake.load(path)
    study, labels = mistake.study(), labels_of(mistake.probabilities)
    segmentation, wrong = segmentation_of(labels, mistake.probabilities), np.count_nonzero(labels != mistake.truth)
    for _ in range(_CLICKS):
        if click := largest_error(labels, mistake.truth):
            patch = smart_click(study, labels, segmentation, *click, weights)
            labels[patch.box][patch.where] = patch.labels
    return 1 - int(np.count_nonzero(labels != mistake.truth)) / max(int(wrong), 1)


def cavity_dice(path: Path, weights: Weights) -> float | None:
    """After one click; None if the `Mistake` at `path` has no cavity."""
    mistake, random = Mistake.load(path), np.random.default_rng(list(path.name.encode()))
    if (click := _click_in_cavity(mistake.truth, random)) is None:
        return None
    labels, probabilities = missed_cavity(mistake, random)
    patch = smart_click(mistake.study(), labels, segmentation_of(labels, probabilities), *click, weights)
    cavity = Region.CAVITY.voxels_in(mistake.truth)
    return float(2 * (patch.where & cavity[patch.box]).sum() / (patch.where.sum() + cavity.sum()))


def _beginnings(mistake: Mistake, random: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, int]]:
    """Labels, probabilities, and how many clicks follow."""

    def perhaps(probabilities: np.ndarray) -> np.ndarray:
        return probabilities[: random.choice([0, 3, 4], p=[0.12, 0.18, 0.7])]

    if Compartment.CAVITY in mistake.truth:
        for _ in range(_CAVITY_BEGINNINGS):
            yield *missed_cavity(mistake, random), 1
        return
    yield labels_of(mistake.probabilities), perhaps(mistake.probabilities), _CLICKS
    if random.random() < 0.6:
        labels, probabilities = blunder(mistake, random)
        yield labels, perhaps(probabilities), 1


def _human_click(labels: np.ndarray, truth: np.ndarray, random: np.random.Generator) -> tuple[Voxel, int] | None:
    """People do not always hit the very middle of an error."""
    if (click := largest_error(labels, truth)) is None:
        return None
    voxel, label = click
    beside = tuple(np.clip(voxel + random.integers(-2, 3, 3), 0, np.subtract(truth.shape, 1)).tolist())
    is_same_error = (labels[beside], truth[beside]) == (labels[voxel], label)
    return beside if is_same_error and random.random() < 0.3 else voxel, label


def _click_in_cavity(truth: np.ndarray, random: np.random.Generator) -> tuple[Voxel, int] | None:
    cavity = Region.CAVITY.voxels_in(truth)
    if np.count_nonzero(cavity) < _SMALLEST_CAVITY_MM3:
        return None
    depth = ndimage.distance_transform_cdt(largest_piece(cavity))
    return tuple(random.choice(np.argwhere(2 * depth >= depth.max())).tolist()), Compartment.CAVITY


def _drawn(features: Features, answers: np.ndarray, weight: float, random: np.random.Generator) -> Iterator[np.ndarray]:
    """As many voxels of each answer, weighted by how many they stand for."""
    for answer in (0, 1):
        group = np.flatnonzero(answers == answer)
        drawn = random.permutation(group)[:_VOXELS_A_CLICK]
        shared = [*features.click, answer, weight * len(group) / max(len(drawn), 1)]
        yield np.hstack([features.voxels[drawn], np.tile(shared, (len(drawn), 1))], dtype=np.float32)
