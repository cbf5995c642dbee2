"""Cut a patch from a patient, and vary it as scanners and tumours vary. All of it runs on the patient's device."""

import math
from collections.abc import Callable
from functools import reduce
from random import Random

import numpy as np
import torch
from torch.nn import functional

from brats_viewer.training.segmentation.examples import Example

_T1, _T1C, _T2, _FLAIR = range(4)
_LEFT_OUT = ([_T1], [_T2], [_FLAIR], [_T1, _T2], [_T1, _T2], [_T1, _FLAIR])  # never the T1c, never T2 and FLAIR
_BRAIN_MM = 170  # the extent that the sizes of the smooth fields refer to


class TrainingPatch:
    """`images` (4, side, side, side), `brain` (1, ...) and `regions` (3, ...), which are soft at their borders."""

    def __init__(self, example: Example, places: torch.Tensor, reach: np.ndarray) -> None:
        """`places` (side, side, side, 3) are voxels from the patient's centre, within the limits `reach` (2, 3)."""
        shape = np.array(example.volume.shape[1:])
        first = np.clip(np.floor(reach[0]).astype(int) + shape // 2, 0, shape - 2)
        last = np.clip(np.ceil(reach[1]).astype(int) + shape // 2, first + 1, shape - 1)
        crop = example.volume[:, *map(slice, first, last + 1)]
        stack = torch.cat([crop[:-1] / 255, *(crop[-1:] > depth for depth in range(4))])
        offset, size = (places.new_tensor(values) for values in (shape // 2 - first, last - first))
        grid = ((places + offset) * (2 / size) - 1).flip(-1)  # grid_sample counts the axes backwards
        self.images, self.brain, self.regions = functional.grid_sample(stack[None], grid[None], align_corners=True)[
            0
        ].split([4, 1, 3])
        self.tissue = example.tissue

    @property
    def normal(self) -> torch.Tensor:
        """Each sequence's mean over the whole brain."""
        return self.tissue.mean(1).view(-1, 1, 1, 1)


def augmented(draw: Callable[[], Example], side: int, random: Random) -> tuple[torch.Tensor, torch.Tensor]:
    """A network's input, and the three regions that it should find there. Also draws on torch's own random state."""
    example = draw()
    places, reach = _random_places(example, side, random)
    patch = TrainingPatch(example, places, reach)
    if random.random() < 0.3:
        mirror = np.array([random.choice((-1, 1)), 1, 1])
        _graft(patch, TrainingPatch(draw(), places * places.new_tensor(mirror), np.sort(reach * mirror, axis=0)))
    for chance, change in ((0.35, _fade), (0.5, _bias), (0.5, _bend_contrast), (0.25, _thicken), (0.25, _blur)):
        if random.random() < chance:
            change(patch, random)

    deviation = patch.tissue.std(1, correction=0).clamp_min(1e-6).view(-1, 1, 1, 1)
    present = patch.normal > 0
    images = (patch.images - patch.normal * patch.brain) / deviation
    images = images * (1 + 0.1 * _for_each(torch.randn, images)) + 0.1 * _for_each(torch.randn, images)
    if random.random() < 0.6:
        images += torch.randn_like(images) * 0.2 * _for_each(torch.rand, images)
    if random.random() < 0.15:
        kept = present.clone()
        kept[random.choice(_LEFT_OUT)] = False
        present = torch.where(kept[_T2] | kept[_FLAIR], kept, present)
    return images * (present & (patch.brain > 0.5)), patch.regions


def _random_places(example: Example, side: int, random: Random) -> tuple[torch.Tensor, np.ndarray]:
    """Where a patch's voxels lie in the patient: shifted, flipped, and perhaps turned, zoomed and warped."""

    def normal(*shape: int) -> np.ndarray:
        return np.reshape([random.gauss(0, 1) for _ in range(math.prod(shape))], shape)

    size = min(side / 128, 1)
    centre = np.array([random.uniform(-25, 25) for _ in range(3)]) * size
    if len(example.tumour) and random.random() < 0.6:
        centre += (1 - 0.4 * size**2) * random.choice(example.tumour)  # a small patch must come closer to hold it
    else:
        centre *= 1 + (1 - size) * 2 / size  # and must roam further to cover the brain
    matrix = np.diag([float(random.choice((-1, 1))) for _ in range(3)])
    if random.random() < 0.75:
        turn = normal(3, 3) * (0.2 if random.random() < 0.6 else 0.02)
        zoom = np.exp(random.uniform(-0.25, 0.4) + 0.05 * normal(3))
        matrix = torch.linalg.matrix_exp(torch.from_numpy(turn - turn.T)).numpy() @ matrix * zoom
    # Whole voxels, so that a patch that is only flipped stays as sharp as the scans that the network will meet.
    device, centre = example.volume.device, centre.round()
    steps = torch.arange(side, device=device, dtype=torch.float32) - side // 2
    places = torch.stack(torch.meshgrid(steps, steps, steps, indexing="ij"), dim=-1)
    places = places @ places.new_tensor(matrix.T) + places.new_tensor(centre)
    spread = np.abs(matrix).sum(axis=1) * side / 2
    if random.random() < 0.3:
        warp_mm = random.uniform(0.8, 3.4)
        places += _smooth_field(3, 21, places.shape[:3], device).clamp(-3, 3).movedim(0, -1) * warp_mm
        spread += 3 * warp_mm
    return places, np.array([centre - spread, centre + spread])


def _graft(patch: TrainingPatch, donor: TrainingPatch) -> None:
    """Add another patient's tumour, away from this one's."""
    blend = _smoothed(_dilated(donor.regions[:1]), 5) * patch.brain * donor.brain * (1 - _dilated(patch.regions[:1]))
    # A sequence that the donor lacks would show no tumour where the labels do.
    blend *= ((donor.normal > 0) | (patch.normal == 0)).all()
    patch.images = patch.images.lerp(donor.images * patch.normal / donor.normal.clamp_min(1e-6), blend)
    patch.regions = torch.maximum(patch.regions, donor.regions * (blend > 0.5))


def _fade(patch: TrainingPatch, random: Random) -> None:
    """Faint lesions: towards normal tissue, over the enhancing part on T1c and over the whole tumour elsewhere."""
    unevenly = (_smooth_field(1, _BRAIN_MM / 7, patch.brain.shape[1:], patch.brain.device) + 1).sigmoid()
    strength = _smoothed(patch.regions[[0, 2, 0, 0]] * unevenly, 3) * 0.9 * _for_each(torch.rand, patch.images)
    patch.images = patch.images.lerp(patch.normal, strength * patch.brain)


def _bias(patch: TrainingPatch, random: Random) -> None:
    field = _smooth_field(4, _BRAIN_MM / 2, patch.brain.shape[1:], patch.brain.device)
    patch.images = patch.images * (field * random.uniform(0.03, 0.2)).exp()


def _bend_contrast(patch: TrainingPatch, random: Random) -> None:
    power = (0.25 * _for_each(torch.randn, patch.images)).exp()
    patch.images, patch.tissue = patch.images.clamp_min(0) ** power, patch.tissue ** power.view(-1, 1)


def _thicken(patch: TrainingPatch, random: Random) -> None:
    """Slices of 2 to 6 mm, mostly axial."""
    shape = patch.images.shape[1:]
    for channel in random.sample(range(4), random.randint(1, 4)):
        fewer, axis = list(shape), random.choice((0, 1, 2, 2, 2, 2))
        fewer[axis] = round(fewer[axis] / random.uniform(2, 6))
        thick = functional.interpolate(patch.images[None, None, channel], fewer, mode="area")
        patch.images[channel] = functional.interpolate(thick, shape, mode="trilinear")[0, 0]


def _blur(patch: TrainingPatch, random: Random) -> None:
    """As when a sequence is resampled. The labels stay sharp, so that a blurred rim is not learnt as a thicker one."""
    for channel in random.sample(range(4), random.randint(1, 4)):
        share = random.uniform(0.05, 0.3)  # of each neighbour: a deviation of 0.3 to 0.8 mm
        for axis in range(3):
            image = patch.images[channel]
            patch.images[channel] = image.lerp((image.roll(1, axis) + image.roll(-1, axis)) / 2, 2 * share)


def _for_each(distribution: Callable[..., torch.Tensor], images: torch.Tensor) -> torch.Tensor:
    return distribution(len(images), 1, 1, 1, device=images.device)


def _smooth_field(channels: int, spacing_mm: float, shape: torch.Size, device: torch.device) -> torch.Tensor:
    knots = torch.randn(1, channels, *(math.ceil(side / spacing_mm - 0.1) + 1 for side in shape), device=device)
    return functional.interpolate(knots, shape, mode="trilinear", align_corners=True)[0]


def _smoothed(volumes: torch.Tensor, width: int) -> torch.Tensor:
    return _over_cube(volumes, width, torch.add) / width**3


def _dilated(volumes: torch.Tensor) -> torch.Tensor:
    return _over_cube(volumes, 5, torch.maximum)


def _over_cube(volumes: torch.Tensor, width: int, join: Callable[..., torch.Tensor]) -> torch.Tensor:
    """An axis at a time, which is many times quicker on a CPU than pooling."""
    volumes = functional.pad(volumes, (width // 2,) * 6)
    for axis in (1, 2, 3):
        volumes = reduce(join, volumes.unfold(axis, width, 1).unbind(-1))
    return volumes
