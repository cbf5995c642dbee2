"""The mix of training patches: where they are cut, and how often each simulation is applied."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import torch

from brats_viewer.training.segmentation import lesions
from brats_viewer.training.segmentation.examples import Example
from brats_viewer.training.segmentation.patch import Placement, TrainingPatch, random_matrix
from brats_viewer.training.segmentation.scanner import as_scanned
from brats_viewer.training.segmentation.surgery import operate

_WHOLE_BRAIN_MM = 128  # a patch this large sees most of the brain from its middle


def augmented(
    example: Example, donor: Callable[[], Example], cubes: Sequence[torch.Tensor], side: int, random: Random
) -> tuple[torch.Tensor, torch.Tensor]:
    """A network's input (4, side, side, side), and the `OUTPUTS` that it should find there.

    `donor` gives a patient whose tumour may be grafted in, and `cubes` are those of `read_cubes`.
    It runs on the example's device, and draws on torch's own random state as well as on `random`.
    """
    pasting = bool(cubes) and random.random() < 0.1
    mirrored = random.random() < (0.7 if pasting else 0.1)
    patch = TrainingPatch(example, _random_placement(example, side, mirrored, random), random)
    if pasting:
        lesions.paste(patch, random.choice(cubes))
        return as_scanned(patch), patch.regions
    if not example.operated:
        kind = random.random()
        if kind < 0.17:
            operate(patch)
        elif kind < 0.32:
            lesions.change_enhancement(patch)
        elif kind < (0.55 if mirrored else 0.39):
            lesions.bleed(patch)
    if patch.chance(0.45 if mirrored else 0.25):
        lesions.graft(patch, donor())
    if patch.chance(0.3):
        lesions.fade(patch)
    if patch.chance(0.2):
        lesions.infiltrate(patch)
    return as_scanned(patch), patch.regions


def _random_placement(example: Example, side: int, mirrored: bool, random: Random) -> Placement:
    """`mirrored` shows the healthier hemisphere twice, which often gives a brain without a tumour."""
    size = min(side / _WHOLE_BRAIN_MM, 1)
    centre = np.array([random.uniform(-25, 25) for _ in range(3)]) * size**2
    if len(example.tumour) and random.random() < 0.7:
        aim = random.choice(example.core if len(example.core) and random.random() < 0.5 else example.tumour)
        centre += (1 - 0.4 * size**2) * aim  # a small patch must come closer to hold it
    else:
        centre += (1 - size**2) * random.choice(example.brain)  # and must roam to cover the brain
    healthier = -1 if len(example.tumour) and example.tumour[:, 0].mean() > 0 else 1
    warp_mm = random.uniform(0.6, 2.8) if random.random() < 0.4 else 0
    # Whole voxels, so that a patch that is only flipped stays as sharp as the scans that the network will meet.
    return Placement(side, random_matrix(random), centre.round(), warp_mm, healthier if mirrored else 0)
