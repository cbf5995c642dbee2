"""Find studies and their series."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from brats_viewer.core.dicom_values import as_date, person_name
from brats_viewer.core.errors import InputError
from brats_viewer.pacs.connection import UID_OF_LEVEL, Connection, Level
from brats_viewer.pacs.errors import CutShort, PacsError
from brats_viewer.pacs.protocols import connect
from brats_viewer.pacs.server import Server
from brats_viewer.pacs.waiting import watched
from brats_viewer.runtime.progress import Progress, no_progress

MOST_MATCHES = 10_000
MORE_MATCHES = "The server has more matches than these. Narrow the search."
STUDY_COLUMNS = ("Patient", "Id", "Born", "Study date", "Accession", "Modalities", "Description")
SERIES_COLUMNS = ("Series", "Description", "Modality", "Images")

_OF_STUDY = (
    *("StudyInstanceUID", "PatientID", "PatientName", "PatientBirthDate", "StudyDate", "StudyTime"),
    *("AccessionNumber", "StudyDescription", "ModalitiesInStudy", "IssuerOfPatientID"),
)
_OF_SERIES = ("SeriesInstanceUID", "SeriesNumber", "Modality", "SeriesDescription", "NumberOfSeriesRelatedInstances")


@dataclass(frozen=True)
class Query:
    """Empty fields match everything. `name` is the start of the family name, which the given name's may follow.

    `date` is a day such as 2024-03-05, or a range such as 2024-01-01..2024-06-30, which may be open at one end.
    """

    name: str = ""
    patient_id: str = ""
    accession: str = ""
    date: str = ""
    study_uid: str = ""

    def match(self) -> dict[str, str]:
        """By DICOM keyword."""
        words = re.findall(r"[^\s,^*]+", self.name)
        values = {
            "PatientName": "*" * self.name.strip().startswith("*") + "".join(f"{word}*" for word in words),
            "PatientID": self.patient_id.strip(),
            "AccessionNumber": self.accession.strip(),
            "StudyDate": _dicom_dates(self.date.strip()),
            "StudyInstanceUID": self.study_uid.strip(),
        }
        if any("\\" in value or not value.isprintable() or len(value) > 64 for value in values.values()):
            raise InputError("A search term has at most 64 characters, on one line and without a backslash.")
        return {keyword: value for keyword, value in values.items() if value}


@dataclass(frozen=True)
class RemoteStudy:
    """As the server tells of it. `name` is in DICOM's form, and what it does not tell is empty or None."""

    uid: str
    patient_id: str
    name: str
    birth_date: datetime.date | None
    date: datetime.date | None
    time: str = ""
    accession: str = ""
    description: str = ""
    modalities: tuple[str, ...] = ()
    issuer: str = ""

    def cells(self) -> tuple[str, ...]:
        """For `STUDY_COLUMNS`."""
        time = f" {self.time[:2]}:{self.time[2:4]}" if re.match(r"\d{4}", self.time) else ""
        patient = (person_name(self.name), self.patient_id, str(self.birth_date or ""))
        return (*patient, f"{self.date or ''}{time}", self.accession, " ".join(self.modalities), self.description)

    def is_of_same_patient(self, other: "RemoteStudy") -> bool:
        """One id, and nothing that contradicts it: archives that merge hospitals reuse ids."""
        pairs = [(self.birth_date, other.birth_date), (self.issuer, other.issuer)]
        pairs.append((person_name(self.name).casefold(), person_name(other.name).casefold()))
        same_id = bool(self.patient_id) and self.patient_id == other.patient_id
        return same_id and all(mine == theirs for mine, theirs in pairs if mine and theirs)


@dataclass(frozen=True)
class RemoteSeries:
    """`instances` is the number of its objects, where the server tells."""

    study_uid: str
    uid: str
    number: int | None
    modality: str
    description: str
    instances: int | None

    def cells(self) -> tuple[str, ...]:
        """For `SERIES_COLUMNS`."""
        return (
            "" if self.number is None else str(self.number),
            self.description,
            self.modality,
            str(self.instances or ""),
        )

    @property
    def title(self) -> str:
        return f"{'' if self.number is None else self.number} {self.description or self.modality}".strip()


class StudyMatches(NamedTuple):
    """The latest first. Unless it `is_complete`, the server has more."""

    studies: list[RemoteStudy]
    is_complete: bool


def echo(server: Server, secret: str | None = None, progress: Progress = no_progress) -> str:
    """A sentence on the answer of `server`, or `PacsError`. `secret` stands in for the one in the keyring."""
    with connect(server, secret) as connection:
        lacks = watched(connection.echo, lambda: progress(f"Calling {server.name}", 0.0))
    return " ".join([f"{server} answers{'' if server.is_encrypted else ', without encryption'}.", *lacks])


