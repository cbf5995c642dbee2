"""What is to be sent, from memory or from files, and the summary that the user sees first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from pydicom import dcmread
from pydicom.dataset import Dataset
from pydicom.misc import is_dicom
from pydicom.uid import MediaStorageDirectoryStorage

from brats_viewer.core.dicom_source import MANUFACTURER
from brats_viewer.core.dicom_values import as_date, person_name
from brats_viewer.core.errors import InputError
from brats_viewer.pacs.connection import one_line
from brats_viewer.pacs.damage import DAMAGE, is_cut_off
from brats_viewer.pacs.server import Server

MOST_FILES = 50_000


@dataclass(frozen=True, eq=False)
class Outgoing:
    """One DICOM object. `patient` and `study` describe it to the user, and `read` gives all of it."""

    patient: str
    study: str
    study_uid: str
    series_uid: str
    series_number: int | None
    title: str
    class_uid: str
    uid: str
    preliminary: bool
    read: Callable[[], Dataset]

    @classmethod
    def of(cls, header: Dataset, read: Callable[[], Dataset] | None = None) -> Self:
        """Without `read`, `header` is the whole object."""

        def text(keyword: str) -> str:
            return one_line(header.get(keyword) or "")

        born, day = as_date(text("PatientBirthDate")), as_date(text("StudyDate"))
        patient = [
            person_name(text("PatientName")),
            f"id {text('PatientID') or 'missing'}",
            f"born {born}" if born else "",
        ]
        study = [
            str(day or ""),
            text("StudyDescription"),
            (number := text("AccessionNumber")) and f"accession {number}",
        ]
        marks = f"{text('PreliminaryFlag')} {text('SeriesDescription')}".upper()
        return cls(
            patient=" · ".join(filter(None, patient)),
            study=" · ".join(filter(None, study)) or "without a date",
            study_uid=str(header.StudyInstanceUID),
            series_uid=str(header.SeriesInstanceUID),
            series_number=int(text("SeriesNumber")) if text("SeriesNumber").isdecimal() else None,
            title=text("SeriesDescription") or header.SOPClassUID.name,
            class_uid=str(header.SOPClassUID),
            uid=str(header.SOPInstanceUID),
            preliminary=text("Manufacturer") == MANUFACTURER and "PRELIMINARY" in marks,
            read=read or (lambda: header),
        )


def objects_in(paths: Iterable[Path]) -> list[Outgoing]:
    """The DICOM files that `paths` name or, as folders, hold. Other files in a folder are passed over."""
    found: dict[str, Outgoing] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        files = [path] if path.is_file() else _files_in(path)
        objects = [each for each in map(_outgoing, files) if each]
        if not objects:
            raise InputError(f"{path} {'is no DICOM object' if path.is_file() else 'holds no DICOM objects'}.")
        found |= {each.uid: each for each in objects}
    # In the order of their numbers, a report follows the segmentation that it refers to.
    return sorted(found.values(), key=lambda each: (each.patient, each.study_uid, each.series_number or 0))


def by_series(objects: Iterable[Outgoing]) -> list[list[Outgoing]]:
    series: dict[tuple[str, ...], list[Outgoing]] = {}
    for each in objects:
        series.setdefault((each.patient, each.study_uid, each.series_uid), []).append(each)
    return list(series.values())


def series_title(series: Sequence[Outgoing]) -> str:
    return series[0].title + (f" ({len(series)} objects)" if len(series) > 1 else "")


def destination(server: Server) -> str:
    return f"{server}{'' if server.is_encrypted else ', not encrypted'}"


def summary(server: Server, objects: Sequence[Outgoing]) -> list[str]:
    """Names the server, each patient, and what goes into each of their studies."""
    lines, last = [f"To:       {destination(server)}"], None
    for series in by_series(objects):
        first = series[0]
        if (first.patient, first.study_uid) != last:
            lines += [f"Patient:  {first.patient}", f"Study:    {first.study}"]
        lines.append(f"          {series_title(series)}")
        last = (first.patient, first.study_uid)
    return lines


def _files_in(folder: Path) -> list[Path]:
    files = []
    for count, path in enumerate(folder.glob("**/*")):
        if count == MOST_FILES:
            raise InputError(f"{folder} holds more than {MOST_FILES:,} files.")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            files.append(path)
    return sorted(files)


def _outgoing(path: Path) -> Outgoing | None:
    try:
        if not is_dicom(path):
            return None
        header = dcmread(path, stop_before_pixels=True)
        if header.file_meta.get("MediaStorageSOPClassUID") == MediaStorageDirectoryStorage:
            return None
        return Outgoing.of(header, partial(_read, path))
    except (OSError, *DAMAGE) as error:
        raise _unreadable(path, error) from error


def _read(path: Path) -> Dataset:
    try:
        dataset = dcmread(path)
        if is_cut_off(dataset) or not dataset.file_meta.TransferSyntaxUID:
            raise EOFError
    except (OSError, *DAMAGE) as error:
        raise _unreadable(path, error) from error
    return dataset


def _unreadable(path: Path, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or 'it is damaged or cut off'}.")
