"""MetaImage. Read here because ITK takes a file with no orientation for LPS, and cannot read from a zip."""

import math
import zlib
from itertools import islice

import numpy as np

from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.intake.entries import Entry, beside
from brats_viewer.intake.formats.volume_file import VolumeFile
from brats_viewer.intake.image import reading

_TYPES = {
    "CHAR": "i1",
    "UCHAR": "u1",
    "SHORT": "i2",
    "USHORT": "u2",
    "INT": "i4",
    "UINT": "u4",
    "LONG": "i4",
    "ULONG": "u4",
    "LONG_LONG": "i8",
    "ULONG_LONG": "u8",
    "FLOAT": "f4",
    "DOUBLE": "f8",
}
_SYNONYMS = {
    "Rotation": "TransformMatrix",
    "Orientation": "TransformMatrix",
    "Position": "Offset",
    "Origin": "Offset",
    "ElementByteOrderMSB": "BinaryDataByteOrderMSB",
}


def read_header(entry: Entry) -> VolumeFile:
    with reading(entry.name, "MetaImage"), entry.open("rb") as stream:
        fields: dict[str, str] = {}
        for line in islice(iter(lambda: stream.readline(4096), b""), 1000):
            key, _, value = (part.strip() for part in line.decode(errors="replace").partition("="))
            fields[_SYNONYMS.get(key, key)] = value
            if key == "ElementDataFile":
                break
        start, data_file = stream.tell(), fields["ElementDataFile"]

        def numbers(key: str, default: str = "") -> np.ndarray:
            return np.array(fields.get(key, default).split(), float)

        def is_true(key: str) -> bool:
            return fields.get(key, "").lower() == "true"

        sizes, channels = tuple(map(int, numbers("DimSize"))), int(fields.get("ElementNumberOfChannels", 1))
        dtype = np.dtype("<>"[is_true("BinaryDataByteOrderMSB")] + _TYPES[fields["ElementType"].removeprefix("MET_")])
        affine = None
        if "TransformMatrix" in fields and len(sizes) >= 3:
            axes = numbers("TransformMatrix").reshape(len(sizes), -1)[:3, :3].T * numbers("ElementSpacing")[:3]
            affine = affine_in_world(axes, numbers("Offset", "0 0 0")[:3], "LPS")

    def read_array() -> np.ndarray:
        with reading(entry.name, "MetaImage"):
            is_attached = data_file.upper() == "LOCAL"
            content = entry.read_bytes()[start:] if is_attached else beside(entry, data_file).read_bytes()
            size = math.prod(sizes) * channels * dtype.itemsize
            if is_true("CompressedData"):
                content = zlib.decompressobj().decompress(content, size + 1)
            return np.moveaxis(np.frombuffer(content[-size:], dtype).reshape((channels, *sizes), order="F"), 0, -1)

    return VolumeFile(entry.name, (*sizes, channels), affine, read_array)
