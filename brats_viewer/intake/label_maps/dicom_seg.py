"""Read a DICOM segmentation object: binary, fractional or label map."""

import zlib

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.encaps import generate_frames
from pydicom.uid import ExplicitVRLittleEndian, SegmentationStorage

from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.intake.dicom import codecs  # noqa: F401 (registers the decoders of compressed frames)
from brats_viewer.intake.dicom.frames import DAMAGE, read_dataset
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.image import Image, check_geometry, reading
from brats_viewer.intake.label_maps.label_file import LabelFile, Segment, check_count

# pydicom 3.0 has a name for neither.
_LABEL_MAP_SEGMENTATION_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"
_DEFLATED_FRAMES = "1.2.840.10008.1.2.8.1"
_SPACING_TOLERANCE = 0.1
"""As a share of the spacing: scanners round their slices' positions."""


def read_segmentation(entry: Entry, source: DicomSource | None) -> LabelFile:
    """The values are the segments' numbers. `source` is the T1c that it should belong to, when that is DICOM."""
    with reading(entry.name, "a NIfTI, NRRD or MetaImage file or a DICOM segmentation", *DAMAGE):
        with entry.open("rb") as stream:
            dataset = read_dataset(stream, pixels=True)
        # Of a file that ends within its compressed frames, pydicom keeps only the file's own header.
        kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
        if kind not in (SegmentationStorage, _LABEL_MAP_SEGMENTATION_STORAGE):
            raise InputError(f"{entry.name} is not a NIfTI, NRRD or MetaImage file, nor a DICOM segmentation.")
    with reading(entry.name, "a whole DICOM segmentation", *DAMAGE):
        segments = {int(item.SegmentNumber): _described(item) for item in dataset.SegmentSequence if item.SegmentNumber}
        if source:
            _check_belongs(entry.name, dataset, source)
        check_count(entry.name, len(segments))
        check_geometry(entry.name, (dataset.Columns, dataset.Rows, max(int(dataset.NumberOfFrames), 2)), np.eye(4))
        if dataset.file_meta.TransferSyntaxUID == _DEFLATED_FRAMES:
            _inflate(dataset)
        layers = _layers(entry.name, hd.seg.Segmentation.from_dataset(dataset, copy=False), list(segments))
    return LabelFile(entry.name, layers, segments)


def _check_belongs(name: str, header: Dataset, source: DicomSource) -> None:
    for keyword, fault in (("PatientID", "another patient"), ("FrameOfReferenceUID", "other scans")):
        if source.attributes[keyword] not in ("", str(header.get(keyword))):
            raise InputError(f"{name} is a segmentation of {fault}: its {keyword} is not the T1c's.")


def _described(segment: Dataset) -> Segment:
    kind = segment.SegmentedPropertyTypeCodeSequence[0]
    return Segment(str(segment.get("SegmentLabel", "")), str(kind.get("CodeValue", "")), str(kind.CodeMeaning))


def _inflate(dataset: Dataset) -> None:
    """Each deflated frame ends on a byte, whereas plain one-bit frames follow each other bit by bit."""
    bits = dataset.Rows * dataset.Columns * dataset.BitsAllocated
    frames = []
    for frame in generate_frames(dataset.PixelData, number_of_frames=int(dataset.NumberOfFrames)):
        content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(frame, bits // 8 + 1)
        frames.append(np.unpackbits(np.frombuffer(content, np.uint8), bitorder="little")[:bits])
    del dataset.PixelData
    dataset.add_new("PixelData", "OB", np.packbits(np.stack(frames), bitorder="little").tobytes())
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian


def _layers(name: str, segmentation: hd.seg.Segmentation, numbers: list[int]) -> list[Image]:
    """As few as the overlaps allow, since each has to be resampled."""
    geometry = segmentation.get_volume_geometry(rtol=_SPACING_TOLERANCE)
    if geometry is None:
        raise InputError(f"{name} has unevenly spaced slices.")
    slices, rows, columns = geometry.spatial_shape
    affine = affine_in_world(geometry.affine[:3, 2::-1], geometry.affine[:3, 3], "LPS")
    check_geometry(name, (columns, rows, slices + 1), affine)

    layers: list[np.ndarray] = []
    half = int(segmentation.get("MaximumFractionalValue", 1)) // 2
    for number in numbers:
        volume = segmentation.get_volume(segment_numbers=[number], rescale_fractional=False, rtol=_SPACING_TOLERANCE)
        inside = volume.array[..., 0] > half
        layer = next((layer for layer in layers if not layer[inside].any()), None)
        if layer is None:
            layer = np.zeros(inside.shape, np.min_scalar_type(max(numbers)))
            layers.append(layer)
        layer[inside] = number
    return [Image(name, layer.T, np.asarray(affine)) for layer in layers]
