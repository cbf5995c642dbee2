"""The record of what was sent where: a file for each study."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brats_viewer.pacs.stored import changing, pacs_folder, read_stored, safe_name, write_stored

FORMAT_VERSION = 1

_STORED = (
    *("time", "server", "address", "study_uid", "series_uid", "series_number", "title", "class_uid", "uid"),
    *("preliminary", "failure"),
)


@dataclass(frozen=True)
class Sent:
    """One try at one object. `time` is ISO 8601 with the offset from UTC; `failure` is empty if it was stored."""

    time: str
    server: str
    address: str
    study_uid: str
    series_uid: str
    series_number: int | None
    title: str
    class_uid: str
    uid: str
    preliminary: bool
    failure: str = ""


def sent_of(study_uid: str) -> list[Sent]:
    """Oldest first."""
    return _read(_path(study_uid))


def all_sent() -> list[Sent]:
    """Oldest first."""
    return sorted((sent for path in pacs_folder().glob("sent/*.json") for sent in _read(path)), key=lambda s: s.time)


def record(study_uid: str, tries: Iterable[Sent]) -> None:
    path = _path(study_uid)
    with changing(path):
        encoded = [{key: getattr(sent, key) for key in _STORED} for sent in (*_read(path), *tries)]
        write_stored(path, FORMAT_VERSION, {"objects": encoded})


def _read(path: Path) -> list[Sent]:
    def decode(stored: dict[str, Any]) -> list[Sent]:
        return [Sent(**{key: each[key] for key in _STORED}) for each in stored["objects"]]

    return read_stored(path, FORMAT_VERSION, decode, [])


def _path(study_uid: str) -> Path:
    return pacs_folder() / "sent" / f"{safe_name(study_uid)}.json"
