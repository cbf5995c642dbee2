"""NIfTI-1 and NIfTI-2, as one file or as a pair of .hdr and .img."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.nifti1 import Nifti1PairHeader
from nibabel.nifti2 import Nifti2PairHeader
from nibabel.spatialimages import HeaderDataError
from nibabel.volumeutils import apply_read_scaling
from nibabel.wrapstruct import WrapStructError

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.formats import PAIR_HEADER, image_file
from brats_viewer.intake.formats.qform import NEGLIGIBLE_MM, distance_mm
from brats_viewer.intake.formats.volume_file import VolumeFile, in_millimetres
from brats_viewer.intake.image import CONVERT_AGAIN, reading

_LONGEST_HEADER_BYTES = 2**28
_ANALYZE_HEADER_BYTES = 348
_UNITS = {1: "metre", 3: "micron"}
_HEADERS = {  # by whether it is NIfTI-2, and whether it is a pair
    (False, False): nib.Nifti1Header,
    (False, True): Nifti1PairHeader,
    (True, False): nib.Nifti2Header,
    (True, True): Nifti2PairHeader,
}
_CHUNK_BYTES = 2**20
_ERRORS: tuple[Any, ...] = (isal_zlib.error, WrapStructError, HeaderDataError)


def read_header(entry: Entry) -> VolumeFile:
    is_pair = bool(PAIR_HEADER.search(entry.name))
    with _opened(entry) as stream:
        start = stream.read(540)
        if is_pair and len(start) == _ANALYZE_HEADER_BYTES and not start.endswith((b"ni1\0", b"n+1\0")):
            raise InputError(f"{entry.name} is Analyze 7.5, which does not record left and right. {CONVERT_AGAIN}")
        stream.seek(0)
        header = _HEADERS[nib.Nifti2Header.may_contain_header(start), is_pair].from_fileobj(stream)
        if not 0 <= header["vox_offset"] <= _LONGEST_HEADER_BYTES:
            raise HeaderDataError
        shape = header.get_data_shape()
        affine, qform = _affines(header, entry.name)
    voxels = image_file(entry) if is_pair else entry
    if voxels is None:
        raise InputError(f"{entry.name} is only a header: the .img file that belongs beside it is missing.")

    def read_array() -> np.ndarray:
        # Not nibabel's own reading, whose whole-volume copies hold up the window's thread.
        with _opened(voxels) as stream:
            stream.seek(header.get_data_offset() or (0 if is_pair else header.single_vox_offset))
            content = np.empty(math.prod(shape) * header.get_data_dtype().itemsize, np.uint8)
            for start in range(0, content.size, _CHUNK_BYTES):
                content[start : start + _CHUNK_BYTES] = _exactly(stream, min(_CHUNK_BYTES, content.size - start))
            stream.read(1)  # at its end, gzip verifies the checksum
            array = content.view(header.get_data_dtype()).reshape(shape, order="F")
            return apply_read_scaling(array, *header.get_slope_inter())

    return VolumeFile(entry.name, shape, affine, read_array, header["descrip"].item().decode(errors="replace"), qform)


def _exactly(stream: IO[bytes], count: int) -> np.ndarray:
    """Raises `ValueError` when the stream ends early."""
    return np.frombuffer(stream.read(count), np.uint8, count)


@contextmanager
def _opened(entry: Entry) -> Iterator[IO[bytes]]:
    with reading(entry.name, "NIfTI", *_ERRORS), entry.open("rb") as stream:
        # isal inflates faster than the zlib that nibabel would use.
        yield igzip.open(stream) if entry.name.lower().endswith(".gz") else stream


def _affines(header: nib.Nifti1Header, name: str) -> tuple[np.ndarray | None, np.ndarray | None]:
    """In millimetres: the one to use, which is the sform if there is one, and the qform if that disagrees."""
    shape, unit = header.get_data_shape(), _UNITS.get(int(header["xyzt_units"]) % 8, "mm")
    coded = (header.get_sform(coded=True), header.get_qform(coded=True))
    forms = [in_millimetres(form, shape, unit) for form, code in coded if code]
    if len(forms) == 2 and np.linalg.det(forms[0]) * np.linalg.det(forms[1]) < 0:
        raise InputError(
            f"{name} has a qform and an sform that mirror each other, so left and right are unknown. {CONVERT_AGAIN}"
        )
    if len(forms) == 2 and len(shape) >= 3 and distance_mm(Grid(shape, forms[0]), forms[1]) > NEGLIGIBLE_MM:
        return forms[0], forms[1]
    return forms[0] if forms else None, None
