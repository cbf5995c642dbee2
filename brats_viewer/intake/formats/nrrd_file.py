"""NRRD, with its data attached or beside it."""

from io import BytesIO

import nrrd
import numpy as np

from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.intake.entries import Entry, beside
from brats_viewer.intake.formats.volume_file import VolumeFile, in_millimetres
from brats_viewer.intake.image import reading


def read_header(entry: Entry) -> VolumeFile:
    with reading(entry.name, "NRRD", nrrd.NRRDError, StopIteration), entry.open("rb") as stream:
        header = nrrd.read_header(stream)
        start = stream.tell()
        sizes = [int(size) for size in header["sizes"]]
        directions = np.array(header.get("space directions", np.zeros((len(sizes), 3))), float)
        # An axis without a direction holds channels.
        order = np.argsort(np.isnan(directions).any(axis=1), kind="stable")
        space = header.get("space", "")
        letters = space if len(space) == 3 else "".join(word[:1] for word in space.split("-"))
        affine = affine_in_world(directions[order[:3]].T, header.get("space origin", np.zeros(3)), letters.upper())
        shape = tuple(sizes[axis] for axis in order)
        if affine is not None:
            affine = in_millimetres(affine, shape, next(filter(None, header.get("space units", ())), ""))
    detached = header.pop("data file", None) or header.pop("datafile", None)

    def read_array() -> np.ndarray:
        with reading(entry.name, "NRRD", nrrd.NRRDError):
            content = beside(entry, detached).read_bytes() if detached else entry.read_bytes()[start:]
            return nrrd.read_data(header, BytesIO(content)).transpose(order)

    return VolumeFile(entry.name, shape, affine, read_array)
