"""How a damaged or truncated DICOM object shows."""

import struct

from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset
from pydicom.errors import BytesLengthException, InvalidDicomError

DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    struct.error,
    InvalidDicomError,
    BytesLengthException,
)
_UNDEFINED_LENGTH = 0xFFFFFFFF


def is_cut_off(dataset: Dataset) -> bool:
    """pydicom reads a truncated object without complaint."""
    last = dataset.get_item(max(dataset.keys(), key=int))
    if isinstance(last, RawDataElement) and last.length not in (_UNDEFINED_LENGTH, len(last.value or b"")):
        return True
    has_pixels = any(tag in dataset for tag in (0x7FE00010, 0x7FE00008, 0x7FE00009))
    return not has_pixels and "Image Storage" in dataset.SOPClassUID.name
