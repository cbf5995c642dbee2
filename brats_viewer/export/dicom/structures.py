"""The structures that a planning system gets: the compartments, the core, the GTV and its margin."""

from typing import NamedTuple

import numpy as np

from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import GTV_NAME
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box, corner, grown
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.study import Study
from brats_viewer.core.t1c_voxels import box_on_t1c, labels_on_t1c
from brats_viewer.export.dicom.parts import parts_of

_CORE_COLOUR, _GTV_COLOUR, _MARGIN_COLOUR = "#ffffff", "#ff2020", "#4060ff"
_IN_MARGIN = 128  # beside the label, so that both are resampled at once
_NO_CORE = "these scans cannot tell the tumour's core from the rest of it"
_EMPTY_CORE = "neither a tumour core nor a cavity is outlined on the T1c's slices"


class Structure(NamedTuple):
    """`voxels` are a crop of the T1c's grid. `kind` is DICOM's RT ROI Interpreted Type, or empty."""

    name: str
    description: str
    colour: str
    voxels: np.ndarray
    kind: str = ""


class StructureSet(NamedTuple):
    """`origin` is where the crops start on the T1c's grid. `notes` say what was left out."""

    structures: list[Structure]
    origin: np.ndarray
    notes: list[str]


def structures_of(results: Results, margin_mm: float) -> StructureSet:
    """Those of the mask of `results` that are neither empty nor withheld, with `margin_mm` round the GTV unless 0."""
    study = results.snapshot.study
    marked = _marked(study, results.snapshot.labels, margin_mm)
    box = box_on_t1c(study, marked)
    on_t1c = labels_on_t1c(study, marked, box)
    labels, in_margin = on_t1c % _IN_MARGIN, on_t1c >= _IN_MARGIN
    structures, notes = [], []
    for part in parts_of(results):
        voxels = part.region.voxels_in(labels)
        if part.volume_ml is not None:
            name = part.title.replace("/", "or")  # programs name files after structures
            structures.append(Structure(name, "", part.compartment.colour, voxels))
        elif voxels.any():
            notes.append(f"{part.title} has no contour, since these scans cannot show it.")

    has_core = results.volumes.shows(Region.CORE)
    if has_core and _gtv(labels).any():
        core = Region.CORE.voxels_in(labels)
        structures.append(Structure(Region.CORE.title, "Enhancing and non-enhancing core.", _CORE_COLOUR, core))
        structures.append(
            Structure(GTV_NAME, "Tumour core and any resection cavity.", _GTV_COLOUR, _gtv(labels), "GTV")
        )
        description = f"The GTV and {margin_mm:g} mm round it, inside the brain. It respects no anatomical barrier."
        structures.append(Structure(f"{GTV_NAME}+{margin_mm:g}mm", description, _MARGIN_COLOUR, in_margin))
    else:
        notes.append(f"There is no GTV: {_EMPTY_CORE if has_core else _NO_CORE}.")
        if margin_mm:
            raise InputError(f"{notes[-1]} So there is nothing to put a margin round.")
    return StructureSet([each for each in structures if each.voxels.any()], corner(box), notes)


def _gtv(labels: np.ndarray) -> np.ndarray:
    return Region.CORE.voxels_in(labels) | (labels == Compartment.CAVITY.value)


def _marked(study: Study, labels: np.ndarray, margin_mm: float) -> np.ndarray:
    """`labels`, with `_IN_MARGIN` added on the GTV and within `margin_mm` of it in the brain."""
    if not margin_mm or (gtv_box := bounding_box(_gtv(labels))) is None:
        return labels
    from scipy import ndimage

    box, marked = grown(gtv_box, int(margin_mm), labels.shape), labels.copy()
    # The brain mask can miss a cavity or a tumour at the surface, and the GTV must lie within its margin.
    allowed = study.brain[box] | (labels[box] != 0)
    marked[box][allowed & (ndimage.distance_transform_edt(~_gtv(labels[box])) <= margin_mm)] += _IN_MARGIN
    return marked
