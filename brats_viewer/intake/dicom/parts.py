"""The volumes of a DICOM series, to be shown and measured as they are: a diffusion series has one for each b-value."""

from functools import partial
from typing import Any

from brats_viewer.intake.dicom.frames import DAMAGE, Frame, as_number, attribute
from brats_viewer.intake.dicom.stack import Stack
from brats_viewer.intake.identify.series import MOST_PARTS, Part
from brats_viewer.intake.image import reading

_NO_UNITS = {"", "US", "1", "NO UNITS", "NORMALIZED"}


def parts_of(stack: Stack, title: str) -> list[Part]:
    """Empty for a series whose slices do not make up a few whole volumes."""
    with reading(f"The series {title}", "DICOM", *DAMAGE):
        slices = [
            sorted(frames, key=lambda frame: (_b_value(frame) or 0, _number(frame))) for frames in stack.by_slice()
        ]
        count = len(slices[0])
        if len(slices) < 2 or count > MOST_PARTS or any(len(frames) != count for frames in slices):
            return []
        volumes = [Stack(list(frames)) for frames in zip(*slices, strict=True)]
        b_values = [_b_value(volume.frames[0]) for volume in volumes]
        if count == 1:
            names = [""]
        elif None not in b_values and len(set(b_values)) == count:
            names = [f"b={b_value:g}" for b_value in b_values]
        else:
            names = [f"volume {number}" for number in range(1, count + 1)]
        return [_part(name, volume, title) for name, volume in zip(names, volumes, strict=True)]


def _part(name: str, volume: Stack, title: str) -> Part:
    first, numbers = volume.frames[0], tuple(map(_number, volume.frames))
    thickness_mm = as_number(attribute(first.header, first.number, "PixelMeasuresSequence", "SliceThickness"))
    are_telling = len(set(numbers)) == len(numbers)
    read = partial(volume.read, f"The series {title}")
    return Part(name, read, _unit(first), numbers if are_telling else (), thickness_mm or None)


def _number(frame: Frame) -> int:
    """As a PACS numbers its images."""
    if "PerFrameFunctionalGroupsSequence" in frame.header:
        return frame.number + 1
    return int(as_number(frame.header.get("InstanceNumber")))


def _b_value(frame: Frame) -> float | None:
    header = frame.header
    b_value = attribute(header, frame.number, "MRDiffusionSequence", "DiffusionBValue")
    if b_value is None and "SIEMENS" in str(header.get("Manufacturer")).upper() and (0x19, 0x100C) in header:
        b_value = header[0x19, 0x100C].value
    return None if b_value is None else as_number(b_value)


def _unit(frame: Frame) -> str:
    """A real-world mapping names the unit only where it gives the same values as the rescale does."""

    def mapped(keyword: str) -> Any:
        classic = frame.header.get("RealWorldValueMappingSequence")
        if classic:
            return classic[0].get(keyword)
        return attribute(frame.header, frame.number, "RealWorldValueMappingSequence", keyword)

    units = [attribute(frame.header, frame.number, "PixelValueTransformationSequence", "RescaleType")]
    mapping = tuple(as_number(mapped(f"RealWorldValue{part}")) for part in ("Slope", "Intercept"))
    if mapping == frame.rescale and (codes := mapped("MeasurementUnitsCodeSequence")):
        units.insert(0, codes[0].get("CodeValue"))
    return next((text for unit in units if (text := str(unit or "").strip()).upper() not in _NO_UNITS), "")
