"""Frames stacked into a volume, by their positions and never by file name or instance number."""

from collections import defaultdict

import numpy as np
from pydicom.pixels import pixel_array

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.dicom import codecs
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, read_dataset
from brats_viewer.intake.image import Image, check_geometry, reading

_SAME_SLICE_MM = 0.01
_OFF_GRID_SHARE = 0.2


class Stack:
    """Parallel frames of one size, in order along their normal."""

    def __init__(self, title: str, frames: list[Frame]) -> None:
        axes = frames[0].axes
        assert axes is not None
        normal = np.cross(*axes)
        normal /= np.linalg.norm(normal) or 1
        self.title = title
        self.frames = sorted(frames, key=lambda frame: float(frame.position @ normal))
        self._positions = np.array([frame.position for frame in self.frames])
        self._gaps_mm = np.diff(self._positions @ normal)
        # From the positions, which keeps the shear of a tilted gantry.
        self._step = (self._positions[-1] - self._positions[0]) / max(len(frames) - 1, 1)
        affine = affine_in_world(np.column_stack([*axes, self._step]), self._positions[0], "LPS")
        self.grid = Grid((frames[0].header.Columns, frames[0].header.Rows, len(frames)), np.asarray(affine))

    @property
    def repeats_slices(self) -> bool:
        return bool((self._gaps_mm < _SAME_SLICE_MM).any())

    def read(self) -> Image:
        name = f"The series {self.title}"
        check_geometry(name, self.grid.shape, self.grid.affine)
        self._check_even(name)
        pictures: list[np.ndarray] = [np.empty(0)] * len(self.frames)
        by_file = defaultdict(list)
        for index, frame in enumerate(self.frames):
            by_file[frame.name].append(index)
        for indices in by_file.values():
            pixels = decode(self.frames[indices[0]])
            for index in indices:
                pictures[index] = _rescaled(pixels, self.frames[index])
        return Image(name, np.stack(pictures).T, self.grid.affine)

    def _check_even(self, name: str) -> None:
        if self.repeats_slices:
            raise InputError(f"{name} holds several pictures of the same slice, so it is not one volume.")
        spacing_mm = self._gaps_mm.min()
        missing = np.rint(self._gaps_mm / spacing_mm - 1)
        remedy = "Export the whole series again."
        if missing.any():
            raise InputError(
                f"{name} has missing slices: {missing.sum():.0f} of them, {missing.sum() * spacing_mm:.3g} mm. {remedy}"
            )
        even = self._positions[0] + np.outer(np.arange(len(self.frames)), self._step)
        if np.abs(self._positions - even).max() > _OFF_GRID_SHARE * spacing_mm:
            raise InputError(f"{name} has unevenly spaced slices. {remedy}")


def decode(frame: Frame) -> np.ndarray:
    """(frames, rows, columns): all that the frame's file holds."""
    header = frame.header
    check_geometry(frame.name, (header.Columns, header.Rows, max(int(header.get("NumberOfFrames") or 1), 2)), np.eye(4))
    with reading(frame.name, "DICOM that can be decoded", *DAMAGE), frame.entry.open("rb") as stream:
        dataset = read_dataset(stream, pixels=True)
        plugin = codecs.PLUGIN if codecs.is_available(dataset.file_meta.TransferSyntaxUID) else ""
        return pixel_array(dataset, decoding_plugin=plugin).reshape(-1, header.Rows, header.Columns)


def _rescaled(pixels: np.ndarray, frame: Frame) -> np.ndarray:
    slope, intercept = frame.rescale
    picture = pixels[frame.number]
    return picture if frame.rescale == (1, 0) else picture * np.float32(slope) + np.float32(intercept)
