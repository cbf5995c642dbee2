"""Frames stacked into a volume, by their positions and never by file name or instance number."""

from collections import defaultdict

import numpy as np
from pydicom.dataset import Dataset
from pydicom.pixels import get_decoder, pixel_array
from pydicom.uid import UID

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.orientation import affine_in_world
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.intake.dicom import codecs
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, as_number, read_pixel_data
from brats_viewer.intake.image import Image, check_geometry, holding, reading

_SAME_SLICE_MM = 0.01
_OFF_GRID_SHARE = 0.2


class Stack:
    """Parallel frames of one size, in order along their normal."""

    def __init__(self, frames: list[Frame]) -> None:
        axes = frames[0].axes
        assert axes is not None
        normal = np.cross(*axes)
        normal /= np.linalg.norm(normal) or 1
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

    @property
    def length_mm(self) -> float:
        return float(self._gaps_mm.sum())

    def by_slice(self) -> list[list[Frame]]:
        """The frames at each position."""
        slices = [[self.frames[0]]]
        for frame, gap_mm in zip(self.frames[1:], self._gaps_mm, strict=True):
            if gap_mm >= _SAME_SLICE_MM:
                slices.append([])
            slices[-1].append(frame)
        return slices

    @property
    def flaw(self) -> str | None:
        """Why the frames are not one evenly spaced volume, to follow the series' name."""
        if self.repeats_slices:
            return "holds several pictures of the same slice, so it is not one volume."
        if len(self.frames) < 2:
            return None
        spacing_mm = self._gaps_mm.min()
        missing = np.rint(self._gaps_mm / spacing_mm - 1).sum()
        remedy = "Export the whole series again."
        if missing:
            return f"has missing slices: {missing:.0f} of them, {missing * spacing_mm:.3g} mm. {remedy}"
        even = self._positions[0] + np.outer(np.arange(len(self.frames)), self._step)
        if np.abs(self._positions - even).max() > _OFF_GRID_SHARE * spacing_mm:
            return f"has unevenly spaced slices. {remedy}"
        return None

    def read(self, name: str) -> Image:
        check_geometry(name, self.grid.shape, self.grid.affine)
        if flaw := self.flaw:
            raise InputError(f"{name} {flaw}")
        with holding(name, self.grid.shape):
            return Image(name, grey_values(self.frames).T, self.grid.affine)


def grey_values(frames: list[Frame]) -> np.ndarray:
    """(frames, rows, columns), as a viewer shows them: rescaled, higher for brighter, and 0 where they are padded."""
    by_file = defaultdict(list)
    for index, frame in enumerate(frames):
        by_file[frame.name].append(index)
    pictures: list[np.ndarray] = [np.empty(0)] * len(frames)
    padding: dict[int, np.ndarray] = {}
    for indices in by_file.values():
        pixels = decode(frames[indices[0]])
        for index in indices:
            frame = frames[index]
            pictures[index] = _rescaled(pixels, frame)
            if frame.header.get("PixelPaddingValue") is not None:
                padding[index] = _is_padding(pixels[frame.number], frame.header)
    values = np.stack(pictures)
    if frames[0].header.get("PhotometricInterpretation") == "MONOCHROME1":
        values = _inverted(values, padding)
    for index, padded in padding.items():
        values[index][padded] = 0
    return values


def decode(frame: Frame) -> np.ndarray:
    """(frames, rows, columns): all that the frame's file holds."""
    header = frame.header
    check_geometry(frame.name, (header.Columns, header.Rows, max(int(header.get("NumberOfFrames") or 1), 2)), np.eye(4))
    with reading(frame.name, "DICOM that can be decoded", *DAMAGE):
        dataset = read_pixel_data(frame)
        syntax = dataset.file_meta.TransferSyntaxUID
        _check_decodable(frame.name, syntax)
        plugin = codecs.PLUGIN if codecs.is_available(syntax) else ""
        return pixel_array(dataset, decoding_plugin=plugin).reshape(-1, header.Rows, header.Columns)


def _check_decodable(name: str, syntax: UID) -> None:
    try:
        get_decoder(syntax)
    except NotImplementedError as error:
        raise InputError(
            f"{name} uses a compression that cannot be decoded here (transfer syntax {syntax.name}). "
            "Export it again, uncompressed."
        ) from error


def _is_padding(stored: np.ndarray, header: Dataset) -> np.ndarray:
    ends = [header.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # Writers confuse signed and unsigned here, so the bits are taken as the pixels' are.
    limits = np.array([as_number(end) for end in ends if end is not None], np.int64).astype(stored.dtype)
    return (stored >= limits.min()) & (stored <= limits.max())


def _inverted(values: np.ndarray, padding: dict[int, np.ndarray]) -> np.ndarray:
    """About the darkest value, so that air is 0 however many bits the writer inverted."""
    lowest = values.min()
    darkest = max(np.where(padding.get(index, False), lowest, picture).max() for index, picture in enumerate(values))
    if values.dtype.kind == "i" and int(darkest) - int(lowest) > np.iinfo(values.dtype).max:
        values = values.astype(np.float32)
    return darkest - values


def _rescaled(pixels: np.ndarray, frame: Frame) -> np.ndarray:
    slope, intercept = frame.rescale
    picture = pixels[frame.number]
    return picture if frame.rescale == (1, 0) else picture * np.float32(slope) + np.float32(intercept)
