"""Sort frames into series, and say what each is."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage, generate_uid

from brats_viewer.core.clinical import LONGEST_TEXT, Clinical
from brats_viewer.core.dicom_source import INHERITED, MANUFACTURER, DicomSource, SourceSlice
from brats_viewer.core.errors import InputError
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, as_number, read_frames
from brats_viewer.intake.dicom.stack import Stack, decode
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.identify.dicom_kind import dicom_kind
from brats_viewer.intake.identify.examination_tags import age_on, as_date, examination_tags
from brats_viewer.intake.identify.series import Series, Visit
from brats_viewer.intake.image import Image, reading
from brats_viewer.runtime.progress import Progress


def dicom_series(entries: dict[str, Entry], progress: Progress) -> tuple[list[Series], dict[str, Entry]]:
    """The series, and the segmentation objects that were exported from this program."""
    label_maps: dict[str, Entry] = {}
    groups: dict[tuple[object, ...], dict[object, Frame]] = defaultdict(dict)
    for done, (name, entry) in enumerate(entries.items()):
        if done % 50 == 0:
            progress("Looking through the files", 0.2 * done / len(entries))
        # pydicom parses a value only when it is asked for, so damage can show at any step.
        with reading(name, "DICOM", *DAMAGE):
            for frame in read_frames(name, entry):
                header = frame.header
                if (header.get("Modality"), header.get("Manufacturer")) == ("SEG", MANUFACTURER):
                    label_maps[name] = entry
                    break
                identity = (str(header.get("SeriesInstanceUID")), _visit(header), as_number(header.get("SeriesNumber")))
                kind = (round(frame.echo_ms, 1), frame.is_magnitude, int(header.Rows), int(header.Columns))
                # A file that was copied twice counts once.
                groups[*identity, *kind][str(header.get("SOPInstanceUID")), *frame.position, frame.number] = frame
    echoes = Counter(key[:3] for key in {key[:4] for key in groups})
    series: list[Series] = []
    taken: Counter[str] = Counter()
    for key, frames in sorted(groups.items(), key=lambda group: as_number(group[0][2])):
        number = f"{as_number(key[2]):.0f}"
        taken[number] += 1
        short_key = number if taken[number] == 1 else f"{number}#{taken[number]}"
        with reading(f"The series {short_key}", "DICOM", *DAMAGE):
            series.append(_series(short_key, list(frames.values()), key, has_echoes=echoes[key[:3]] > 1))
    return series, label_maps


def _series(key: str, frames: list[Frame], stamp: tuple[object, ...], has_echoes: bool) -> Series:
    header, folder = frames[0].header, PurePosixPath(frames[0].name).parent
    description = str(header.get("SeriesDescription") or header.get("ProtocolName") or "")
    title = f"{key} {description or folder.name}".strip()
    parallel = _largest_parallel_set(frames)
    stack = Stack(title, parallel) if parallel else None
    kind = dicom_kind(frames, stack, description, has_echoes)

    def read() -> Image:
        if stack is None or header.get("SamplesPerPixel", 1) != 1:
            raise InputError(f"The series {title} is in colour or has no orientation, so it cannot be used.")
        return stack.read()

    middle = stack.frames[len(stack.frames) // 2] if stack else frames[0]
    tags = examination_tags(header.get)
    return Series(
        key=key,
        title=title,
        visit=_visit(header),
        guess=kind.guess,
        set_aside=kind.set_aside,
        clues=kind.clues,
        grid=stack.grid if stack else None,
        read=read,
        preview=partial(_picture, middle),
        stamp=stamp,
        location=folder.as_posix(),
        clinical=Clinical(name=_visit(header).name, age_years=age_on(as_date(header.get("StudyDate")), tags)),
        tags=tags,
        dicom=_source(stack) if stack else None,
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
    return decode(frame)[frame.number]


def _largest_parallel_set(frames: list[Frame]) -> list[Frame]:
    """Some scanners put a planning picture into the series."""
    sets: list[list[Frame]] = []
    for frame in frames:
        if frame.axes is not None and np.isfinite([*frame.axes.ravel(), *frame.position]).all():
            home = next((found for found in sets[:8] if np.abs(found[0].axes - frame.axes).max() < 1e-3), None)
            sets.append([frame]) if home is None else home.append(frame)
    return max(sets, key=len, default=[])


def _visit(header: Dataset) -> Visit:
    """Study UIDs do not tell: real exports give each series its own."""
    family, _, given = str(header.get("PatientName") or "").split("=")[0].partition("^")
    name = ", ".join(filter(None, [family.strip(), " ".join(given.replace("^", " ").split())]))
    day = as_date(header.get("StudyDate")) or as_date(header.get("SeriesDate"))
    return Visit(str(header.get("PatientID") or "").strip(), name[:LONGEST_TEXT], day.isoformat() if day else "")
