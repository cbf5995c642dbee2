"""Tumour compartments and their volumes."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np


class Compartment(IntEnum):
    """The value is the label in every mask inside the program, and in the masks that it writes."""

    ENHANCING = 4
    NECROSIS = 1
    OEDEMA = 2

    @property
    def code(self) -> str:
        """The prefix of its features' names."""
        return {4: "et", 1: "ncr", 2: "ed"}[self]

    @property
    def title(self) -> str:
        return {4: "Enhancing tumour", 1: "Necrosis / non-enhancing", 2: "Oedema"}[self]

    @property
    def short_title(self) -> str:
        return self.name.capitalize()


LABELS = (0, *(int(compartment) for compartment in Compartment))
TRACE_ENHANCEMENT_ML = 0.1
"""No glioblastoma in the survival cohorts enhances less than this."""


def count_labels(labels: np.ndarray) -> np.ndarray:
    """Voxels of each compartment, indexed by label. The background is not counted."""
    return np.array([np.count_nonzero(labels == label) if label in LABELS[1:] else 0 for label in range(5)])


@dataclass(frozen=True)
class TumourVolumes:
    """Oedema, and with it the whole tumour, is None when no sequence shows it."""

    enhancing_ml: float
    necrosis_ml: float
    oedema_ml: float | None

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> Self:
        """From `count_labels` on the working grid, whose voxels are 1 mm³."""
        return cls(*(int(counts[compartment]) / 1000 for compartment in Compartment))

    def as_seen(self, shows_oedema: bool) -> Self:
        return self if shows_oedema else replace(self, oedema_ml=None)

    def of(self, compartment: Compartment) -> float | None:
        return {4: self.enhancing_ml, 1: self.necrosis_ml, 2: self.oedema_ml}[compartment]

    @property
    def core_ml(self) -> float:
        return round(self.enhancing_ml + self.necrosis_ml, 3)

    @property
    def whole_ml(self) -> float | None:
        return None if self.oedema_ml is None else round(self.core_ml + self.oedema_ml, 3)
