"""Series that hold their slices more than once: sent twice, or acquired twice."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from pathlib import PurePosixPath

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.intake.dicom.frames import Frame, as_number, attribute
from brats_viewer.intake.dicom.stack import Stack, decode

_MOST_REPEATS = 4  # more make a time series
_WHOLE_SHARE = 0.8
_WIDEST_GAP = 1.6  # in slice thicknesses; the halves of an interleaved acquisition have 2 or more


def runs_in(stack: Stack) -> list[list[Frame]]:
    """The volumes that an uneven stack is made of, the longest first; empty when it does not fall into any.

    Diffusion and echo-planar series stay whole, since one volume of theirs would pass for a T2.
    """
    if max(map(len, stack.by_slice())) > _MOST_REPEATS or any(map(_is_echo_planar_or_diffusion, stack.frames)):
        return []
    stack = Stack(_without_copies(stack))
    if stack.flaw is None:
        return [stack.frames]
    in_turn = [_blocks_of(keyword, stack) for keyword in ("InstanceNumber", "AcquisitionTime", "ContentTime")]
    for told_by in (_image_type, _acquisition, _time_point, _series_time, _folder, *in_turn):
        parts = defaultdict(list)
        for frame in stack.frames:
            parts[told_by(frame)].append(frame)
        runs = sorted((parts[value] for value in sorted(parts, key=str)), key=len, reverse=True)
        if len(runs) <= _MOST_REPEATS and _are_runs([Stack(run) for run in runs], stack):
            return runs
    return []


def is_incomplete(run: list[Frame], longest: list[Frame]) -> bool:
    return len(run) < _WHOLE_SHARE * len(longest)


def is_copy(first: Stack, second: Stack) -> bool:
    """Whether they hold the same pictures in the same places."""
    if not first.grid.coincides(second.grid):
        return False
    pictures = _Pictures()
    return all(pictures.digest(a) == pictures.digest(b) for a, b in zip(first.frames, second.frames, strict=True))


class _Pictures:
    """Decodes each file once, and keeps only digests."""

    def __init__(self) -> None:
        self._digests: dict[str, list[bytes]] = {}

    def digest(self, frame: Frame) -> Hashable:
        """A picture that cannot be decoded equals no other."""
        if frame.name not in self._digests:
            try:
                self._digests[frame.name] = [hashlib.sha256(each.tobytes()).digest() for each in decode(frame)]
            except InputError:
                return frame.name, frame.number
        return self._digests[frame.name][frame.number], frame.rescale


def _without_copies(stack: Stack) -> list[Frame]:
    """Only if every repeat is a copy: two runs may well share a blank slice."""
    pictures, slices = _Pictures(), stack.by_slice()
    for first, *repeats in slices:
        if any(pictures.digest(repeat) != pictures.digest(first) for repeat in repeats):
            return stack.frames
    return [frames[0] for frames in slices]


def _are_runs(runs: list[Stack], whole: Stack) -> bool:
    """The longest has to be a volume in its own right, and not a slab or every other slice of one."""
    longest = runs[0]
    if len(longest.frames) < 2 or longest.flaw or any(run.repeats_slices for run in runs):
        return False
    if len(longest.frames) == len(whole.by_slice()):
        return True
    frame = longest.frames[0]
    thickness_mm = as_number(attribute(frame.header, frame.number, "PixelMeasuresSequence", "SliceThickness"))
    is_contiguous = longest.grid.spacing_mm[2] <= _WIDEST_GAP * thickness_mm
    overlap = longest.length_mm + runs[1].length_mm > whole.length_mm
    return bool(is_contiguous and overlap and longest.length_mm >= _WHOLE_SHARE * whole.length_mm)


def _is_echo_planar_or_diffusion(frame: Frame) -> bool:
    header = frame.header
    b_value = as_number(attribute(header, frame.number, "MRDiffusionSequence", "DiffusionBValue"))
    is_echo_planar = "EP" in (header.get("ScanningSequence") or ()) or header.get("EchoPlanarPulseSequence") == "YES"
    return is_echo_planar or b_value > 0


def _image_type(frame: Frame) -> Hashable:
    kinds = attribute(frame.header, frame.number, "MRImageFrameTypeSequence", "FrameType")
    return str(kinds or frame.header.get("ImageType"))


def _acquisition(frame: Frame) -> Hashable:
    own = attribute(frame.header, frame.number, "FrameContentSequence", "FrameAcquisitionNumber")
    return as_number(frame.header.get("AcquisitionNumber")), as_number(own)


def _time_point(frame: Frame) -> Hashable:
    index = attribute(frame.header, frame.number, "FrameContentSequence", "TemporalPositionIndex")
    return as_number(index or frame.header.get("TemporalPositionIdentifier"))


def _series_time(frame: Frame) -> Hashable:
    return str(frame.header.get("SeriesTime"))


def _folder(frame: Frame) -> Hashable:
    """A file of many frames is its own folder."""
    return frame.name if as_number(frame.header.get("NumberOfFrames")) > 1 else PurePosixPath(frame.name).parent


def _blocks_of(keyword: str, stack: Stack) -> Callable[[Frame], Hashable]:
    """For runs that follow one another in the value of `keyword`."""

    def value(frame: Frame) -> float:
        return as_number(frame.header.get(keyword))

    firsts = sorted(map(value, stack.frames))[:: len(stack.by_slice())]
    return lambda frame: int(np.searchsorted(firsts, value(frame), side="right"))
