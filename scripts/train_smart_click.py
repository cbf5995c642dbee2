"""Rebuild resources/models/smart_click.safetensors: train_smart_click.py MISTAKES_FOLDER

The folder comes from simulate_mistakes.py. Every sixth patient is set aside, and the score on those is printed.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy import ndimage
from torch import nn

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.geometry.boxes import around, whole
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import NESTED_REGIONS
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Scan, Sequence, Study
from brats_viewer.editing.click_evidence import COARSE_MM, ClickEvidence, enlarge
from brats_viewer.editing.smart_click import WEIGHTS_FILE, Weights, first_look, smart_click
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.models.library import find_card
from brats_viewer.training.click.simulated_reader import largest_error

CLICKS = 3
VOXELS_A_CLICK = 700
STEPS = 10_000
# The true labels that go wrong, and what they become; none for a false lesion.
BLUNDERS = [
    ((1,), 2),
    ((1,), 4),
    ((1,), 0),
    ((4,), 1),
    ((4,), 2),
    ((1, 4), 2),
    ((2,), 0),
    ((2,), 1),
    ((1, 2, 4), 0),
    ((), 2),
    ((), 4),
]

Random = np.random.Generator


def blunder(
    images: np.ndarray, probabilities: np.ndarray, truth: np.ndarray, random: Random
) -> tuple[np.ndarray, np.ndarray]:
    """Labels and probabilities with one gross mistake: a whole part mislabelled, or a false lesion."""
    labels = truth.copy() if random.random() < 0.3 else labelled(probabilities)
    parts, label = BLUNDERS[random.integers(len(BLUNDERS))]
    if parts:
        labels[np.isin(truth, parts) | np.isin(labels, parts)] = label
    else:
        healthy = (truth == 0) & (images[0] != 0)
        centre = random.choice(np.argwhere(healthy))
        distance = np.linalg.norm(np.moveaxis(np.indices(truth.shape), 0, -1) - centre, axis=-1)
        image = ndimage.gaussian_filter(images[random.integers(4)].astype(np.float32), 1.5)
        labels[
            healthy & (distance + abs(image - image[tuple(centre)]) * random.uniform(0, 0.6) < random.uniform(4, 16))
        ] = label
    if random.random() < 0.7:  # the model is sure of it too
        regions = [np.isin(labels, region).astype(np.float32) for region in ((1, 2, 4), (1, 4), (4,))]
        trace = random.choice([0, random.uniform(0, 0.1)])
        sure = 255 * ndimage.gaussian_filter(np.array(regions), (0, 0.7, 0.7, 0.7))
        probabilities = np.rint((1 - trace) * sure + trace * probabilities).astype(np.uint8)
    return labels, probabilities


def labelled(probabilities: np.ndarray) -> np.ndarray:
    settings = find_card("unet").settings
    return to_labels(dict(zip(settings.outputs, probabilities, strict=False)), settings.clean_up)[0]


def mistakes(path: Path, random: Random | None = None) -> Iterator[tuple[Study, Segmentation, np.ndarray]]:
    """With `random` there are blunders too, and some come without a sequence or, as label maps do, probabilities."""
    for stack in np.load(path).values():
        images, probabilities, truth = stack[:4], stack[4:7], stack[7]
        brain, grid = images[0] != 0, Grid(truth.shape, np.eye(4))
        scans = {s: replace(Scan.of(i, brain), mean=80, deviation=20) for s, i in zip(Sequence, images, strict=True)}
        variants = [(labelled(probabilities), probabilities)]
        if random and random.random() < 0.6:
            variants.append(blunder(images, probabilities, truth, random))
        for labels, regions in variants:
            missing = (
                random.choice([Sequence.T1, Sequence.T2, Sequence.FLAIR]) if random and random.random() < 0.1 else None
            )
            kept = {sequence: scan for sequence, scan in scans.items() if sequence is not missing}
            packed = (
                {}
                if random and random.random() < 0.15
                else dict(zip(NESTED_REGIONS, map(Packed.of, regions), strict=True))
            )
            study = Study(path.stem, path, "", kept, grid, grid, brain, whole(truth.shape), Clinical())
            yield study, Segmentation(Source.MODEL, "", Packed.of(labels), packed), truth


def draw_rows(
    features: np.ndarray, answers: np.ndarray, change: tuple[int, int], weight: float, random: Random
) -> np.ndarray:
    """Features, answer and weight. The rare voxels that should change are drawn more often, and weigh less for it."""
    rows = []
    for answer, label in enumerate(change):
        group = np.flatnonzero(answers == label)
        drawn = random.permutation(group)[:VOXELS_A_CLICK]
        rows.append(
            np.hstack([features[drawn], np.full((len(drawn), 2), [answer, weight * len(group) / max(len(drawn), 1)])])
        )
    return np.concatenate(rows, dtype=np.float32)


def examples(path: Path, draft: Weights | None) -> tuple[np.ndarray, np.ndarray]:
    """Rows for the coarse and the fine stage. A `draft` coarse stage makes the corrections that later clicks meet."""
    random, coarse, fine = np.random.default_rng(list(path.name.encode())), [], []
    for study, segmentation, truth in mistakes(path, random):
        labels = segmentation.labels.full(truth.shape)
        weight = 1 / max(np.count_nonzero(labels != truth), 2000)
        for _ in range(CLICKS if draft else 1):
            if (click := largest_error(labels, truth)) is None:
                break
            voxel, label = click
            change = (labels[voxel], label)
            # People do not hit the very middle.
            beside = tuple(np.clip(voxel + random.integers(-2, 3, 3), 0, np.subtract(truth.shape, 1)).tolist())
            if random.random() < 0.3 and (labels[beside], truth[beside]) == change:
                voxel = beside
            evidence = ClickEvidence(study, labels, segmentation, voxel, label)
            right = truth[evidence.box]
            answers = right[::COARSE_MM, ::COARSE_MM, ::COARSE_MM][evidence.coarse_candidates]
            coarse.append(draw_rows(evidence.coarse(), answers, change, weight * COARSE_MM**3, random))
            if draft:
                first_answer, undecided = first_look(evidence, draft)
                fine.append(draw_rows(evidence.fine(first_answer, undecided), right[undecided], change, weight, random))
                area = enlarge(first_answer, right.shape) > 0.5
                area[around(evidence.seed, 2, right.shape)] = True
                labels[evidence.box][piece_at(area & evidence.candidates, evidence.seed)] = label
    return np.concatenate(coarse), np.concatenate(fine or coarse)


def fit(rows: np.ndarray, stage: str) -> Weights:
    torch.manual_seed(0)
    features, answers, weights = torch.from_numpy(rows).split([rows.shape[1] - 2, 1, 1], dim=1)
    network = nn.Sequential(nn.Linear(features.shape[1], 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=STEPS)
    # What describes the click is the same for all its voxels; noise keeps the network from recognising clicks by it.
    weights = weights / weights.mean()
    noise = 0.1 * features[::97].std(dim=0)
    for _ in range(STEPS):
        batch = torch.randint(len(rows), (4096,))
        logits = network(features[batch] + noise * torch.randn(len(batch), len(noise)))
        loss = nn.functional.binary_cross_entropy_with_logits(logits, answers[batch], weights[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return {f"{stage}.{name}": tensor.numpy() for name, tensor in network.state_dict().items()}


def shares_mended(path: Path, weights: Weights) -> list[float]:
    shares = []
    for study, segmentation, truth in mistakes(path):
        labels = segmentation.labels.full(truth.shape)
        wrong_at_first = np.count_nonzero(labels != truth)
        for _ in range(5):
            patch = smart_click(study, labels, segmentation, *largest_error(labels, truth), weights)
            labels[patch.box][patch.where] = patch.labels
        shares.append(1 - np.count_nonzero(labels != truth) / wrong_at_first)
    return shares


def main(folder: Path) -> None:
    paths = sorted(folder.glob("*.npz"))
    set_aside = paths[::6]
    training = [path for path in paths if path not in set_aside]
    with get_context("spawn").Pool() as pool:
        coarse, _ = zip(*pool.map(partial(examples, draft=None), training), strict=True)
        draft = fit(np.concatenate(coarse), "coarse")
        coarse, fine = zip(*pool.map(partial(examples, draft=draft), training), strict=True)
        weights = fit(np.concatenate(coarse), "coarse") | fit(np.concatenate(fine), "fine")
        save_file(weights, WEIGHTS_FILE)
        shares = np.concatenate(pool.map(partial(shares_mended, weights=weights), set_aside))
    print(f"Five clicks mend {shares.mean():.1%} of the wrong voxels; {np.sum(shares < 0)} of {len(shares)} get worse.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
