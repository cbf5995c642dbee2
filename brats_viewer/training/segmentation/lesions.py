"""Simulated lesions, and changes to real ones. Each function changes a patch's images and regions together."""

import numpy as np
import torch

from brats_viewer.training.segmentation.examples import CAVITY, CORE, ENHANCING, FLAIR, T1, T1C, T2, WHOLE, Example
from brats_viewer.training.segmentation.fields import blurred, ramp
from brats_viewer.training.segmentation.patch import Placement, TrainingPatch, normal, random_matrix


def surroundings(region: torch.Tensor, sigma_mm: float) -> torch.Tensor:
    """1 over a region, fading to 0 about twice `sigma_mm` outside it."""
    return ramp(blurred(region, sigma_mm), 0.02, 0.27)


def graft(patch: TrainingPatch, donor: Example) -> None:
    """Add another patient's tumour away from this one's: where it grew, or anywhere and often smaller."""
    # A sequence that the donor lacks would show no tumour where the labels do.
    if not len(donor.tumour) or (patch.example.present & ~donor.present).any():
        return
    random, here = patch.random, patch.placement
    if patch.chance(0.4):
        mirror = np.diag([random.choice((-1, 1)), 1, 1])
        matrix, centre = mirror @ here.matrix, mirror @ here.centre
    else:
        matrix = random_matrix(random, (-0.1, 0.9))
        centre = donor.tumour.mean(axis=0) - matrix @ patch.one_of(patch.example.brain)
    other = TrainingPatch(donor, Placement(here.side, matrix, centre.round()), random)
    share = surroundings(other.lesion(), random.uniform(1.5, 3)) * other.brain * patch.brain
    share *= 1 - surroundings(patch.lesion(), 2)
    share *= 1 - ramp(blurred(patch.fluid(), 1.5), 0.5, 0.8) * (1 - other.region(CORE))  # oedema spares the ventricles
    gain = np.clip(patch.example.spread / donor.spread, 0.5, 2) ** random.uniform(0.3, 1)
    patch.images.lerp_(((other.images - 1) * patch.each(gain) + 1).clamp_min_(0), share)
    patch.regions = torch.maximum(patch.regions, other.regions * (share > 0.5))


