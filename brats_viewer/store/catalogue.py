"""List and delete stored cases."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from brats_viewer.runtime.paths import case_file, cases_folder
from brats_viewer.store import database as db


@dataclass(frozen=True)
class StoredCase:
    fingerprint: str
    title: str
    folder: Path | None
    saved: datetime
    signed_off: bool


def stored_cases() -> list[StoredCase]:
    """The latest first. One that cannot be read is listed too, so that it can be deleted."""
    cases = []
    for path in cases_folder().glob("*.sqlite"):
        try:
            with db.reading(path) as database:
                details = database and db.read_details(database)
        except db.StoreError:
            changed = datetime.fromtimestamp(path.stat().st_mtime).astimezone()
            cases.append(StoredCase(path.stem, "Unreadable case", None, changed, signed_off=False))
            continue
        if details:
            title = " · ".join(filter(None, dict.fromkeys([details["patient_id"], details["clinical"]["name"]])))
            saved = datetime.fromisoformat(details["saved"])
            cases.append(StoredCase(path.stem, title, Path(details["folder"]), saved, bool(details["sign_off"])))
    return sorted(cases, key=lambda case: case.saved, reverse=True)


def delete_case(fingerprint: str) -> None:
    """Raises `InUse` while a window has the case open."""
    path = case_file(fingerprint)
    try:
        held = db.lock(path)
        try:
            for ending in ("", "-journal"):
                path.with_name(path.name + ending).unlink(missing_ok=True)
        finally:
            held.release()
    except OSError as error:
        raise db.StoreError(f"The stored case cannot be deleted: {error.strerror}.") from error
