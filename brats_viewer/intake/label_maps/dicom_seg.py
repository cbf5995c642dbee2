"""Read a DICOM segmentation object: binary, fractional or label map."""

import zlib

import highdicom as hd
import numpy as np
from pydicom.dataset import Dataset
from pydicom.encaps import generate_frames
from pydicom.uid import ExplicitVRLittleEndian

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.intake.dicom import codecs  # noqa: F401 (registers the decoders of compressed frames)
from brats_viewer.intake.image import Image, check_geometry
from brats_viewer.intake.label_maps.label_file import LabelFile, Segment, check_count, layered

_DEFLATED_FRAMES = "1.2.840.10008.1.2.8.1"  # pydicom 3.0 has no name for it
_SPACING_TOLERANCE = 0.1
"""As a share of the spacing: scanners round their slices' positions."""


def read_segmentation(name: str, dataset: Dataset) -> LabelFile:
    """`dataset`, from the file `name`. The values are the segments' numbers."""
    segments = {int(item.SegmentNumber): _described(item) for item in dataset.SegmentSequence if item.SegmentNumber}
    check_count(name, len(segments))
    check_geometry(name, (dataset.Columns, dataset.Rows, max(int(dataset.NumberOfFrames), 2)), np.eye(4))
    if dataset.file_meta.TransferSyntaxUID == _DEFLATED_FRAMES:
        _inflate(dataset)
    return LabelFile(
        name, _layers(name, hd.seg.Segmentation.from_dataset(dataset, copy=False), list(segments)), segments
    )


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
    geometry = segmentation.get_volume_geometry(rtol=_SPACING_TOLERANCE)
    if geometry is None:
        raise InputError(f"{name} has unevenly spaced slices.")
    slices, rows, columns = geometry.spatial_shape
    affine = affine_in_world(geometry.affine[:3, 2::-1], geometry.affine[:3, 3], "LPS")
    check_geometry(name, (columns, rows, slices + 1), affine)

    half = int(segmentation.get("MaximumFractionalValue", 1)) // 2

    def inside(number: int) -> np.ndarray:
        volume = segmentation.get_volume(segment_numbers=[number], rescale_fractional=False, rtol=_SPACING_TOLERANCE)
        return volume.array[..., 0] > half

    return [
        Image(name, layer.T, np.asarray(affine)) for layer in layered((number, inside(number)) for number in numbers)
    ]
