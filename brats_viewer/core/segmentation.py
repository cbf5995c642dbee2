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
    """`probabilities` are a model's, in 255ths. `notes` are for the reader.

    `model_sha256` and `model_version` are those on the model's card; masks stored by 0.2.0 have neither.
    `doubts` are the reasons to think that the model failed. `post_treatment` says that the labels are those of a
    scan after surgery. A model labels such a scan differently, and `other_labels` and `other_notes` are what it would
    have given had `post_treatment` been the opposite.

    `mapping` pairs each value of a file with the label that it was read as, 0 if ignored, and `mapping_basis` says
    what decided that.
    """

    source: Source
    name: str
    labels: Packed
    probabilities: Mapping[Region, Packed] = field(default_factory=dict, hash=False)
    notes: tuple[str, ...] = ()
    device: str | None = None
    path: Path | None = None
    post_treatment: bool = False
    model_sha256: str | None = None
    model_version: str | None = None
    doubts: tuple[str, ...] = ()
    other_labels: Packed | None = None
    other_notes: tuple[str, ...] = ()
    mapping: tuple[tuple[int, int], ...] = ()
    mapping_basis: str = ""


NO_SEGMENTATION = Segmentation(Source.NONE, "", Packed.of(np.zeros((1, 1, 1), np.uint8)))
