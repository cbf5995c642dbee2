"""A simulated resection: a cavity of fluid, clot and air, its scarred wall, and perhaps some tumour left behind."""

import numpy as np
import torch

from brats_viewer.training.segmentation.examples import CAVITY, CORE, ENHANCING, FLAIR, T1, T1C, T2, WHOLE
from brats_viewer.training.segmentation.fields import blurred, ramp
from brats_viewer.training.segmentation.lesions import fill, surroundings, swell_around
from brats_viewer.training.segmentation.patch import TrainingPatch, normal

_SKULL_BASE_MM = -25  # no surgeon comes from below this
_ANTERIOR = np.array([0.0, -1, 0])  # where air rises to in a patient who lies on their back


def operate(patch: TrainingPatch) -> None:
    """Mostly on the tumour's core, and otherwise anywhere."""
    example, uniform = patch.example, patch.random.uniform
    on_tumour = len(example.core) > 15 and example.present[T1] and not patch.placement.hemisphere and patch.chance(0.8)
    target, entry = _approach(patch, on_tumour)
    depth = (uniform(3, 13) if on_tumour else uniform(6, 22)) - patch.distance(target, entry)
    if on_tumour:
        depth = torch.maximum(depth, _tumour_bed(patch, target))
    depth += patch.noise(uniform(8, 16)) * uniform(0.3, 2.6) + patch.noise(4) * uniform(0, 0.8)
    if on_tumour:
        remnant = patch.noise(uniform(14, 30)) - (uniform(-0.6, 1.3) if patch.chance(0.65) else 9)
        depth = torch.where(patch.region(CORE) > 0.3, torch.minimum(depth, -8 * remnant), depth)
        _remove_core(patch, ramp(remnant, 0.1, -0.1))
    outside_ventricles = ramp(blurred(patch.fluid(), 2), 0.75, 0.55)
    hollow = blurred(ramp(depth, -0.5, 0.5) * outside_ventricles, uniform(0.5, 1.2))
    cavity = ramp(hollow, 0.25, 0.75) * patch.brain
    if patch.chance(0.75):
        swell_around(patch, cavity)
    _scar(patch, cavity)
    fill(patch, _contents(patch, cavity, target), cavity)
    patch.regions *= 1 - cavity
    patch.add_to(CAVITY, cavity)


def _approach(patch: TrainingPatch, on_tumour: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The operation's target, and the point of the cortex that it was reached from unless that track has closed."""
    example, random, placement = patch.example, patch.random, patch.placement
    if on_tumour:
        target = (random.choice(example.core) + example.core.mean(axis=0)) / 2
    else:
        target = placement.matrix @ patch.one_of(example.brain) + placement.centre
    lengths = np.linalg.norm(example.surface - target - 6 * normal(random, 3), axis=1)
    entry = example.surface[(lengths + 40 * (example.surface[:, 2] < _SKULL_BASE_MM)).argmin()]
    if not on_tumour:
        target = entry + (target - entry) * min(random.uniform(8, 40) / (np.linalg.norm(target - entry) + 1), 1)
    return placement.to_patch(target), placement.to_patch(entry) if patch.chance(0.75) else None


def _tumour_bed(patch: TrainingPatch, target: np.ndarray) -> torch.Tensor:
    """About millimetres inside what is cut out: the core's smoothed shape, or a ball that it has collapsed to."""
    uniform, distance = patch.random.uniform, patch.distance(target)
    if patch.chance(0.3):
        return uniform(6, 18) - distance
    sigma_mm, level = uniform(2.5, 5), uniform(0.3, 0.7)
    smoothed = blurred(patch.region(CORE), sigma_mm)
    depth = torch.where(smoothed > level - 0.28, (smoothed - level) * (2.5 * sigma_mm), -20)
    return torch.minimum(depth, uniform(15, 45) - distance)


def _remove_core(patch: TrainingPatch, where: torch.Tensor) -> None:
    """What the cavity does not replace then looks like the oedema round it."""
    removed = surroundings(patch.region(CORE), 1.5) * where * patch.brain
    plain = patch.images.clone()
    plain[T1C] = patch.unenhanced()
    oedema = (patch.region(WHOLE) - patch.region(CORE)).clamp_min_(1e-4)
    tone = (plain * oedema).sum((1, 2, 3), keepdim=True) / oedema.sum()
    patch.images.lerp_(plain.lerp_(tone, patch.random.uniform(0.4, 0.9)), removed)
    for output in (CORE, ENHANCING):
        patch.regions[output] *= 1 - removed[0]


def _scar(patch: TrainingPatch, cavity: torch.Tensor) -> None:
    """A line of up to 2 mm along the wall that enhances, or holds blood or haemosiderin. None of it is tumour."""
    uniform = patch.random.uniform
    wall = ramp(blurred(cavity, uniform(0.8, 1.7)), 0.06, 0.22) * patch.brain * (1 - patch.region(CORE))

    def stretches() -> torch.Tensor:
        return wall * ramp(patch.noise(uniform(6, 16)) + uniform(-0.5, 2.5), -0.5, 0.5)

    if patch.chance(0.6):
        patch.images[T1C].lerp_(wall.new_full((), uniform(1.1, 2)), stretches()[0])
    if patch.chance(0.3):
        blood, bright = stretches()[0], wall.new_full((), uniform(1.1, 1.7))
        for channel in (T1, T1C):
            patch.images[channel].lerp_(bright, blood)
    if patch.chance(0.4):
        patch.images *= 1 - stretches() * patch.each([0, 0, uniform(0.3, 0.7), uniform(0, 0.6)])


def _contents(patch: TrainingPatch, cavity: torch.Tensor, target: np.ndarray) -> torch.Tensor:
    uniform, water = patch.random.uniform, patch.example.fluid
    protein = uniform(0, 1) if patch.chance(0.6) else 0
    on_t1 = protein * uniform(0, 0.5) if patch.chance(0.85) else uniform(0.7, 2)
    tones = water.copy()
    tones[T1] += (1 - water[T1]) * on_t1
    tones[T1C] += (1 - water[T1C]) * (on_t1 + uniform(0, 0.12))
    tones[T2] *= uniform(0.85, 1.2)
    tones[FLAIR] += (1.8 - water[FLAIR]) * protein
    contents = patch.each(tones) * (patch.noise(uniform(5, 15), len(tones)) * uniform(0, 0.07) + 1)
    if patch.chance(0.5):  # clot and packing, mostly along the wall
        lumps = patch.noise(uniform(4, 12)) + patch.noise(3) / 2 + (0.7 - blurred(cavity, 3)) * uniform(0, 4)
        bright = uniform(0.6, 1.8)
        clot = patch.each([bright, bright * uniform(0.9, 1.05), uniform(0.3, 1.6), uniform(0.4, 2)])
        contents.lerp_(clot * (patch.noise(3) * 0.12 + 1), ramp(lumps - uniform(0, 1.5), -0.5, 0.5))
    if patch.chance(0.25):  # air, above a level or in bubbles
        if patch.chance(0.5):
            up = patch.each(np.linalg.solve(patch.placement.matrix, _ANTERIOR))
            air_mm = (patch.offsets(target) * up).sum(0, keepdim=True) - uniform(0, 14)
        else:
            air_mm = 5 * (patch.noise(5) - uniform(0.8, 1.8))
        contents *= 1 - 0.93 * ramp(air_mm, -0.7, 0.7)
    return contents
