"""A cube cut from a patient at some angle, for the simulations to change."""

from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation
from torch.nn import functional

from brats_viewer.training.segmentation.examples import CAVITY, OUTPUTS, T1, T1C, WHOLE, Example
from brats_viewer.training.segmentation.fields import coordinates, on_device, ramp, smooth_noise

_LARGEST_WARP = 3  # deviations


def normal(random: Random, count: int) -> np.ndarray:
    return np.array([random.gauss(0, 1) for _ in range(count)])


def random_matrix(random: Random, log_zooms: tuple[float, float] = (-0.25, 0.35)) -> np.ndarray:
    """Flips, and mostly a turn and a zoom too. A positive logarithm shrinks the anatomy."""
    flips = np.diag([random.choice((-1.0, 1.0)) for _ in range(3)])
    if random.random() < 0.25:
        return flips
    turn = Rotation.from_rotvec(normal(random, 3) * (0.3 if random.random() < 0.6 else 0.03)).as_matrix()
    return turn @ flips * np.exp(random.uniform(*log_zooms) + 0.05 * normal(random, 3))


@dataclass(frozen=True, eq=False)
class Placement:
    """The patch's point p shows the patient's `matrix` @ p + `centre`, moved by a smooth warp of deviation `warp_mm`.

    With a `hemisphere` of 1 or -1, that half of the first axis is shown on both sides.
    """

    side: int
    matrix: np.ndarray
    centre: np.ndarray
    warp_mm: float = 0
    hemisphere: int = 0

    def to_patch(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ np.linalg.inv(self.matrix).T

    def box_in(self, shape: np.ndarray) -> tuple[slice, ...]:
        """All that the patch can show of a volume."""
        reach = abs(self.matrix).sum(axis=1) * self.side / 2 + _LARGEST_WARP * self.warp_mm + 1
        reach[0] += shape[0] * abs(self.hemisphere)
        first = np.clip(self.centre + shape // 2 - reach, 0, shape - 2).astype(int)
        last = np.clip(self.centre + shape // 2 + reach, first + 1, shape - 1).astype(int)
        return tuple(map(slice, first, last + 1))

    def resampled(self, volumes: torch.Tensor, middle: np.ndarray) -> torch.Tensor:
        """`middle` is the voxel of `volumes` (channels, x, y, z) from which the patient's points are measured."""
        device = volumes.device
        sizes = np.array(volumes.shape[1:]) - 1
        numbers = on_device([*self.matrix.T, self.centre, 2 / sizes, 2 * middle / sizes - 1], device)
        *columns, centre, scale, shift = numbers.view(-1, 3, 1, 1, 1)
        x, y, z = coordinates(self.side, device)
        places = (centre + columns[0] * x[:, :1, :1] + columns[1] * y[:1, :, :1]) + columns[2] * z[:1, :1]
        if self.warp_mm:
            warp = smooth_noise(3, self.side, 22, device).clamp_(-_LARGEST_WARP, _LARGEST_WARP)
            places.add_(warp, alpha=self.warp_mm)
        if self.hemisphere:
            places[0].abs_().mul_(self.hemisphere)
        grid = torch.addcmul(shift, places, scale).flip(0).movedim(0, -1)  # grid_sample counts the axes backwards
        return functional.grid_sample(volumes[None], grid[None], align_corners=True)[0]


class TrainingPatch:
    """`images` (4, side, side, side) are 1 in healthy tissue. `brain` (1, ...) and `regions` (4, ...) are soft.

    `needs_t1` is set once the right answer cannot be told without that sequence.
    """

    def __init__(self, example: Example, placement: Placement, random: Random) -> None:
        self.example, self.placement, self.random = example, placement, random
        self.device, self.needs_t1 = example.volume.device, False
        shape = np.array(example.volume.shape[1:])
        box = placement.box_in(shape)
        channels = placement.resampled(example.channels(box), shape // 2 - [side.start for side in box])
        images, self.brain, self.regions = channels.split([len(example.unit), 1, len(OUTPUTS)])
        self.images = images / self.each(example.unit)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def each(self, values: ArrayLike) -> torch.Tensor:
        """One number for each channel."""
        return on_device(values, self.device).view(-1, 1, 1, 1)

    def noise(self, spacing_mm: float, channels: int = 1) -> torch.Tensor:
        return smooth_noise(channels, self.placement.side, spacing_mm, self.device)

    def region(self, output: int) -> torch.Tensor:
        return self.regions[output, None]

    def lesion(self) -> torch.Tensor:
        return self.region(WHOLE) + self.region(CAVITY)

    def add_to(self, output: int, where: torch.Tensor) -> None:
        self.regions[output] = torch.maximum(self.regions[output], where[0])

    def one_of(self, points: np.ndarray) -> np.ndarray:
        """One of the patient's `points` in the patch's coordinates, if possible away from its faces."""
        tried = self.placement.to_patch(points[[self.random.randrange(len(points)) for _ in range(12)]])
        return tried[np.maximum(abs(tried).max(axis=1), self.placement.side / 3).argmin()]

    def offsets(self, point: np.ndarray) -> torch.Tensor:
        return coordinates(self.placement.side, self.device) - self.each(point)

    def distance(self, start: np.ndarray, end: np.ndarray | None = None) -> torch.Tensor:
        """Millimetres from a point, or from the stretch between two."""
        offsets = self.offsets(start)
        if end is not None:
            line = end - start
            along = (offsets * self.each(line / max(line @ line, 1))).sum(0, keepdim=True).clamp_(0, 1)
            offsets.addcmul_(along, self.each(line), value=-1)
        return offsets.square_().sum(0, keepdim=True).sqrt_()

    def fluid(self) -> torch.Tensor:
        """How far each voxel outside the tumour looks like the ventricles."""
        contrast = (self.example.fluid - 1) * self.example.present
        direction = contrast / self.example.spread**2
        likeness = ((self.images - 1) * self.each(direction / max(direction @ contrast, 1e-3))).sum(0, keepdim=True)
        return ramp(likeness, 0.3, 0.75) * (1 - self.region(WHOLE))

    def unenhanced(self) -> torch.Tensor:
        """The T1c as it would be without contrast agent: the T1, with fluid as dark as on the T1c."""
        darkness = 1 - self.example.fluid
        gain = float(np.clip(darkness[T1C] / max(darkness[T1], 0.1), 0.3, 1.5))
        return ((self.images[T1] - 1) * gain + 1).clamp_min_(0.05)
