"""Training patients, kept on the disk in a form that is quick to read, with some of them on the device."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import Self

import numpy as np
import torch
from scipy import ndimage

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.core.study import Sequence, Study

OUTPUTS = (*NESTED_REGIONS, Region.CAVITY)
"""What a U-Net is taught, in the order of its channels."""
WHOLE, CORE, ENHANCING, CAVITY = (
    OUTPUTS.index(region) for region in (Region.WHOLE, Region.CORE, Region.ENHANCING, Region.CAVITY)
)
T1, T1C, T2, FLAIR = (list(Sequence).index(s) for s in (Sequence.T1, Sequence.T1C, Sequence.T2, Sequence.FLAIR))

_RESIDENT = {"cpu": 64, "cuda": 128}  # patients in memory at a time, at about 17 MB each
_STEPS_PER_SWAP = 4
_SAMPLE_MM = 3
_BRAIN_BIT = 1


def as_example(study: Study, labels: np.ndarray) -> np.ndarray:
    """(5, x, y, z) bytes: each sequence in 255ths of its ceiling, then a bit for the brain and each of `OUTPUTS`."""
    if study.obstacle:
        raise InputError(study.obstacle)
    if not study.shows_oedema:
        raise InputError("It has neither T2 nor FLAIR, so its outline cannot show oedema.")
    box, brain = study.brain_box, study.brain[study.brain_box]
    example = np.zeros((len(Sequence) + 1, *brain.shape), np.uint8)
    for channel, sequence in enumerate(Sequence):
        if scan := study.scans.get(sequence):
            example[channel] = np.rint(np.clip(scan.array[box] * np.float32(255 / scan.ceiling), 0, 255))
    example[-1] = _BRAIN_BIT
    for output, region in enumerate(OUTPUTS):
        example[-1] |= region.voxels_in(labels[box]) * np.uint8(_bit_of(output))
    return example * brain


def _bit_of(output: int) -> int:
    return 2 << output


@dataclass(frozen=True, eq=False)
class Example:
    """A patient, and what the simulations need to know of them.

    Intensities count in `unit`, each sequence's median over healthy brain. `tissue` (4, n) samples the whole brain,
    `fluid` is that of the ventricles, `spread` the deviation of healthy tissue and `grain` about that of the noise.
    `brain`, `surface`, `tumour` and `core` are points (n, 3) in millimetres from the volume's middle.
    """

    volume: torch.Tensor
    present: np.ndarray
    unit: np.ndarray
    tissue: np.ndarray
    fluid: np.ndarray
    spread: np.ndarray
    grain: np.ndarray
    brain: np.ndarray
    surface: np.ndarray
    tumour: np.ndarray
    core: np.ndarray
    operated: bool

    @classmethod
    def of(cls, volume: np.ndarray, device: str) -> Self:
        """`volume` is what `as_example` gave."""
        sparse = volume[:, ::_SAMPLE_MM, ::_SAMPLE_MM, ::_SAMPLE_MM]
        images, bits = sparse[:-1].astype(np.float32), sparse[-1]
        brain = bits > 0
        healthy = bits == _BRAIN_BIT if (bits == _BRAIN_BIT).any() else brain
        unit = np.maximum(np.median(images[:, healthy], axis=1), 1)
        images /= unit[:, None, None, None]
        depth_mm = ndimage.distance_transform_edt(np.pad(brain, 1))[1:-1, 1:-1, 1:-1] * _SAMPLE_MM
        deep = images[:, healthy & (depth_mm >= min(13, depth_mm[healthy].max() / 2))]
        spread = np.maximum(deep.std(axis=1), 0.02)
        wateriness = deep[T2] / spread[T2] - deep[T1C] / spread[T1C] - deep[FLAIR] / spread[FLAIR]
        rows = volume[:, ::_SAMPLE_MM, :, ::_SAMPLE_MM].astype(np.int16)

        def points(where: np.ndarray) -> np.ndarray:
            return np.argwhere(where) * _SAMPLE_MM - np.array(volume.shape[1:]) // 2

        return cls(
            volume=torch.from_numpy(volume).to(device),
            present=images.max(axis=(1, 2, 3)) > 0,
            unit=unit,
            tissue=images[:, brain][:, :: 1 + np.count_nonzero(brain) // 8000].copy(),
            fluid=np.median(deep[:, wateriness >= np.quantile(wateriness, 0.99)], axis=1),
            spread=spread,
            grain=np.median(abs(np.diff(rows[:-1], axis=2))[:, rows[-1, :, 1:] > 0], axis=1) / unit,
            brain=points(depth_mm >= min(5, depth_mm.max())),
            surface=points(depth_mm == _SAMPLE_MM),
            tumour=points(bits & _bit_of(WHOLE)),
            core=points(bits & _bit_of(CORE)),
            operated=bool((bits & _bit_of(CAVITY)).any()),
        )

    def channels(self, box: tuple[slice, ...]) -> torch.Tensor:
        """(9, ...) floats within `box`: the stored images, the brain, and `OUTPUTS`."""
        crop = self.volume[:, *box]
        shifts = torch.arange(1 + len(OUTPUTS), dtype=torch.uint8, device=crop.device).view(-1, 1, 1, 1)
        return torch.cat([crop[:-1], (crop[-1:] >> shifts) & 1]).float()


class Pool:
    """Gives every patient once, in turn, and then draws from a window that slides over them.

    Who is drawn depends on the step alone, so that a resumed run goes on as it would have.
    """

    def __init__(self, files: list[Path], device: str, seed: int, batch: int) -> None:
        self._files = Random(seed).sample(files, len(files))
        self._device, self._batch = device, batch
        self._window = min(_RESIDENT[device], len(files))
        self._example = lru_cache(self._window + self._window // 4)(self._read)

    def patient(self, step: int, slot: int, random: Random) -> Example:
        """For the patch number `slot` of a step."""
        turn = step * self._batch + slot
        return self._example(self._files[turn]) if turn < len(self._files) else self.donor(step, random)

    def donor(self, step: int, random: Random) -> Example:
        """Any patient who has had their turn by the end of `step`, and is likely to be in memory."""
        last = min((step + 1) * self._batch, len(self._files)) - 1
        last += max(step - len(self._files) // self._batch, 0) // _STEPS_PER_SWAP
        place = last - random.randrange(min(self._window, last + 1))
        return self._example(self._files[place % len(self._files)])

    def seen(self, steps: int) -> list[Path]:
        """The patients that a run of so many steps has learnt from."""
        return self._files[: steps * self._batch]

    def _read(self, file: Path) -> Example:
        return Example.of(np.load(file), self._device)
