"""One record for each picture in a DICOM file, classic or enhanced."""

import warnings
from enum import Enum
from typing import IO, Any, BinaryIO, NamedTuple, cast

import numpy as np
import pydicom
from pydicom import filereader
from pydicom.dataset import Dataset
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, ImplicitVRLittleEndian, MRImageStorage

from brats_viewer.intake.entries import Entry
from brats_viewer.intake.image import DAMAGED_FILE

DAMAGE = (InvalidDicomError, BytesLengthException, AttributeError, TypeError, RuntimeError)
_UNREADABLE = (*DAMAGE, *DAMAGED_FILE)
_MOST_FRAMES = 50_000
_PIXEL_GROUPS = (0x0028, 0x7FE0)

# Its warnings quote the values at fault, which may be a patient's details.
warnings.filterwarnings("ignore", module=r"pydicom\.")


class Dixon(Enum):
    """The pictures that a Dixon sequence makes of one slice, the most useful first."""

    WATER = "water"
    IN_PHASE = "in-phase"
    SOURCE = "source"
    OPPOSED_PHASE = "opposed-phase"
    FAT = "fat"


_DIXON_TYPES = {
    **dict.fromkeys(("W", "WATER"), Dixon.WATER),
    **dict.fromkeys(("IP", "IN_PHASE", "INPHASE"), Dixon.IN_PHASE),
    **dict.fromkeys(("OP", "OPP_PHASE", "OUT_PHASE", "OUTPHASE", "OUT_OF_PHASE"), Dixon.OPPOSED_PHASE),
    **dict.fromkeys(("F", "FAT", "FF", "FAT_FRACTION"), Dixon.FAT),
}


class Frame(NamedTuple):
    """`axes` are the steps in LPS millimetres from column to column and from row to row; None without a geometry.

    `dixon` is `SOURCE` for every ordinary picture. Raw data and spectra have rows and columns, but none `is_picture`.
    `pixels_at` is where the header ends in the file.
    """

    entry: Entry
    name: str
    header: Dataset
    number: int
    position: np.ndarray
    axes: np.ndarray | None
    rescale: tuple[float, float]
    echo_ms: float
    is_magnitude: bool
    dixon: Dixon
    is_picture: bool
    pixels_at: int


def read_dataset(stream: IO[bytes], *, pixels: bool) -> Dataset:
    """Old exports lack the preamble and the file's own header, and start with the first element."""
    dataset = pydicom.dcmread(stream, stop_before_pixels=not pixels, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        dataset.file_meta.TransferSyntaxUID = ImplicitVRLittleEndian
    return dataset


def read_frames(name: str, entry: Entry) -> list[Frame]:
    """Empty for a stray or damaged file. A slice lost that way shows as a gap in its series."""
    try:
        with entry.open("rb") as stream:
            start = stream.read(132)
            if start[128:] != b"DICM" and start[:2] not in (b"\x08\x00", b"\x02\x00"):
                return []
            stream.seek(0)
            header = read_dataset(stream, pixels=False)
            pixels_at = stream.tell()
            # A slice that was cut off before its pixels still counts, so that it is missed.
            is_picture = bool(stream.read(1)) or "Image" in UID(header.get("SOPClassUID") or MRImageStorage).name
        if "Rows" not in header or "Columns" not in header:
            return []
        count = min(int(header.get("NumberOfFrames") or 1), _MOST_FRAMES)
        return [_frame(entry, name, header, number, is_picture, pixels_at) for number in range(count)]
    except _UNREADABLE:
        return []


def read_pixel_data(frame: Frame) -> Dataset:
    """What decoding needs of the frame's file. Parsing its header again would take longer than all the rest."""
    header = frame.header
    with frame.entry.open("rb") as stream:
        if header.file_meta.TransferSyntaxUID == DeflatedExplicitVRLittleEndian:
            return read_dataset(stream, pixels=True)
        stream.seek(frame.pixels_at)
        is_implicit, is_little_endian = map(bool, header.original_encoding)
        dataset = filereader.read_dataset(cast(BinaryIO, stream), is_implicit, is_little_endian)
    dataset.update({tag: header[tag] for tag in header.keys() if tag >> 16 in _PIXEL_GROUPS})  # noqa: SIM118 - no values
    dataset.file_meta = header.file_meta
    return dataset


def attribute(header: Dataset, number: int, group: str, keyword: str) -> Any:
    """From the frame's own functional group, the shared one, or the top level, where classic files have it."""
    if "PerFrameFunctionalGroupsSequence" in header:
        for groups in (
            header.PerFrameFunctionalGroupsSequence[number],
            *header.get("SharedFunctionalGroupsSequence", ()),
        ):
            for item in groups.get(group, ()):
                if keyword in item:
                    return item.get(keyword)
    return header.get(keyword)


def as_number(value: Any) -> float:
    try:
        return float(np.ravel(value)[0])
    except (TypeError, ValueError, IndexError):
        return 0.0


def _frame(entry: Entry, name: str, header: Dataset, number: int, is_picture: bool, pixels_at: int) -> Frame:
    def get(group: str, keyword: str) -> Any:
        return attribute(header, number, f"{group}Sequence", keyword)

    position, directions = (
        get("PlanePosition", "ImagePositionPatient"),
        get("PlaneOrientation", "ImageOrientationPatient"),
    )
    spacing, axes = get("PixelMeasures", "PixelSpacing"), None
    if position and directions and spacing:
        # PixelSpacing gives the distance between rows first.
        axes = np.array(directions, float).reshape(2, 3) * np.array(spacing, float)[::-1, None]
    slope, intercept = (as_number(get("PixelValueTransformation", f"Rescale{part}")) for part in ("Slope", "Intercept"))
    echo_ms = as_number(get("MREcho", "EffectiveEchoTime") or header.get("EchoTime"))
    kinds = {*(get("MRImageFrameType", "FrameType") or header.get("ImageType") or ())}
    kinds.add(get("MRImageFrameType", "ComplexImageComponent"))
    is_magnitude = not kinds & {"P", "PHASE", "PHASE MAP", "REAL", "IMAGINARY"}
    dixon = next((component for kind, component in _DIXON_TYPES.items() if kind in kinds), Dixon.SOURCE)
    place = np.array(position or (0, 0, 0), float).reshape(3)
    return Frame(
        entry,
        name,
        header,
        number,
        place,
        axes,
        (slope or 1.0, intercept),
        echo_ms,
        is_magnitude,
        dixon,
        is_picture,
        pixels_at,
    )
