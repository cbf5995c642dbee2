"""The stored format: opening a case's file, and turning values into its columns and back."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import NESTED_REGIONS, Region
from brats_viewer.core.segmentation import Segmentation, Source

FORMAT_VERSION = 2
"""Version 1 has the same tables and fewer details, so it is read as it is."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE volumes (id INTEGER PRIMARY KEY, box TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE outlines (id INTEGER PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE steps (id INTEGER PRIMARY KEY, difference INTEGER NOT NULL, outline INTEGER NOT NULL);
CREATE TABLE details (id INTEGER PRIMARY KEY, content TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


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
    path.touch(mode=0o600)  # the journal takes this file's permissions
    database = sqlite3.connect(path)
    try:
        if not _version(database):
            database.executescript(_SCHEMA)
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection | None]:
    """One consistent view of the case, or None when nothing is stored."""
    try:
        if not path.exists():
            yield None
            return
        # Writable, so that SQLite can roll back a write that a crash cut short.
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)) as database:
            database.execute("BEGIN")
            if (version := _version(database)) > FORMAT_VERSION:
                raise StoreError("The stored case was written by a newer BraTS Viewer.")
            yield database if version else None
    except (sqlite3.Error, OSError, ValueError, zlib.error) as error:
        raise StoreError(f"The stored case cannot be read ({error}).") from error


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
    content = vars(segmentation) | {
        "labels": write_volume(database, segmentation.labels),
        "probabilities": [write_volume(database, region) for region in segmentation.probabilities.values()],
        "path": segmentation.path and str(segmentation.path),
        "other_labels": segmentation.other_labels and write_volume(database, segmentation.other_labels),
    }
    return insert(database, "outlines", json.dumps(content))


def read_segmentation(database: sqlite3.Connection, row: int) -> Segmentation:
    content = json.loads(database.execute("SELECT content FROM outlines WHERE id = ?", [row]).fetchone()[0])
    decoded = {
        "source": Source(content["source"]),
        "labels": read_volume(database, content["labels"]),
        "probabilities": {
            region: read_volume(database, row)
            for region, row in zip((*NESTED_REGIONS, Region.CAVITY), content["probabilities"], strict=False)
        },
        "notes": tuple(content["notes"]),
        "path": content["path"] and Path(content["path"]),
        "doubts": tuple(content.get("doubts", ())),
        "other_labels": content.get("other_labels") and read_volume(database, content["other_labels"]),
        "other_notes": tuple(content.get("other_notes", ())),
    }
    return Segmentation(**content | decoded)


def write_details(database: sqlite3.Connection, details: dict[str, Any]) -> None:
    database.execute("REPLACE INTO details VALUES (1, ?)", [json.dumps(details)])
    database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")  # an older release would drop the newer details


def read_details(database: sqlite3.Connection, row: int = 1) -> dict[str, Any] | None:
    found = database.execute("SELECT content FROM details WHERE id = ?", [row]).fetchone()
    return json.loads(found[0]) if found else None
