"""Read a DICOM segmentation object as a label map."""

import re

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import SegmentationStorage

from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.core.labels import Compartment
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, as_number, attribute, read_frames
from brats_viewer.intake.dicom.stack import decode
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.image import Image, check_geometry, reading

# In this order, since "non-enhancing" also holds "enhancing".
_WORDS = {
    Compartment.NECROSIS: r"necro|non.?enhancing",
    Compartment.OEDEMA: r"edema",
    Compartment.ENHANCING: r"enhancing",
}


def read_segmentation(entry: Entry, source: DicomSource | None) -> Image:
    """In the program's own labels. `source` is the T1c that it should belong to, when that is DICOM."""
    frames = read_frames(entry.name, entry)
    if not frames or frames[0].header.get("SOPClassUID") != SegmentationStorage:
        raise InputError(f"{entry.name} is not a NIfTI, NRRD or MetaImage file, nor a whole DICOM segmentation.")
    header = frames[0].header
    with reading(entry.name, "a DICOM segmentation", *DAMAGE):
        if source:
            _check_belongs(entry.name, header, source)
        labels = {int(item.SegmentNumber): _compartment(entry.name, item) for item in header.SegmentSequence}
        indices, affine = _placed(frames)
        shape = (header.Columns, header.Rows, int(indices.max()) + 2)  # a spare slice, since one alone is no volume
        check_geometry(entry.name, shape, affine)
        inside = decode(frames[0]) > int(header.get("MaximumFractionalValue", 1)) // 2
        array = np.zeros(shape[::-1], np.uint8)
        segments = [
            attribute(header, frame.number, "SegmentIdentificationSequence", "ReferencedSegmentNumber")
            for frame in frames
        ]
        # Where segments overlap, the inner compartment stands.
        for compartment in reversed(Compartment):
            for index, segment, region in zip(indices, segments, inside, strict=True):
                if labels[segment] is compartment:
                    array[index][region] = compartment
    return Image(entry.name, array.T, np.asarray(affine))


def _check_belongs(name: str, header: Dataset, source: DicomSource) -> None:
    for keyword, fault in (("PatientID", "another patient"), ("FrameOfReferenceUID", "other scans")):
        if source.attributes[keyword] not in ("", str(header.get(keyword))):
            raise InputError(f"{name} is a segmentation of {fault}: its {keyword} is not the T1c's.")


def _compartment(name: str, segment: Dataset) -> Compartment:
    kind = segment.SegmentedPropertyTypeCodeSequence[0]
    words = f"{segment.SegmentLabel} {kind.CodeMeaning}"
    by_code = (compartment for compartment in Compartment if compartment.dicom_code[0] == kind.get("CodeValue"))
    by_word = (compartment for compartment, pattern in _WORDS.items() if re.search(pattern, words, re.IGNORECASE))
    if compartment := next(by_code, None) or next(by_word, None):
        return compartment
    raise InputError(f"The segment '{segment.SegmentLabel}' of {name} is not enhancing tumour, necrosis or oedema.")


def _placed(frames: list[Frame]) -> tuple[np.ndarray, np.ndarray | None]:
    """Each frame's slice, and the affine. Empty slices are left out of the file, so the positions have gaps."""
    axes, positions = np.asarray(frames[0].axes, float), np.array([frame.position for frame in frames])
    normal = np.cross(*axes) / np.linalg.norm(np.cross(*axes))
    heights = positions @ normal
    stated = (
        abs(as_number(attribute(frames[0].header, 0, "PixelMeasuresSequence", keyword)))
        for keyword in ("SpacingBetweenSlices", "SliceThickness")
    )
    spacing_mm = next(filter(None, stated), 1.0)
    steps = (heights - heights.min()) / spacing_mm
    indices = np.rint(steps).astype(int)
    if np.abs(steps - indices).max() > 0.45:
        raise InputError(f"{frames[0].name} has unevenly spaced slices.")
    first, last = positions[heights.argmin()], positions[heights.argmax()]
    step = (last - first) / indices.max() if indices.max() else normal * spacing_mm
    return indices, affine_in_world(np.column_stack([*axes, step]), first, "LPS")
