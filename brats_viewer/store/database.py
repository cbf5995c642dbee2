"""A case's SQLite file: opening it, and reading and writing its rows."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.lesion_edits import LesionEdits
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.store.encoding import (
    Details,
    decode_details,
    decode_segmentation,
    encode_details,
    encode_segmentation,
)
from brats_viewer.store.lesion_encoding import decode_lesion_edits, encode_lesion_edits
from brats_viewer.store.migrations import migrated_details, migrated_segmentation

FORMAT_VERSION = 3
"""Older versions have the same tables; `migrations` fills in the keys that they lack."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE volumes (id INTEGER PRIMARY KEY, box TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE steps (id INTEGER PRIMARY KEY, difference INTEGER NOT NULL, outline INTEGER NOT NULL);
CREATE TABLE details (id INTEGER PRIMARY KEY, content TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_DETAILS_ROW = 1
# Damage can turn any stored value into anything, or into nothing.
_SIGNS_OF_DAMAGE = (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError, AttributeError, InputError)


class StoreError(InputError):
    """A stored case cannot be read, written or deleted."""


class InUse(StoreError):
    def __init__(self) -> None:
        super().__init__("This patient is open in another window.")


def lock(path: Path) -> BaseFileLock:
    """Become the case's only writer. The system lets go of the lock when the process ends, however it ends."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    held = FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
    try:
        held.acquire(timeout=0)
    except Timeout:
        raise InUse from None
    return held


def open_for_writing(path: Path) -> sqlite3.Connection:
    """With SQLite's default journal: a write-ahead log cannot be read on a full disk or across a network."""
    if not path.exists():
        # Made under another name, so that a case without tables is always a damaged one.
        new = path.with_suffix(".new")
        new.touch(mode=0o600)  # the journal takes this file's permissions
        new.write_bytes(b"")
        with closing(sqlite3.connect(new)) as database:
            database.executescript(_SCHEMA)
        new.replace(path)
    return sqlite3.connect(path)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection | None]:
    """One consistent view of the case, or None when nothing is stored. Any damage met within is a `StoreError`."""
    try:
        if not path.exists():
            yield None
            return
        # Writable, so that SQLite can roll back a write that a crash cut short. It refuses `as_uri` of a UNC path.
        with closing(sqlite3.connect(f"file:{quote(os.fsencode(path), safe='')}?mode=rw", uri=True)) as database:
            database.execute("BEGIN")
            if (version := _version(database)) > FORMAT_VERSION:
                raise StoreError("The stored case was written by a newer BraTS Viewer.")
            if version < 1:
                raise _damaged(path)
            yield database
    except StoreError:
        raise
    except (OSError, sqlite3.OperationalError) as error:
        raise StoreError(f"The stored case cannot be read ({error}). It was left as it is, in {path}.") from error
    except _SIGNS_OF_DAMAGE as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> StoreError:
    return StoreError(
        f"The stored case cannot be read: {path} is damaged. It was left as it is. Put back a copy of that file from "
        "a backup, or delete the stored case in the window to start afresh."
    )


def _version(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA user_version").fetchone()[0]


def insert(database: sqlite3.Connection, table: str, *values: object) -> int:
    return database.execute(f"INSERT INTO {table} VALUES (NULL{', ?' * len(values)})", values).lastrowid or 0


def write_volume(database: sqlite3.Connection, volume: Packed) -> int:
    return insert(database, "volumes", json.dumps([[side.start, side.stop] for side in volume.box]), volume.data)


def read_volume(database: sqlite3.Connection, row: int) -> Packed:
    box, data = database.execute("SELECT box, data FROM volumes WHERE id = ?", [row]).fetchone()
    return Packed(tuple(slice(*side) for side in json.loads(box)), data)


def write_segmentation(database: sqlite3.Connection, segmentation: Segmentation) -> int:
    content = encode_segmentation(segmentation, partial(write_volume, database))
    return insert(database, "outlines", json.dumps({"format": FORMAT_VERSION, **content}))


def read_segmentation(database: sqlite3.Connection, row: int) -> Segmentation:
    content = json.loads(database.execute("SELECT content FROM outlines WHERE id = ?", [row]).fetchone()[0])
    return decode_segmentation(migrated_segmentation(content), partial(read_volume, database))


def write_lesion_edits(database: sqlite3.Connection, step: int, edits: LesionEdits) -> None:
    """They hold from `step` on. Few cases have any, so the table is made when it is first needed."""
    database.execute("CREATE TABLE IF NOT EXISTS lesion_edits (step INTEGER PRIMARY KEY, content TEXT NOT NULL)")
    database.execute("INSERT INTO lesion_edits VALUES (?, ?)", [step, json.dumps(encode_lesion_edits(edits))])


def read_lesion_edits(database: sqlite3.Connection, after_step: int) -> dict[int, LesionEdits]:
    """By the step that made them."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'lesion_edits'").fetchone():
        return {}
    rows = database.execute("SELECT step, content FROM lesion_edits WHERE step > ?", [after_step])
    return {step: decode_lesion_edits(json.loads(content)) for step, content in rows}


def write_details(database: sqlite3.Connection, details: Details) -> None:
    database.execute("REPLACE INTO details VALUES (?, ?)", [_DETAILS_ROW, json.dumps(encode_details(details))])
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # an older release would drop the newer details


def read_details(database: sqlite3.Connection) -> Details | None:
    """None for a case that was made and never saved."""
    if (stored := read_json(database, _DETAILS_ROW)) is not None:
        return decode_details(migrated_details(stored, _version(database)))
    if database.execute("SELECT 1 FROM volumes").fetchone():
        raise LookupError("a mask without details")
    return None


def read_json(database: sqlite3.Connection, row: int) -> dict[str, Any] | None:
    """A row of the table `details`."""
    found = database.execute("SELECT content FROM details WHERE id = ?", [row]).fetchone()
    return json.loads(found[0]) if found else None
