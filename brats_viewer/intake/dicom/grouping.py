"""Sort frames into groups that may each be a volume, by what their headers say."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from pydicom.dataset import Dataset

from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.dicom_values import as_date, person_name
from brats_viewer.intake.dicom.frames import Dixon, Frame, as_number
from brats_viewer.intake.identify.series import VisitIdentity

_FEWEST_LOOSE_SLICES = 10
_SAME_IN_A_SERIES = ("SeriesDescription", "RepetitionTime", "AccessionNumber", "StudyTime", "PatientAge")


class Group(NamedTuple):
    """It `has_echoes` when it is one echo of several. `set_aside` is there when a sibling is the one to use."""

    number: float
    stamp: tuple[object, ...]
    frames: list[Frame]
    has_echoes: bool
    set_aside: str | None


class _Key(NamedTuple):
    """Stored choices of sequences are found by these fields, so changing them needs a migration of the store."""

    series_uid: str
    visit: VisitIdentity
    number: float
    echo_ms: float
    is_magnitude: bool
    rows: int
    columns: int


_Sorted = dict[_Key, list[Frame]]


class FrameSorter:
    def __init__(self) -> None:
        self._frames: dict[_Key, dict[object, Frame]] = defaultdict(dict)

    def add(self, frames: list[Frame]) -> None:
        """The frames of one file. A file that was copied twice counts once."""
        header = frames[0].header
        series = (str(header.get("SeriesInstanceUID")), visit_of(header), as_number(header.get("SeriesNumber")))
        instance, size = str(header.get("SOPInstanceUID")), (int(header.Rows), int(header.Columns))
        for frame in frames:
            key = _Key(*series, round(frame.echo_ms, 1), frame.is_magnitude, *size)
            self._frames[key][instance, *frame.position, frame.number] = frame

    def groups(self) -> list[Group]:
        """By series number."""
        stacked = _loose_slices_stacked({key: list(frames.values()) for key, frames in self._frames.items()})
        by_series: dict[tuple[object, ...], _Sorted] = defaultdict(dict)
        for key, frames in stacked.items():
            by_series[key.series_uid, key.visit, key.number][key] = frames
        groups = [group for series in by_series.values() for group in _groups_in(_pictures_only(series))]
        return sorted(groups, key=lambda group: group.number)


def visit_of(header: Dataset) -> VisitIdentity:
    name = person_name(str(header.get("PatientName") or ""))
    day = as_date(header.get("StudyDate")) or as_date(header.get("SeriesDate"))
    return VisitIdentity(
        str(header.get("PatientID") or "").strip(), name[:LONGEST_TEXT], day.isoformat() if day else ""
    )


def _loose_slices_stacked(found: _Sorted) -> _Sorted:
    """Some anonymisers give each slice a series UID of its own. Then its number and the like hold a series together."""
    loose = defaultdict(list)
    for key, (frame, *more) in found.items():
        if not more and frame.axes is not None:
            alike = (str(frame.header.get(keyword)) for keyword in _SAME_IN_A_SERIES)
            loose[key._replace(series_uid=""), *alike].append(key)
    stacked = dict(found)
    for first, *others in loose.values():
        if len(others) + 1 >= _FEWEST_LOOSE_SLICES:
            stacked[first] = found[first] + [frame for key in others for frame in stacked.pop(key)]
    return stacked


def _pictures_only(series: _Sorted) -> _Sorted:
    """Philips files raw data and other objects without pixels under the pictures' series. Alone, they stay listed."""
    pictures = {key: [frame for frame in frames if frame.is_picture] for key, frames in series.items()}
    return {key: frames for key, frames in pictures.items() if frames} or series


def _groups_in(series: _Sorted) -> list[Group]:
    """One for each echo, size and Dixon component; the component to use comes first."""
    present = {frame.dixon for frames in series.values() for frame in frames}
    components = [component for component in Dixon if component in present]
    groups = []
    for component in components:
        parts = {key: [frame for frame in frames if frame.dixon is component] for key, frames in series.items()}
        parts = {key: frames for key, frames in parts.items() if frames}
        has_echoes = len(_echo_times(parts.values())) > 1
        set_aside = None if component is components[0] else f"a Dixon {component.value} image"
        for key, frames in parts.items():
            stamp = tuple(key) if len(components) == 1 else (*key, component.value)
            groups.append(Group(key.number, stamp, frames, has_echoes, set_aside))
    return groups


def _echo_times(parts: Iterable[list[Frame]]) -> set[float]:
    """Of the acquired slices: a computed map or a thumbnail in the series has no echo time, and is no second echo."""
    return {round(first.echo_ms, 1) for first, *_ in parts if first.echo_ms and first.axes is not None}
