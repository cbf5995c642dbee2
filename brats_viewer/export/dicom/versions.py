"""UIDs that follow from content, and the record of which versions of a study's objects have left the program."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from uuid import NAMESPACE_OID, uuid5

from brats_viewer.core.dicom_source import MANUFACTURER
from brats_viewer.core.study import Study
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.pacs.sent_log import sent_of
from brats_viewer.pacs.stored import changing, pacs_folder, read_stored, safe_name, write_stored

FORMAT_VERSION = 1


class Version(NamedTuple):
    """A series that was exported or sent, with its first object. `time` is ISO 8601 with the offset from UTC."""

    time: str
    series_number: int | None
    series_uid: str
    class_uid: str
    uid: str


class FirstSeen(NamedTuple):
    """A lesion by the visit at which it was first seen, and its id there."""

    patient_id: str
    fingerprint: str
    lesion_id: int


@dataclass(frozen=True)
class Lineage:
    """What new objects continue: the `earlier` versions, oldest first, and by id the lesions of earlier visits."""

    earlier: Sequence[Version] = ()
    first_seen: Mapping[int, FirstSeen] = field(default_factory=dict)

    def place_of(self, kind: ObjectKind, digest: str) -> tuple[str, list[Version], str | None]:
        """The series UID for content with that `digest`, the versions that it replaces, and when it was first made.

        The UID depends on the predecessor too: going back to an earlier outline is a correction like any other.
        """
        versions = [each for each in self.earlier if each.series_number == kind.series_number]
        uids = [derived_uid(digest, before) for before in ("", *(each.series_uid for each in versions))]
        if versions and versions[-1].series_uid in uids:
            return versions[-1].series_uid, versions[: uids.index(versions[-1].series_uid)], versions[-1].time
        return uids[-1], versions, None


NO_LINEAGE = Lineage()


def derived_uid(*sources: str | int) -> str:
    """The same UID for the same `sources`, which cannot be read from it."""
    name = json.dumps([MANUFACTURER, *sources])
    return f"2.25.{uuid5(NAMESPACE_OID, name).int}"


def source_uid(study: Study, keyword: str) -> str:
    """The T1c's UID under that DICOM `keyword`, or a lasting stand-in where its files have none."""
    assert study.dicom
    return study.dicom.attributes[keyword] or derived_uid(study.patient_id, study.fingerprint, keyword)


def earlier_versions(study: Study) -> list[Version]:
    """What was exported to files or stored on a server for `study`, in the order of first appearance."""
    sent = [
        Version(each.time, each.series_number, each.series_uid, each.class_uid, each.uid)
        for each in sent_of(source_uid(study, "StudyInstanceUID"))
        if not each.failure
    ]
    first: dict[str, Version] = {}
    for version in sorted([*_read(_path(study)), *sent], key=lambda each: datetime.fromisoformat(each.time)):
        first.setdefault(version.series_uid, version)
    return list(first.values())


def record_exported(study: Study, versions: Iterable[Version]) -> None:
    """Keep `versions` of the objects of `study`, so that a correction can name them. Only UIDs and times are kept."""
    path = _path(study)
    with changing(path):
        known = _read(path)
        known += [each for each in versions if all(each.series_uid != other.series_uid for other in known)]
        write_stored(path, FORMAT_VERSION, {"series": [each._asdict() for each in known]})


def _read(path: Path) -> list[Version]:
    def decode(stored: dict[str, Any]) -> list[Version]:
        return [Version(**each) for each in stored["series"]]

    return read_stored(path, FORMAT_VERSION, decode, [])


def _path(study: Study) -> Path:
    return pacs_folder() / "exported" / f"{safe_name(source_uid(study, 'StudyInstanceUID'))}.json"
