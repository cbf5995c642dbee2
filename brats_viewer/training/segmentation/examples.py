"""Training patients, kept on the disk in a form that is quick to read, with a few of them on the device."""

import random
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Compartment
from brats_viewer.core.study import Sequence, Study

RESIDENT = 64
"""Patients in memory at a time, at about 17 MB each."""
_STEPS_PER_SWAP = 4
_OUTSIDE_IN = (0, Compartment.OEDEMA, Compartment.NECROSIS, Compartment.ENHANCING)
_SPARSE = (slice(None, None, 4),) * 3


def as_example(study: Study, labels: np.ndarray) -> np.ndarray:
    """(5, x, y, z) bytes: each sequence in 255ths of its ceiling, then how many of brain, whole tumour, core and
    enhancing tumour a voxel lies in."""
    if study.obstacle:
        raise InputError(study.obstacle)
    if not study.shows_oedema:
        raise InputError("It has neither T2 nor FLAIR, so its outline cannot show oedema.")
    box, brain = study.brain_box, study.brain[study.brain_box]
    example = np.zeros((len(Sequence) + 1, *brain.shape), np.uint8)
    for channel, sequence in enumerate(Sequence):
        if scan := study.scans.get(sequence):
            example[channel] = np.rint(np.clip(scan.array[box] * np.float32(255 / scan.ceiling), 0, 255))
    for depth, label in enumerate(_OUTSIDE_IN, 1):
        example[-1][labels[box] == label] = depth
    return example * brain


@dataclass(frozen=True, eq=False)
class Example:
    """`tissue` (4, n) samples the brain's intensities, and `tumour` (n, 3) the tumour's voxels from the centre."""

    volume: torch.Tensor
    tissue: torch.Tensor
    tumour: np.ndarray


class Pool:
    """Which patients a step draws from depends on the step alone, so that a resumed run goes on as it would have."""

    def __init__(self, files: list[Path], device: str, seed: int) -> None:
        self._files = random.Random(seed).sample(files, len(files))
        self._device = device
        self._example = lru_cache(RESIDENT + RESIDENT // 4)(self._read)

    def draw(self, step: int, chooser: random.Random) -> Example:
        first = step // _STEPS_PER_SWAP
        place = first + chooser.randrange(min(RESIDENT, len(self._files)))
        return self._example(self._files[place % len(self._files)])

    def _read(self, file: Path) -> Example:
        volume = np.load(file)
        sparse = volume[:, *_SPARSE]
        tissue = torch.from_numpy(sparse[:-1, sparse[-1] > 0] / np.float32(255))
        tumour = np.argwhere(sparse[-1] > 1) * _SPARSE[0].step - np.array(volume.shape[1:]) // 2
        return Example(torch.from_numpy(volume).to(self._device), tissue.to(self._device), tumour)
