"""A whole mask as a model or a file gave it, before any correction."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Self

import numpy as np

from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region

LIKELY = 128
"""A probability of one half, in the 255ths that probabilities are kept in."""
UNDIVIDED = 255
"""In a `mapping`: all of the tumour under one value. In the mask it has the label of oedema."""


class Source(StrEnum):
    NONE = "none"
    MODEL = "model"
    FILE = "file"


@dataclass(frozen=True)
class Segmentation:
    """`probabilities` are a model's, in 255ths. `notes` are for the reader.

    `model_sha256` and `model_version` are those on the model's card; masks stored by 0.2.0 have neither.
    `doubts` are the reasons to think that it is wrong. `post_treatment` says that the labels are those of a
    scan after surgery. A model labels such a scan differently, and `other_labels` and `other_notes` are what it would
    have given had `post_treatment` been the opposite. `large_cavity_ml` is zero unless the model saw a cavity
    larger than those that it sees falsely.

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
    large_cavity_ml: float = 0.0

    @property
    def is_undivided(self) -> bool:
        """Whether it says nothing about compartments."""
        return any(label == UNDIVIDED for _, label in self.mapping)

    def for_scan(self, postoperative: bool) -> Self:
        """The model's outline for a scan that is `postoperative`, or is not. Other outlines stay as they are."""
        if self.other_labels is None or postoperative == self.post_treatment:
            return self
        return replace(
            self,
            labels=self.other_labels,
            notes=self.other_notes,
            post_treatment=postoperative,
            other_labels=self.labels,
            other_notes=self.notes,
        )


NO_SEGMENTATION = Segmentation(Source.NONE, "", Packed.of(np.zeros((1, 1, 1), np.uint8)))
