"""Files that hold a whole volume: NIfTI, NRRD and MetaImage."""

import re
from importlib import import_module
from typing import TypeVar, cast

from brats_viewer.core.errors import InputError
from brats_viewer.intake.entries import Entry, beside
from brats_viewer.intake.formats.volume_file import VolumeFile

EXTENSION = re.compile(
    r"\.(?:(?P<nifti>(?:nii|hdr)(?:\.gz)?)|(?P<nrrd_file>nrrd|nhdr)|(?P<metaimage>mha|mhd))$", re.IGNORECASE
)
PAIR_HEADER = re.compile(r"\.hdr(\.gz)?$", re.IGNORECASE)
_PAIR_IMAGE = re.compile(r"\.img(\.gz)?$", re.IGNORECASE)
_Place = TypeVar("_Place", bound=Entry)


def header_file(entry: _Place) -> _Place:
    """The .hdr for the .img of a NIfTI pair; any other file stands for itself, as DICOM may be named .img too."""
    return cast(_Place, _partner(entry, _PAIR_IMAGE, "hdr") or entry)


def image_file(entry: Entry) -> Entry | None:
    """The .img for the .hdr of a NIfTI pair."""
    return _partner(entry, PAIR_HEADER, "img")


def _partner(entry: Entry, own_ending: re.Pattern[str], ending: str) -> Entry | None:
    if not own_ending.search(entry.name):
        return None
    endings = (f".{ending}", f".{ending}.gz", f".{ending.upper()}", f".{ending.upper()}.GZ")
    partners = (beside(entry, own_ending.sub(each, entry.name)) for each in endings)
    return next((partner for partner in partners if partner.is_file()), None)


def open_volume_file(entry: Entry) -> VolumeFile:
    """Reads and checks the header only."""
    if not entry.is_file():
        raise InputError(f"{entry} is not a file." if entry.exists() else f"{entry} does not exist.")
    extension = EXTENSION.search(entry.name)
    if extension is None:
        raise InputError(f"{entry.name} is not a NIfTI, NRRD or MetaImage file.")
    return import_module(f"{__name__}.{extension.lastgroup}").read_header(entry)
