"""The series in a set of DICOM files."""

from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import PurePosixPath

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage, generate_uid

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.dicom_source import INHERITED, MANUFACTURER, DicomSource, SourceSlice
from brats_viewer.core.dicom_values import as_date
from brats_viewer.core.errors import InputError
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, read_frames
from brats_viewer.intake.dicom.grouping import FrameSorter, Group, visit_of
from brats_viewer.intake.dicom.parts import parts_of
from brats_viewer.intake.dicom.repeats import is_copy, is_incomplete, runs_in
from brats_viewer.intake.dicom.stack import Stack, grey_values
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.identify.dicom_kind import dicom_kind
from brats_viewer.intake.identify.examination_tags import age_on, examination_tags
from brats_viewer.intake.identify.series import Kind, Series
from brats_viewer.intake.image import Image, reading
from brats_viewer.runtime.progress import Progress


def dicom_series(entries: dict[str, Entry], progress: Progress) -> tuple[list[Series], dict[str, Entry]]:
    """The series, and the segmentation objects that were exported from this program."""
    label_maps: dict[str, Entry] = {}
    sorter = FrameSorter()
    for done, (name, entry) in enumerate(entries.items()):
        if done % 50 == 0:
            progress("Looking through the files", 0.2 * done / len(entries))
        # pydicom parses a value only when it is asked for, so damage can show at any step.
        with reading(name, "DICOM", *DAMAGE):
            if not (frames := read_frames(name, entry)):
                continue
            # The slices with an outline that were exported here are no scans.
            if frames[0].header.get("Manufacturer") != MANUFACTURER:
                sorter.add(frames)
            elif frames[0].header.get("Modality") == "SEG":
                label_maps[name] = entry
    with reading("A file", "DICOM", *DAMAGE):
        groups = sorter.groups()
    series: list[Series] = []
    for _, numbered in groupby(groups, key=lambda group: f"{group.number:.0f}"):
        series += _series_of_one_number(list(numbered))
    return series, label_maps


def _series_of_one_number(groups: list[Group]) -> list[Series]:
    """Their keys are the number, then the number with #2 and so on."""
    number = f"{groups[0].number:.0f}"
    found: list[tuple[Series, Stack | None]] = []
    with reading(f"The series {number}", "DICOM", *DAMAGE):
        for group, stack in chain.from_iterable(map(_volumes_in, groups)):
            series = _series(f"{number}#{len(found) + 1}" if found else number, group, stack)
            if original := next((each for each, its in found if _is_sent_twice(each, its, series, stack)), None):
                series = replace(series, guess=None, set_aside=f"a copy of series {original.key}")
            found.append((series, stack))
    return [series for series, _ in found]


def _volumes_in(group: Group) -> list[tuple[Group, Stack | None]]:
    """The group itself, unless it holds copies of its slices or several runs of an anatomical sequence."""
    stack = _stack(group.frames)
    if stack is None or stack.flaw is None or group.set_aside:
        return [(group, stack)]
    once = [frames[0] for frames in stack.by_slice()]
    is_anatomy = not _kind(group._replace(frames=once), _stack(once)).set_aside
    runs = runs_in(stack) if is_anatomy else []
    volumes = []
    for index, run in enumerate(runs):
        set_aside = "an incomplete run" if is_incomplete(run, runs[0]) else None
        volumes.append((group._replace(frames=run, stamp=(*group.stamp, index), set_aside=set_aside), _stack(run)))
    return volumes or [(group, stack)]


def _is_sent_twice(first: Series, first_stack: Stack | None, second: Series, second_stack: Stack | None) -> bool:
    if first.set_aside or second.set_aside or first_stack is None or second_stack is None:
        return False
    # Sending can give it new UIDs throughout.
    tags = {each.tags._replace(study_uid="", frame_of_reference="") for each in (first, second)}
    return first.visit == second.visit and len(tags) == 1 and is_copy(first_stack, second_stack)


def _description(header: Dataset) -> str:
    return str(header.get("SeriesDescription") or header.get("ProtocolName") or "")


def _kind(group: Group, stack: Stack | None) -> Kind:
    kind = dicom_kind(group.frames, stack, _description(group.frames[0].header), group.has_echoes)
    return kind._replace(guess=None, set_aside=group.set_aside) if group.set_aside else kind


def _stack(frames: list[Frame]) -> Stack | None:
    parallel = _largest_parallel_set(frames)
    return Stack(parallel) if parallel else None


def _series(key: str, group: Group, stack: Stack | None) -> Series:
    frames = group.frames
    header, folder = frames[0].header, PurePosixPath(frames[0].name).parent
    title = f"{key} {_description(header) or folder.name}".strip()
    kind, visit = _kind(group, stack), visit_of(header)

    def read() -> Image:
        if stack is None or header.get("SamplesPerPixel", 1) != 1:
            raise InputError(f"The series {title} is in colour or has no orientation, so it cannot be used.")
        return stack.read(f"The series {title}")

    middle = stack.frames[len(stack.frames) // 2] if stack else frames[0]
    tags = examination_tags(header.get)
    return Series(
        key=key,
        title=title,
        visit=visit,
        guess=kind.guess,
        set_aside=kind.set_aside,
        clues=kind.clues,
        grid=stack.grid if stack else None,
        read=read,
        preview=partial(_picture, middle),
        stamp=group.stamp,
        location=folder.as_posix(),
        clinical=Clinical(name=visit.name, age_years=age_on(as_date(header.get("StudyDate")), tags)),
        tags=tags,
        dicom=_source(stack) if stack else None,
        parts=partial(parts_of, stack, title) if stack and header.get("SamplesPerPixel", 1) == 1 else list,
    )


def _source(stack: Stack) -> DicomSource:
    slices = (
        SourceSlice(
            str(frame.header.get("SOPClassUID") or MRImageStorage),
            str(frame.header.get("SOPInstanceUID") or generate_uid()),
            frame.number + 1 if "NumberOfFrames" in frame.header else None,
            tuple(frame.position.tolist()),
        )
        for frame in stack.frames
    )
    header = stack.frames[0].header
    return DicomSource({keyword: str(header.get(keyword) or "") for keyword in INHERITED}, tuple(slices))


def _picture(frame: Frame) -> np.ndarray:
    return grey_values([frame])[0]


def _largest_parallel_set(frames: list[Frame]) -> list[Frame]:
    """Some scanners put a planning picture into the series."""
    sets: list[list[Frame]] = []
    for frame in frames:
        if frame.axes is not None and np.isfinite([*frame.axes.ravel(), *frame.position]).all():
            home = next((found for found in sets[:8] if np.abs(found[0].axes - frame.axes).max() < 1e-3), None)
            sets.append([frame]) if home is None else home.append(frame)
    return max(sets, key=len, default=[])
