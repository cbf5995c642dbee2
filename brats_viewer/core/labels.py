"""The one table of labels, the one table of regions, and their volumes."""

from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from typing import NamedTuple, Self

import numpy as np

BACKGROUND = 0


class Compartment(IntEnum):
    """The value is the label in every mask inside the program, and in the masks that it writes.

    A label need not be tumour: ask `Region.WHOLE`.
    """

    ENHANCING = 4
    NECROSIS = 1
    OEDEMA = 2
    CAVITY = 5

    @property
    def title(self) -> str:
        return _DEFINITIONS[self].title

    @property
    def colour(self) -> str:
        return _DEFINITIONS[self].colour

    @property
    def dicom_code(self) -> tuple[str, str, str]:
        """Value, coding scheme and meaning."""
        return _DEFINITIONS[self].dicom_code

    @property
    def region(self) -> "Region":
        return Region[self.name]

    @property
    def code(self) -> str:
        return self.region.code

    @property
    def short_title(self) -> str:
        return self.region.title


class _Definition(NamedTuple):
    title: str
    colour: str
    dicom_code: tuple[str, str, str]


# The colours differ in lightness and along the blue-yellow axis, so a red-green blind reader can tell them apart.
_DEFINITIONS = {
    Compartment.ENHANCING: _Definition("Enhancing tumour", "#ffb000", ("C113842", "NCIt", "Enhancing Lesion")),
    # Not coded as necrosis, which is a criterion of grade 4: the label holds living tumour that does not enhance, too.
    Compartment.NECROSIS: _Definition(
        "Necrosis / non-enhancing", "#dc267f", ("C81175", "NCIt", "Non-Enhancing Lesion")
    ),
    Compartment.OEDEMA: _Definition("Oedema", "#56b4e9", ("79654002", "SCT", "Edema")),
    Compartment.CAVITY: _Definition("Resection cavity", "#a8e6a1", ("245849007", "SCT", "Post-surgical anatomy")),
}


class Region(Enum):
    """A named set of labels. `code` starts its features' names."""

    ENHANCING = ("et", "Enhancing", (Compartment.ENHANCING,))
    NECROSIS = ("ncr", "Necrosis", (Compartment.NECROSIS,))
    OEDEMA = ("ed", "Oedema", (Compartment.OEDEMA,))
    CAVITY = ("cavity", "Cavity", (Compartment.CAVITY,))
    CORE = ("core", "Tumour core", (Compartment.ENHANCING, Compartment.NECROSIS))
    UNENHANCED = ("ne", "Necrosis and oedema", (Compartment.NECROSIS, Compartment.OEDEMA))
    WHOLE = ("wt", "Whole tumour", (Compartment.ENHANCING, Compartment.NECROSIS, Compartment.OEDEMA))

    def __init__(self, code: str, title: str, labels: tuple[Compartment, ...]) -> None:
        self.code, self.title, self.labels = code, title, labels

    @property
    def key(self) -> str:
        """Its name in files."""
        return self.name.lower()

    def voxels_in(self, labels: np.ndarray) -> np.ndarray:
        """A boolean array shaped as `labels`."""
        first, *others = self.labels
        inside = labels == first.value
        for label in others:
            inside |= labels == label.value
        return inside


TUMOUR_COMPARTMENTS = Region.WHOLE.labels
NESTED_REGIONS = (Region.WHOLE, Region.CORE, Region.ENHANCING)
"""BraTS's three, each of which holds the next."""
LABELS = (BACKGROUND, *(int(compartment) for compartment in Compartment))
TRACE_ENHANCEMENT_ML = 0.1
"""No glioblastoma in the survival cohorts enhances less than this."""


def count_labels(labels: np.ndarray) -> np.ndarray:
    """Voxels of each compartment, indexed by label. The background is not counted."""
    counts = np.zeros(max(Compartment) + 1, int)
    for compartment in Compartment:
        counts[compartment] = np.count_nonzero(labels == compartment.value)
    return counts


@dataclass(frozen=True)
class TumourVolumes:
    """What the scans cannot show is None. The cavity is not tumour.

    Without a T2 or FLAIR that is oedema, and with it the whole tumour. Without contrast it is every compartment,
    since none can be told from the others; `undivided_ml` is then all of them together.
    With `at_least` the scans cut the tumour off, so its volumes are lower bounds.
    """

    enhancing_ml: float | None
    necrosis_ml: float | None
    oedema_ml: float | None
    cavity_ml: float = 0.0
    at_least: bool = False
    undivided_ml: float | None = None

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> Self:
        """From `count_labels` on the working grid, whose voxels are 1 mm³."""
        return cls(**{f"{part.region.key}_ml": int(counts[part]) / 1000 for part in Compartment}, at_least=False)

    def as_seen(self, shows_oedema: bool, shows_enhancement: bool) -> Self:
        seen = self if shows_oedema else replace(self, oedema_ml=None)
        if shows_enhancement:
            return seen
        return replace(self, enhancing_ml=None, necrosis_ml=None, oedema_ml=None, undivided_ml=seen.whole_ml)

    def of(self, compartment: Compartment) -> float | None:
        return getattr(self, f"{compartment.region.key}_ml")

    def shows(self, region: Region) -> bool:
        """Whether the scans allow `region` to be measured."""
        if region is Region.WHOLE:
            return self.whole_ml is not None
        return all(self.of(compartment) is not None for compartment in region.labels)

    @property
    def core_ml(self) -> float | None:
        if self.enhancing_ml is None or self.necrosis_ml is None:
            return None
        return round(self.enhancing_ml + self.necrosis_ml, 3)

    @property
    def whole_ml(self) -> float | None:
        if self.core_ml is None or self.oedema_ml is None:
            return self.undivided_ml
        return round(self.core_ml + self.oedema_ml, 3)
