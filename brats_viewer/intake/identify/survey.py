"""What a folder or a zip holds, from names and headers."""

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence
from brats_viewer.intake.entries import ARCHIVE, Entry, file_on_disk, is_zip, list_entries, zipped_entries
from brats_viewer.intake.formats import EXTENSION, PAIR_HEADER, header_file
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.file_series import series_in_file, stem_of
from brats_viewer.intake.identify.series import Series, VisitIdentity
from brats_viewer.intake.image import reading
from brats_viewer.runtime.progress import Progress, no_progress

_UNPACK = "Unpack it first, and open the folder."


@dataclass(frozen=True, eq=False)
class Survey:
    """`place` is the folder, zip or four-channel file that was opened. `label_maps` are by their paths within it."""

    place: Path
    series: tuple[Series, ...]
    label_maps: dict[str, Entry]
    files: tuple[Path, ...]


_last_of_several: dict[tuple[object, ...], Survey] = {}


def locate(path: Path | str) -> Path:
    """The place to open for `path`: a single slice or sequence stands for its folder."""
    place = Path(path).expanduser().resolve()
    if not place.exists():
        raise InputError(f"{place} does not exist.")
    if place.is_dir() and os.access(place, os.R_OK) and not any(place.iterdir()):
        raise InputError(f"{place} is empty. Choose a folder or zip with one patient's scans.")
    if place.is_dir() or is_zip(place):
        return place
    if ARCHIVE.search(place.name):
        raise InputError(f"{place.name} is an archive that cannot be read in place, as only zips can. {_UNPACK}")
    if header_file(place) != place:
        return place.parent
    if EXTENSION.search(place.name):
        return place if len(series_in_file(place.name, place)) == len(Sequence) else place.parent
    with reading(place.name, "a scan"), place.open("rb") as stream:
        if stream.read(132)[128:] != b"DICM":
            raise InputError(f"{place.name} is not a scan or a zip. Choose the patient's folder.")
    return place.parent


def survey(path: Path | str, progress: Progress = no_progress) -> Survey:
    place = locate(path)
    if not (place.is_dir() or is_zip(place)):
        return _survey(place, {place.name: place}, progress)
    # Beside a complete set of volumes, subfolders hold derived copies and earlier results.
    if place.is_dir():
        on_top = list_entries(place, "*")
        volumes = _survey(place, {name: entry for name, entry in on_top.items() if EXTENSION.search(name)}, progress)
        if any(series.guess is Sequence.T1C and not _is_unreadable_header(series) for series in volumes.series):
            return replace(volumes, files=tuple(map(file_on_disk, on_top.values())))
    entries = list_entries(place)
    found = _survey_of_folder(place, entries, progress) if place.is_dir() else _survey(place, entries, progress)
    if all(series.set_aside for series in found.series) and (zipped := zipped_entries(place, entries)):
        found = _survey(place, entries | zipped, progress)
    if not found.series:
        if archive := next((name for name in entries if ARCHIVE.search(name) and not is_zip(place / name)), None):
            raise InputError(f"{place} holds the archive {archive}, which cannot be read in place. {_UNPACK}")
        raise InputError(f"{place} holds no DICOM, NIfTI, NRRD or MetaImage scans. Choose one patient's scans.")
    return found


def signature(series: list[Series]) -> str:
    """The same for the same files, and different once any of them is replaced."""
    return hashlib.sha256(repr([(each.key, each.stamp) for each in series]).encode()).hexdigest()


def _survey_of_folder(folder: Path, entries: dict[str, Entry], progress: Progress) -> Survey:
    """The last one is kept if it found several visits, since opening each would read the headers of all again."""
    try:
        states = [(name, (folder / name).stat()) for name in entries]
    except OSError:  # a file has just gone, which the survey tells of
        return _survey(folder, entries, progress)
    key = (folder, *((name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in states))
    if found := _last_of_several.get(key):
        return found
    _last_of_several.clear()
    found = _survey(folder, entries, progress)
    all_were_read = all(series.grid or series.set_aside for series in found.series)
    if all_were_read and len({series.visit for series in found.series}) > 1:
        _last_of_several[key] = found
    return found


def _survey(place: Path, entries: dict[str, Entry], progress: Progress) -> Survey:
    # One of a volume and its unpacked copy is enough.
    volumes = {stem_of(name): name for name in entries if EXTENSION.search(name)}.values()
    label_maps = {name: entries[name] for name in volumes if naming.is_label_map(stem_of(entries[name].name))}
    series = [each for name in volumes if name not in label_maps for each in series_in_file(name, entries[name])]
    series = _told_apart_by_folder(series)
    if others := {name: entry for name, entry in entries.items() if not EXTENSION.search(name)}:
        from brats_viewer.intake.dicom.series import dicom_series

        scans, segmentations = dicom_series(others, progress)
        series, label_maps = series + scans, label_maps | segmentations
    return Survey(
        place,
        tuple(_without_stray_headers(series)),
        label_maps,
        tuple({file_on_disk(entry) for entry in entries.values()}),
    )


def _is_unreadable_header(series: Series) -> bool:
    return series.grid is None and bool(PAIR_HEADER.search(series.location))


def _without_stray_headers(series: list[Series]) -> list[Series]:
    """Many formats end in .hdr. Where none is a NIfTI pair, they are no obstacle to the scans beside them."""
    headers = [each for each in series if PAIR_HEADER.search(each.location)]
    if not all(map(_is_unreadable_header, headers)):
        return series
    return [each for each in series if each not in headers] or series


def _told_apart_by_folder(series: list[Series]) -> list[Series]:
    """Where names do not say whose they are, folders of several sequences or of a date are different studies."""
    guesses = defaultdict(set)
    for each in series:
        if each.guess and not each.visit.date:
            guesses[str(PurePosixPath(each.location).parent)].add(each.guess)
    studies = [
        folder for folder, sequences in guesses.items() if len(sequences) > 1 or naming.is_named_for_a_visit(folder)
    ]
    if len(studies) < 2:
        return series

    def placed(each: Series) -> Series:
        folder = str(PurePosixPath(each.location).parent)
        if folder not in studies:
            return each
        is_time_point = each.visit.patient_id or naming.is_named_for_a_visit(folder)
        return replace(
            each, visit=VisitIdentity(each.visit.patient_id, date=folder) if is_time_point else VisitIdentity(folder)
        )

    return [placed(each) for each in series]
