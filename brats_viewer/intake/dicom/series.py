"""Sort frames into series, and say what each is."""

import re
from collections import Counter, defaultdict
from datetime import date
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import MRImageStorage, generate_uid

from brats_viewer.core.clinical import LONGEST_TEXT, OLDEST_YEARS, Clinical
from brats_viewer.core.dicom_source import INHERITED, MANUFACTURER, DicomSource, SourceSlice
from brats_viewer.core.errors import InputError
from brats_viewer.intake.dicom.frames import DAMAGE, Frame, as_number, attribute, read_frames
from brats_viewer.intake.dicom.stack import Stack, decode
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.series import Series, Visit
from brats_viewer.intake.image import Image, reading
from brats_viewer.runtime.progress import Progress

_FEWEST_SLICES = 10
_COARSEST_PIXEL_MM = 2.0
_NOT_ANATOMY = {
    "LOCALIZER": "a localiser",
    "DIFFUSION": "diffusion",
    "ADC": "diffusion",
    "MOSAIC": "diffusion or functional",
    "PERFUSION": "perfusion",
    "FIELD_MAP": "a field map",
    "SCREEN SAVE": "a screenshot",
    "SUB": "a subtraction",
}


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
    acquisition = _acquisition(frames[0])
    set_aside = naming.other_kind(description) or _why_no_anatomy(frames, stack, acquisition, has_echoes)
    guess = naming.guess_sequence(description, acquisition) or naming.guess_sequence(folder.name, acquisition)

    def read() -> Image:
        if stack is None or header.get("SamplesPerPixel", 1) != 1:
            raise InputError(f"The series {title} is in colour or has no orientation, so it cannot be used.")
        return stack.read()

    middle = stack.frames[len(stack.frames) // 2] if stack else frames[0]
    return Series(
        key=key,
        title=title,
        visit=_visit(header),
        guess=None if set_aside else guess,
        set_aside=set_aside,
        grid=stack.grid if stack else None,
        read=read,
        preview=partial(_picture, middle),
        stamp=stamp,
        location=folder.as_posix(),
        clinical=Clinical(name=_visit(header).name, age_years=_age_years(header)),
        sex={"M": "male", "F": "female"}.get(str(header.get("PatientSex")), ""),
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


def _why_no_anatomy(
    frames: list[Frame], stack: Stack | None, timing: naming.Acquisition, has_echoes: bool
) -> str | None:
    header = frames[0].header
    kinds = [_NOT_ANATOMY[kind] for kind in header.get("ImageType") or () if kind in _NOT_ANATOMY]
    if header.get("Modality", "MR") not in ("MR", "OT", ""):
        return f"not MRI ({header.Modality})"
    if kinds:
        return kinds[0]
    if stack is None or header.get("SamplesPerPixel", 1) != 1:
        return "a screenshot, or without orientation"
    reasons = {
        "a localiser, or too few slices": len(stack.frames) < max(_FEWEST_SLICES, 0.8 * len(frames)),
        "a phase image": not frames[0].is_magnitude,
        "several volumes (diffusion or perfusion)": stack.repeats_slices,
        "multi-echo or proton density": (has_echoes and timing.echo_ms < 60) or naming.is_proton_density(timing),
        "too coarse": stack.grid.spacing_mm[:2].min() > _COARSEST_PIXEL_MM,
    }
    return next((reason for reason, holds in reasons.items() if holds), None)


def _acquisition(frame: Frame) -> naming.Acquisition:
    header = frame.header
    repetition = attribute(header, frame.number, "MRTimingAndRelatedParametersSequence", "RepetitionTime")
    inversion = attribute(header, frame.number, "MRModifierSequence", "InversionTimes") or header.get("InversionTime")
    agent = str(header.get("ContrastBolusAgent") or "").strip().casefold()
    has_agent = agent not in ("", "no", "none", "n", "0") or bool(header.get("ContrastBolusAgentSequence"))
    return naming.Acquisition(as_number(repetition), frame.echo_ms, as_number(inversion), has_agent)


def _visit(header: Dataset) -> Visit:
    """Study UIDs do not tell: real exports give each series its own."""
    family, _, given = str(header.get("PatientName") or "").split("=")[0].partition("^")
    name = ", ".join(filter(None, [family.strip(), " ".join(given.replace("^", " ").split())]))
    day = _date(header, "StudyDate") or _date(header, "SeriesDate")
    return Visit(str(header.get("PatientID") or "").strip(), name[:LONGEST_TEXT], day.isoformat() if day else "")


def _date(header: Dataset, keyword: str) -> date | None:
    try:
        return date.fromisoformat(re.sub(r"\D", "", str(header.get(keyword))))
    except ValueError:
        return None


def _age_years(header: Dataset) -> float | None:
    """Anonymisers write an age of 0, or the birth date 1900-01-01; neither is an age."""
    born, scanned = _date(header, "PatientBirthDate"), _date(header, "StudyDate")
    years = 0.0
    if stated := re.fullmatch(r"(\d+)([DWMY]?)", str(header.get("PatientAge") or "").strip().upper()):
        years = int(stated[1]) / {"D": 365.25, "W": 52.18, "M": 12}.get(stated[2], 1)
    elif born and scanned and born.year > 1901:
        years = (scanned - born).days / 365.25
    return round(years, 2) if 0 < years <= OLDEST_YEARS else None
