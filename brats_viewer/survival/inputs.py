"""What a model is told about a patient, the same whether the patient comes from the window, a folder or a table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, TumourVolumes

FOCI = "core_foci"
VOLUME_INPUTS = {compartment: f"{compartment.code}_mm3" for compartment in TUMOUR_COMPARTMENTS}
VOLUME_HEADINGS = {
    compartment: {name: 1000, f"{compartment.code}_ml": 1, f"{compartment.name.lower()}_ml": 1}
    for compartment, name in VOLUME_INPUTS.items()
}
"""What a table may call each volume, with how many of that heading's unit make a mL."""
FROM_VOLUMES = {"log_enhancing_ml", *VOLUME_INPUTS.values()}
RESECTION_INPUTS = ("resection_gtr", "resection_biopsy")
OPTIONAL_INPUTS = (*RESECTION_INPUTS, "mgmt_methylated")
"""Often unknown, and then taken as the training patients' mean."""
DEFAULT_INPUTS = ("age", *OPTIONAL_INPUTS, "log_enhancing_ml", "multifocal")


class Definition(NamedTuple):
    title: str
    unit: str
    meaning: str


DEFINITIONS = {
    "age": Definition("Age", "years", "At the scan"),
    "resection_gtr": Definition("Resection", "", "1 for gross total, 0 for subtotal or biopsy"),
    "resection_biopsy": Definition("Resection", "", "1 for biopsy only, 0 for a resection"),
    "mgmt_methylated": Definition("MGMT", "", "1 for a methylated promoter, 0 for an unmethylated one"),
    "log_enhancing_ml": Definition("Enhancing volume", "", "ln(1 + the enhancing tumour's volume in mL)"),
    "multifocal": Definition("Multifocality", "", f"1 when {FOCI} is over 1; 0 when it is not, or is not given"),
    **{name: Definition(f"{part.short_title} volume", "mm³", "Voxels counted") for part, name in VOLUME_INPUTS.items()},
}


@dataclass(frozen=True, eq=False)
class Subject:
    """`volumes` is None for a table's row that lacks one. `image` is what `images.small_image` gives a CNN."""

    clinical: Clinical
    volumes: TumourVolumes | None
    features: Mapping[str, float | None] = field(default_factory=dict)
    image: np.ndarray | None = None

    def inputs(self) -> dict[str, float | None]:
        """Those of `DEFINITIONS`."""
        clinical, volumes = self.clinical, self.volumes
        enhancing_ml = volumes.enhancing_ml if volumes else None
        millilitres = {name: volumes.of(part) if volumes else None for part, name in VOLUME_INPUTS.items()}
        return {
            "age": clinical.age_years,
            "resection_gtr": _is(clinical.resection, "gtr"),
            "resection_biopsy": _is(clinical.resection, "biopsy"),
            "mgmt_methylated": _is(clinical.mgmt, "methylated"),
            "log_enhancing_ml": None if enhancing_ml is None else math.log1p(enhancing_ml),
            "multifocal": (self.features.get(FOCI) or 1) > 1,
            **{name: None if ml is None else round(1000 * ml, 6) for name, ml in millilitres.items()},
        }


def input_values(subjects: Sequence[Subject], names: Sequence[str]) -> np.ndarray:
    """(subjects, names), with NaN for what is unknown."""
    values = np.empty((len(subjects), len(names)))
    for row, subject in enumerate(subjects):
        own = subject.inputs()
        values[row] = [own[name] if name in own else subject.features.get(name) for name in names]
    return values


def stacked_images(subjects: Sequence[Subject]) -> np.ndarray | None:
    """None unless all have one."""
    images = [subject.image for subject in subjects if subject.image is not None]
    return np.stack(images) if images and len(images) == len(subjects) else None


def _is(entry: str | None, value: str) -> bool | None:
    return None if entry is None else entry == value
