"""Each linked case's summary, with a stamp of the case that it was made from. One that no longer fits is not read."""

import hashlib
import json
import zlib
from contextlib import suppress
from pathlib import Path

from brats_viewer import __version__
from brats_viewer.case.summary import VisitSummary
from brats_viewer.core.errors import InputError
from brats_viewer.runtime.files import write_paths
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db
from brats_viewer.store.patient_encoding import decode_summary, encode_summary
from brats_viewer.store.patients import patients_folder

_DETAILS_ROW = 1


def case_stamp(key: str) -> str | None:
    """Changes with the case `key` and with the release, but not when it is only opened. None if it is not stored."""
    with db.reading(case_file(key)) as database:
        if database is None or (details := db.read_json(database, _DETAILS_ROW)) is None:
            return None
        # Steps are only ever added. The sizes tell a case from one that was deleted and made again.
        counts = database.execute("SELECT count(*), total(length(data) * id) FROM volumes").fetchone()
        steps = database.execute("SELECT count(*) FROM steps").fetchone()
    content = [__version__, counts, steps, details | {"saved": None}]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def stored_summary(key: str) -> VisitSummary | None:
    """None when there is none, or the case has changed since: it is then measured again."""
    with suppress(OSError, ValueError, LookupError, TypeError, zlib.error, db.StoreError):
        stored = json.loads(_path(key).read_bytes())
        if stored["stamp"] == case_stamp(key):
            return decode_summary(stored["summary"])
    return None


def store_summary(key: str, stamp: str, summary: VisitSummary) -> None:
    """`stamp` is the `case_stamp` from before the case was read. A failure only costs measuring it again."""
    content = json.dumps({"stamp": stamp, "summary": encode_summary(summary)})
    with suppress(OSError, InputError):
        patients_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        write_paths({_path(key): content.encode()}, (), overwrite=True)


def forget_summary(key: str) -> None:
    with suppress(OSError):
        _path(key).unlink()


def _path(key: str) -> Path:
    return patients_folder() / f"{key}.summary"
