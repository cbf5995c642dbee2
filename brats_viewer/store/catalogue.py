"""Find, list and delete stored cases. A case's key is its scans' fingerprint, numbered where several share them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.study import Sequence, Study
from brats_viewer.runtime.paths import case_file, cases_folder
from brats_viewer.store import database as db
from brats_viewer.store.identity import Owner
from brats_viewer.store.patients import forget_patient_without_cases
from brats_viewer.store.summaries import forget_summary


@dataclass(frozen=True)
class StoredCase:
    """`owner` is None when the case cannot be read. `study_number` and `series` are as in its `Study`."""

    key: str
    title: str
    saved: datetime
    owner: Owner | None = None
    signed_off: bool = False
    study_number: int | tuple[int, ...] | None = None
    series: Mapping[Sequence, str] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        return self.key.partition("-")[0]

    @property
    def folder(self) -> Path | None:
        return self.owner.folder if self.owner else None


class Match(NamedTuple):
    """`key` is of the study's own case, stored or not. Without one, `original` is a case of the same pixels."""

    key: str
    original: str | None = None


def stored_cases(key_start: str = "") -> list[StoredCase]:
    """Those whose key starts so, the latest first. One that cannot be read is listed too, to be deleted."""
    cases = filter(None, map(_listed, cases_folder().glob(f"{key_start}*.sqlite")))
    return sorted(cases, key=lambda case: case.saved, reverse=True)


def find_case(study: Study) -> Match:
    """A case that cannot be read may be this study's, so it counts as that unless another is."""
    cases = stored_cases(study.fingerprint)
    nearest_first = sorted(
        ((case.key, case.owner) for case in cases if case.owner),
        key=lambda pair: (pair[1].folder != study.folder, pair[1].patient_id != study.patient_id),
    )
    for key, owner in nearest_first:
        if owner.is_study(study):
            return Match(key)
    if unreadable := [case for case in cases if case.owner is None]:
        return Match(unreadable[0].key)
    taken = {case.key for case in cases}
    keys = (f"{study.fingerprint}-{number}" if number > 1 else study.fingerprint for number in count(1))
    return Match(next(key for key in keys if key not in taken), cases[0].key if cases else None)


def delete_case(key: str) -> None:
    """Raises `InUse` while a window has the case open."""
    path = case_file(key)
    try:
        held = db.lock(path)
        try:
            for ending in ("", "-journal"):
                path.with_name(path.name + ending).unlink(missing_ok=True)
        finally:
            held.release()
    except OSError as error:
        raise db.StoreError(f"The stored case cannot be deleted: {error.strerror}.") from error
    forget_summary(key)
    forget_patient_without_cases(key)


def _listed(path: Path) -> StoredCase | None:
    try:
        with db.reading(path) as database:
            if database is None or (details := db.read_details(database)) is None:
                return None
            owner = details.owner
            title = " · ".join(filter(None, dict.fromkeys([owner.patient_id, details.clinical.name])))
    except db.StoreError:
        return StoredCase(path.stem, "Unreadable case", datetime.fromtimestamp(path.stat().st_mtime).astimezone())
    signed_off = details.sign_off is not None
    return StoredCase(path.stem, title, owner.saved, owner, signed_off, details.study_number, details.series)
