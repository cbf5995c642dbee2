"""Vary a patch as scanners and protocols vary, and standardise it as a network's input is."""

import numpy as np
import torch

from brats_viewer.training.segmentation.examples import FLAIR, T1, T2
from brats_viewer.training.segmentation.fields import blurred, thick_slices
from brats_viewer.training.segmentation.patch import TrainingPatch, normal

_LEFT_OUT = ([T1], [T2], [FLAIR], [T1, T2], [T1, T2], [T1, FLAIR], [T2, FLAIR], [T1, T2, FLAIR])  # never the T1c


def as_scanned(patch: TrainingPatch) -> torch.Tensor:
    """The labels stay sharp, so that a blurred rim is not learnt as a thicker one."""
    random, tissue, count = patch.random, patch.example.tissue, len(patch.images)
    if patch.chance(0.5):  # a bias field
        patch.images *= (patch.noise(random.uniform(50, 90), count) * random.uniform(0.02, 0.15)).exp_()
    if patch.chance(0.5):  # another contrast
        powers = np.exp(0.25 * normal(random, count)).astype(np.float32)
        patch.images, tissue = patch.images.clamp_min(0) ** patch.each(powers), tissue ** powers[:, None]
    for chance, degrade in ((0.3, _thicken), (0.25, _blur), (0.12, _misalign), (0.06, _ghost)):
        if patch.chance(chance):
            degrade(patch)
    images = standardised(patch, tissue) * patch.each(np.exp(0.12 * normal(random, count)))
    images += patch.each(0.1 * normal(random, count))
    if patch.chance(0.6):
        images.addcmul_(torch.randn_like(images), patch.each([random.uniform(0, 0.2) for _ in range(count)]))
    present = patch.example.present.copy()
    if present.all() and not patch.needs_t1 and patch.chance(0.14):
        present[random.choice(_LEFT_OUT)] = False
    return images.mul_(patch.each(present)).mul_(patch.brain > 0.5)


def standardised(patch: TrainingPatch, tissue: np.ndarray) -> torch.Tensor:
    """Z-scores against `tissue` (4, n), a sample of the whole brain."""
    mean, deviation = patch.each(tissue.mean(axis=1)), patch.each(np.maximum(tissue.std(axis=1), 1e-6))
    return (patch.images - mean * patch.brain) / deviation


def _some_images(patch: TrainingPatch) -> list[torch.Tensor]:
    channels = patch.random.sample(range(len(patch.images)), patch.random.randint(1, len(patch.images)))
    return [patch.images[channel, None] for channel in channels]


def _thicken(patch: TrainingPatch) -> None:
    for image in _some_images(patch):
        axis, thickness_mm = patch.random.choice((0, 1, 2, 2, 2, 2)), patch.random.uniform(2, 6.5)  # mostly axial
        image.copy_(thick_slices(image, axis, thickness_mm, patch.random.uniform(0, thickness_mm)))


def _blur(patch: TrainingPatch) -> None:
    """Or sharpen, as some scanners' filters do."""
    for image in _some_images(patch):
        image.lerp_(blurred(image, patch.random.uniform(0.4, 1.1)), 1 if patch.chance(0.7) else -1)


def _misalign(patch: TrainingPatch) -> None:
    image = patch.images[patch.random.choice((T1, T2, FLAIR))]
    image.copy_(image.roll(patch.random.choice((-1, 1)), patch.random.randrange(3)))


def _ghost(patch: TrainingPatch) -> None:
    image = patch.images[patch.random.randrange(len(patch.images))]
    image.lerp_(image.roll(patch.random.randint(3, 30), patch.random.randrange(2)), patch.random.uniform(0.05, 0.18))
