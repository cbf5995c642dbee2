"""What a training run does, known without importing anything slow. The defaults are the shipped weights' recipe."""

from dataclasses import dataclass, replace
from typing import Self

from brats_viewer.core.errors import InputError

NETWORKS = ("unet", "pixelnet")
DEFAULT_MINUTES = 20.0
WARM_UP_STEPS = 150
_FULL_PATCH_MM, _FULL_BATCH = 128, 4
_SMALL_PATCH_MM, _SMALL_BATCH = 64, 2  # a CPU learns more from many small steps
_FROM_SCRATCH_RATE, _FINE_TUNING_RATE = 2e-3, 5e-4


@dataclass(frozen=True)
class Recipe:
    """`start` is the model to fine-tune. The run ends at `minutes` or `steps`, whichever comes first.

    `hold_out` people are set aside, or else the `fold` (number from 1, of how many). `people` is the path of a table
    for `read_people`, and `cubes` that of a file for `read_cubes`.
    What else is None is filled in by `settled`, and `hold_out` by the number of people.
    """

    network: str = "unet"
    start: str | None = None
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0
    hold_out: int | None = None
    patch_mm: int | None = None
    batch: int | None = None
    learning_rate: float | None = None
    fold: tuple[int, int] | None = None
    people: str | None = None
    cubes: str | None = None

    def __post_init__(self) -> None:
        if self.network not in NETWORKS:
            raise InputError(f"Only {' and '.join(NETWORKS)} can be trained, not '{self.network}'.")
        limits = {"minutes": 1e6, "steps": 10**9, "batch": 64, "learning_rate": 0.1}
        for name, most in limits.items():
            if (value := getattr(self, name)) is not None and not 0 < value <= most:
                raise InputError(f"--{name.replace('_', '-')} must be above 0 and at most {most:,g}.")
        if self.patch_mm is not None and self.patch_mm not in range(32, 257, 32):
            raise InputError("--patch must be a multiple of 32, up to 256.")
        if self.hold_out is not None and self.hold_out < 0:
            raise InputError("--hold-out cannot be negative.")
        if self.fold and (self.hold_out is not None or self.fold[1] < 2 or not 1 <= self.fold[0] <= self.fold[1]):
            raise InputError("--fold takes a fold and the number of folds, such as 2 5, and replaces --hold-out.")

    def settled(self, device: str) -> Self:
        patch_mm, batch = (_FULL_PATCH_MM, _FULL_BATCH) if device == "cuda" else (_SMALL_PATCH_MM, _SMALL_BATCH)
        sized = replace(self, patch_mm=self.patch_mm or patch_mm, batch=self.batch or batch)
        # Small steps are noisy, and at the full rate they would undo what the starting weights know.
        rate = _FINE_TUNING_RATE * min(sized.step_share, 1) ** 0.5 if self.start else _FROM_SCRATCH_RATE
        return replace(
            sized,
            minutes=self.minutes or (None if self.steps else DEFAULT_MINUTES),
            learning_rate=self.learning_rate or rate,
        )

    @property
    def step_share(self) -> float:
        """A step's voxels, against those of the shipped weights' steps."""
        return (self.batch or _FULL_BATCH) / _FULL_BATCH * ((self.patch_mm or _FULL_PATCH_MM) / _FULL_PATCH_MM) ** 3

    def share_done(self, step: int, seconds: float) -> float:
        return min(max(step / self.steps if self.steps else 0, seconds / 60 / self.minutes if self.minutes else 0), 1)

    def rate_at(self, step: int, seconds: float) -> float:
        """It rises over the first steps, and falls to zero over the last 70% of the run."""
        rising, falling = (step + 1) / WARM_UP_STEPS, (1 - self.share_done(step, seconds)) / 0.7
        return (self.learning_rate or _FROM_SCRATCH_RATE) * min(rising, 1) * min(falling, 1)
