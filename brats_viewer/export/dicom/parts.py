"""What the objects may say that the mask's labels are, and how the mask was made."""

from typing import NamedTuple

import numpy as np
from pydicom.sr.coding import Code

from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import MANUFACTURER
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.segmentation import Source
from brats_viewer.export.dicom import codes
from brats_viewer.text.results import volume_rows


class MaskPart(NamedTuple):
    """`name` is the same for every tumour, unlike `title`. `volume_ml` is None where it is withheld."""

    region: Region
    name: str
    title: str
    code: Code
    volume_ml: float | None
    at_least: bool

    @property
    def compartment(self) -> Compartment:
        """The label that stands for it, and gives its colour. An undivided tumour has the label of oedema."""
        return Compartment.OEDEMA if self.region is Region.WHOLE else self.region.labels[0]


def parts_of(results: Results) -> list[MaskPart]:
    """The compartments or, where the scans cannot tell them apart, the whole tumour; and any cavity.

    Those whose volume is withheld come last.
    """
    is_divided, parts = results.volumes.shows(Region.CORE), []
    for row in volume_rows(results.volumes):
        if row.compartment and (is_divided or row.compartment is Compartment.CAVITY):
            region, code = row.compartment.region, Code(*row.compartment.dicom_code)
        elif row.name == Region.WHOLE.title and not is_divided:
            region, code = Region.WHOLE, codes.NEOPLASM
        else:
            continue
        parts.append(MaskPart(region, row.name, row.title, code, row.volume_ml, row.at_least))
    return sorted(parts, key=lambda part: part.volume_ml is None)


def relabelled(labels: np.ndarray, values: dict[MaskPart, int]) -> np.ndarray:
    """`labels` with each part's voxels under its entry in `values`, and 0 elsewhere."""
    table = np.zeros(max(Compartment) + 1, np.uint8)
    for part, value in values.items():
        table[list(part.region.labels)] = value
    return table[labels]


def algorithm_type(results: Results) -> str:
    """How a label map from elsewhere was made is not known, so it claims neither extreme."""
    source = results.snapshot.segmentation.source
    if source is Source.NONE:
        return "MANUAL"
    return "AUTOMATIC" if source is Source.MODEL and not results.corrections.total_ml else "SEMIAUTOMATIC"


def algorithm_name(results: Results) -> str:
    """Where the mask came from, as DICOM's short strings allow it."""
    segmentation = results.snapshot.segmentation
    model = segmentation.name.replace("\\", "/").encode("ascii", "replace").decode()
    origins = {Source.MODEL: model, Source.FILE: "imported label map", Source.NONE: "drawn by the reader"}
    return f"{MANUFACTURER}: {origins[segmentation.source]}"[:64]
