"""A label map as its file holds it, before its values have a meaning."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.formats import open_volume_file
from brats_viewer.intake.image import Image

MOST_VALUES = 64
_HIGHEST_VALUE = 2**16 - 1


class Segment(NamedTuple):
    """What the file says about one value. The code is that of DICOM's segmented property type."""

    name: str = ""
    code: str = ""
    code_meaning: str = ""


@dataclass(frozen=True)
class LabelFile:
    """Segments that overlap lie in different `layers`, and no value is in two. `description` is the header's."""

    name: str
    layers: list[Image]
    segments: dict[int, Segment] = field(default_factory=dict)
    description: str = ""


def read_label_volume(entry: Entry) -> LabelFile:
    """From NIfTI, MetaImage or NRRD, with the names and layers of 3D Slicer's .seg.nrrd."""
    file = open_volume_file(entry)
    header = _slicer_segments(entry) if entry.name.lower().endswith((".nrrd", ".nhdr")) else []
    if file.channels == 1 or not header:
        image = file.read()
        image.volume = Volume(_whole_numbers(entry.name, image.volume.array), image.volume.affine)
        segments = {value: segment for _, value, segment in header}
        return LabelFile(entry.name, [image], segments, file.description)

    # Every layer counts from 1 again, so the segments are numbered as Slicer lists them.
    stored = _whole_numbers(entry.name, file.read_array()).reshape(*file.grid.shape, -1)
    layers = []
    for layer in range(file.channels):
        numbers = np.zeros(_HIGHEST_VALUE + 1, np.uint8)
        for number, (its_layer, value, _) in enumerate(header, 1):
            if its_layer == layer:
                numbers[value] = number
        layers.append(Image(entry.name, numbers[stored[..., layer]], file.grid.affine))
    return LabelFile(entry.name, layers, {number: segment for number, (*_, segment) in enumerate(header, 1)})


def layered(regions: Iterable[tuple[int, np.ndarray]]) -> list[np.ndarray]:
    """Boolean `regions` under their values, in as few arrays as the overlaps allow, since each has to be resampled."""
    layers: list[np.ndarray] = []
    for value, inside in regions:
        free = (layer for layer in layers if value <= np.iinfo(layer.dtype).max and not layer[inside].any())
        if (layer := next(free, None)) is None:
            layers.append(layer := np.zeros_like(inside, np.min_scalar_type(value)))
        layer[inside] = value
    return layers


def check_count(name: str, count: int) -> None:
    if count > MOST_VALUES:
        raise InputError(f"{name} is not a tumour label map: it holds more than {MOST_VALUES} different values.")


def _whole_numbers(name: str, array: np.ndarray) -> np.ndarray:
    box = bounding_box(array)
    used = array[box] if box else np.zeros(1, np.uint8)
    rounded = np.rint(used) if used.dtype.kind == "f" else used
    if rounded.min() < 0 or rounded.max() > _HIGHEST_VALUE or np.abs(used - rounded).max() > 0.01:
        raise InputError(
            f"{name} is not a tumour label map: it holds values other than whole numbers from 0 to {_HIGHEST_VALUE}."
        )
    whole = np.zeros_like(array, np.min_scalar_type(int(rounded.max())))
    if box:
        whole[box] = rounded
    return whole


def _slicer_segments(entry: Entry) -> list[tuple[int, int, Segment]]:
    """Each segment's layer, value and description. Before Slicer 4.11 each had a layer to itself, unsaid."""
    import nrrd

    with entry.open("rb") as stream:
        header = nrrd.read_header(stream)
    indices = sorted({int(found[1]) for key in header if (found := re.match(r"Segment(\d+)_", key))})
    check_count(entry.name, len(indices))
    segments = []
    for index in indices:
        layer, value = header.get(f"Segment{index}_Layer", str(index)), header.get(f"Segment{index}_LabelValue", "1")
        if not (layer.isdecimal() and value.isdecimal() and 0 < int(value) <= _HIGHEST_VALUE):
            raise InputError(f"{entry.name} has a segment whose layer or label value is damaged. Save it again.")
        # The entry is context~category~type~..., and each code is scheme^value^meaning.
        kind = re.search(
            r"TerminologyEntry:[^~]*~[^~]*~[^~^]*\^([^~^]*)\^([^~]*)", header.get(f"Segment{index}_Tags", "")
        )
        name = header.get(f"Segment{index}_Name", "")
        segments.append((int(layer), int(value), Segment(name, *(kind.groups() if kind else ()))))
    return segments