def find_studies(server: Server, query: Query, progress: Progress = no_progress) -> StudyMatches:
    match = query.match()
    studies: dict[str, RemoteStudy] = {}

    def gather() -> bool:
        with suppress(CutShort):
            for found in connection.find("STUDY", match, _OF_STUDY):
                if len(studies) == MOST_MATCHES:
                    return False
                if found["StudyInstanceUID"]:
                    studies[found["StudyInstanceUID"]] = study_of(found)
            return True
        return False

    with connect(server) as connection:
        is_complete = watched(gather, lambda: progress(f"Searching {server.name}: {len(studies):,} found", 0.0))
    return StudyMatches(sorted(studies.values(), key=_when, reverse=True), is_complete)


def find_series(server: Server, study_uid: str, progress: Progress = no_progress) -> list[RemoteSeries]:
    """In the order of their numbers. Raises `PacsError` if there is none."""
    if not re.fullmatch(r"[!-~]{1,64}", study_uid) or re.search(r"[*?\\]", study_uid):
        raise InputError("A study is named by its UID, such as 1.2.840.113619.2.1. 'pacs find' lists them.")
    with connect(server) as connection:
        found = watched(
            lambda: list(_within(connection, "SERIES", {"StudyInstanceUID": study_uid}, _OF_SERIES)),
            lambda: progress("Listing the series", 0.0),
        )
    if not found:
        raise PacsError(f"{server} has no study with that UID, or the study has no series.")
    series = {each["SeriesInstanceUID"]: _series(study_uid, each) for each in found}
    return sorted(series.values(), key=lambda each: (each.number is None, each.number, each.uid))


def instances_in(connection: Connection, study_uid: str, series_uid: str) -> set[str]:
    """The UIDs of a series' objects."""
    match = {"StudyInstanceUID": study_uid, "SeriesInstanceUID": series_uid}
    return {found["SOPInstanceUID"] for found in _within(connection, "IMAGE", match, ["SOPInstanceUID"])}


def find_study(server: Server, study_uid: str, progress: Progress = no_progress) -> RemoteStudy:
    for study in find_studies(server, Query(study_uid=study_uid), progress).studies:
        if study.uid == study_uid:
            return study
    raise PacsError(f"{server} has no study with that UID.")


def other_mr_studies(server: Server, study: RemoteStudy, progress: Progress = no_progress) -> list[RemoteStudy]:
    """Those of the same patient that have a date, the latest first."""
    if not study.patient_id or re.search(r"[*?\\]", study.patient_id):
        return []
    return [
        other
        for other in find_studies(server, Query(patient_id=study.patient_id), progress).studies
        if other.uid != study.uid and other.date and other.is_of_same_patient(study)
        if not other.modalities or "MR" in other.modalities
    ]


def _within(
    connection: Connection, level: Level, match: dict[str, str], wanted: Collection[str]
) -> Iterator[dict[str, str]]:
    for count, found in enumerate(connection.find(level, match, wanted)):
        if count == 5 * MOST_MATCHES:
            raise CutShort("The server's list does not end.")
        if found[UID_OF_LEVEL[level]]:
            yield found


def _when(study: RemoteStudy) -> tuple[datetime.date, str]:
    return study.date or datetime.date.min, study.time


def study_of(attributes: Mapping[str, str]) -> RemoteStudy:
    """From `attributes` by DICOM keyword."""
    found = defaultdict(str, attributes)
    return RemoteStudy(
        uid=found["StudyInstanceUID"],
        patient_id=found["PatientID"],
        name=found["PatientName"],
        birth_date=as_date(found["PatientBirthDate"]),
        date=as_date(found["StudyDate"]),
        time=found["StudyTime"],
        accession=found["AccessionNumber"],
        description=found["StudyDescription"],
        modalities=tuple(filter(None, found["ModalitiesInStudy"].split("\\"))),
        issuer=found["IssuerOfPatientID"],
    )


def _series(study_uid: str, found: dict[str, str]) -> RemoteSeries:
    number, instances = (found[keyword] for keyword in ("SeriesNumber", "NumberOfSeriesRelatedInstances"))
    return RemoteSeries(
        study_uid=study_uid,
        uid=found["SeriesInstanceUID"],
        number=int(number) if number.isdecimal() else None,
        modality=found["Modality"],
        description=found["SeriesDescription"],
        instances=(int(instances) or None) if instances.isdecimal() else None,
    )


def _dicom_dates(text: str) -> str:
    if not text:
        return ""
    ends = text.split("-") if re.fullmatch(r"(\d{8})?-(\d{8})?", text) else re.split(r"\s*\.\.\s*", text)
    days = [as_date(end) if re.fullmatch(r"\d{4}(-?)\d\d\1\d\d", end) else None for end in ends]
    if len(ends) > 2 or not any(days) or any(end and not day for end, day in zip(ends, days, strict=True)):
        raise InputError(f"'{text}' is no date. Write 2024-03-05, or a range such as 2024-01-01..2024-06-30.")
    if days[0] and days[-1] and days[0] > days[-1]:
        raise InputError(f"The range {text} ends before it starts.")
    return "-".join(day.isoformat().replace("-", "") if day else "" for day in days)
