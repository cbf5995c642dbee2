"""A whole mask as a model or a file gave it, before any correction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import numpy as np

from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region

LIKELY = 128
"""A probability of one half, in the 255ths that probabilities are kept in."""


class Source(StrEnum):
    NONE = "none"
    MODEL = "model"
    FILE = "file"


@dataclass(frozen=True)
class Segmentation:
    """`probabilities` are a model's, in 255ths. `notes` are for the reader."""

    source: Source
    name: str
    labels: Packed
    probabilities: Mapping[Region, Packed] = field(default_factory=dict, hash=False)
    notes: tuple[str, ...] = ()
    device: str | None = None
    path: Path | None = None
    post_treatment: bool = False


NO_SEGMENTATION = Segmentation(Source.NONE, "", Packed.of(np.zeros((1, 1, 1), np.uint8)))