def paste(patch: TrainingPatch, cube: torch.Tensor) -> None:
    """Put in one of `read_cubes`, healthy tissue and all, so that its blur does not give the tumour away."""
    matrix, tissue = random_matrix(patch.random, (-0.15, 0.3)), patch.example.tissue
    placement = Placement(patch.placement.side, matrix, -matrix @ patch.one_of(patch.example.brain * 0.7))
    channels = placement.resampled(cube, np.array(cube.shape[1:]) // 2)
    images, share, regions = channels.split([len(patch.images), 1, len(patch.regions)])
    share = share * patch.brain
    patch.images.lerp_((images * patch.each(tissue.std(axis=1)) + patch.each(tissue.mean(axis=1))).clamp_min_(0), share)
    patch.regions.lerp_(regions, ramp(share, 0.3, 0.6))


def swell(patch: TrainingPatch, share: torch.Tensor, strength: float) -> torch.Tensor:
    """Water in the tissue: darker on T1, brighter on T2 and FLAIR, and flatter. Returns where it took hold."""
    uniform, fluid = patch.random.uniform, patch.example.fluid
    share = share * patch.brain * (1 - patch.fluid())
    change = fluid - 1
    change[[T1, T1C]] *= uniform(0.05, 0.35)
    change[T2] *= uniform(0.1, 0.4)
    change[FLAIR] = 0.2 + 1.3 * min(patch.example.spread[FLAIR], 0.3)
    flat = blurred(patch.images, 2.5) / blurred(patch.brain, 2.5).clamp_min_(0.2)
    mottle = (patch.noise(uniform(4, 12)) * uniform(0.05, 0.25) + 1).clamp_min_(0.3)
    patch.images.lerp_(flat, share * uniform(0, 0.5)).addcmul_(patch.each(change * strength), share * mottle)
    patch.images.clamp_min_(0)
    return share


def swell_around(patch: TrainingPatch, body: torch.Tensor) -> None:
    """An uneven shell of FLAIR change round `body`."""
    uniform = patch.random.uniform
    shell = ramp(blurred(body, uniform(2, 6)) * (0.7 * patch.noise(14)).exp_(), 0.04, 0.2) * (1 - patch.region(WHOLE))
    patch.add_to(WHOLE, ramp(swell(patch, shell, uniform(0.8, 1.8)), 0.35, 0.6))


def infiltrate(patch: TrainingPatch) -> None:
    """Faint tumour that takes in the cortex too, beside the real one or by itself."""
    example, uniform = patch.example, patch.random.uniform
    beside_tumour = len(example.tumour) and patch.chance(0.6)
    start = patch.one_of(example.tumour if beside_tumour else patch.random.choice([example.surface, example.brain]))
    radius_mm, margin_mm = uniform(7, 24), uniform(1, 5)
    distance = patch.distance(start, start + 12 * normal(patch.random, 3))
    distance += patch.noise(uniform(9, 18)) * (radius_mm / 4) + patch.noise(4) * uniform(0, 1.5)
    inside = ramp(distance, radius_mm + margin_mm, radius_mm - margin_mm)
    tissue = ramp(blurred(patch.fluid(), 0.8), 0.6, 0.4) * patch.brain * (1 - patch.region(CAVITY))
    swell(patch, inside * ramp(blurred(patch.lesion(), 1), 0.9, 0.1), uniform(0.4, 1.4))
    patch.add_to(WHOLE, ramp(inside, 0.35, 0.55) * tissue)


def fade(patch: TrainingPatch) -> None:
    """Towards normal tissue, or a little away from it: over the enhancing part on T1c, the whole tumour elsewhere."""
    where = torch.stack([patch.regions[ENHANCING if channel == T1C else WHOLE] for channel in range(len(patch.images))])
    strengths = patch.each([patch.random.uniform(-0.25, 0.75) for _ in patch.images])
    patch.images.lerp_(patch.brain, blurred(where * (patch.noise(24) + 1).sigmoid_(), 1) * strengths).clamp_min_(0)


def change_enhancement(patch: TrainingPatch) -> None:
    """The core enhances faintly, or not at all, or was as bright before contrast."""
    if not patch.example.present[T1]:
        return
    core, kind = (surroundings(patch.region(CORE), 1.5) * patch.brain)[0], patch.random.random()
    if kind < 0.6:
        lost = (patch.noise(12)[0] / 4 + 0.8).clamp_(0, 1.1) * patch.random.uniform(0.3, 0.75)
        patch.images[T1C].lerp_(patch.unenhanced(), core * lost)
        return
    if kind < 0.85:
        patch.images[T1C].lerp_(patch.unenhanced(), core)
    else:
        patch.images[T1].lerp_(patch.images[T1C] * patch.random.uniform(0.95, 1.15), core)
        patch.needs_t1 = True
    patch.regions[ENHANCING].zero_()


def bleed(patch: TrainingPatch) -> None:
    """A clot, in the tumour or by itself. It is as bright before contrast as after, so it is core but never enhancing.

    One in four is bright after contrast only, and is enhancing: the T1 must decide, and not the simulation's look.
    """
    example, uniform = patch.example, patch.random.uniform
    if not example.present[T1]:
        return
    in_core = len(example.core) > 20 and not patch.placement.hemisphere and patch.chance(0.4)
    start, radius_mm = patch.one_of(example.core if in_core else example.brain * 0.8), uniform(4, 14 if in_core else 22)
    distance = patch.distance(start, start + normal(patch.random, 3) * uniform(0, 7))
    distance += patch.noise(uniform(6, 16)) * (radius_mm * uniform(0, 0.2))
    edge_mm = uniform(0.4, 1.5)
    clot = ramp(distance, radius_mm + edge_mm, radius_mm - edge_mm) * patch.brain
    if in_core:
        clot *= patch.region(CORE)
    elif patch.chance(0.85):
        swell_around(patch, clot)
    enhances, bright = patch.chance(0.25), uniform(1.3, 2.3)
    before = uniform(0.65, 1) if enhances else bright * uniform(0.92, 1.15)
    fresh = uniform(0.35, 1) if not enhances and patch.chance(0.4) else uniform(1.2, 2.2)  # dark on T2 at first
    content = patch.each([before, bright, fresh, fresh * uniform(0.7, 1.1)])
    content = content * (patch.noise(uniform(3, 10)) * uniform(0, 0.14) + 1)
    fill(patch, content, clot)
    inside = ramp(clot, 0.3, 0.7)
    patch.add_to(WHOLE, inside)
    patch.add_to(CORE, inside)
    patch.regions[ENHANCING].lerp_(inside.new_full((), float(enhances)), inside[0])
    patch.needs_t1 = True


def fill(patch: TrainingPatch, content: torch.Tensor, where: torch.Tensor) -> None:
    """Paint `content` (4, ...) in, with some of the scan's own noise."""
    grain = torch.randn_like(patch.images) * patch.each(patch.example.grain * patch.random.uniform(0, 0.8))
    patch.images.lerp_(grain.add_(content).clamp_min_(0), where)
