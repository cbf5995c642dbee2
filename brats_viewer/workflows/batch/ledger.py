"""A batch's output folder: what is done already, and whether it still holds."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from brats_viewer.core.errors import InputError
from brats_viewer.export.comparison import COMPARISON_NAMES
from brats_viewer.export.folder import FILE_NAMES
from brats_viewer.intake.cohort import files_stamp
from brats_viewer.intake.entries import stamp
from brats_viewer.runtime.files import check_destinations, write_files, write_paths
from brats_viewer.runtime.paths import case_file
from brats_viewer.runtime.staging import sweep
from brats_viewer.store.catalogue import StoredCase
from brats_viewer.store.database import StoreError
from brats_viewer.store.patients import patient_of
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.workflows.batch.pseudonyms import pseudonym
from brats_viewer.workflows.batch.task import BatchOptions, Task, TaskOutcome

FORMAT_VERSION = 1
TABLE, LESION_TABLE = TABLES = ("cohort.csv", "lesions.csv")
MARKER = ".batch.json"
_RECORD = ".row.json"
_NAMES = (*FILE_NAMES, *COMPARISON_NAMES)
_CAUSE_WITHHELD = "The cause may name the patient, so it was only printed on the console."


class Ledger:
    """A patient's record is the last of its files to appear, so one that is there vouches for the others."""

    def __init__(self, out: Path, cohort: Path, options: BatchOptions, stored: list[StoredCase]) -> None:
        self._out = out
        self._patients: list[str] = []
        self._deidentified = options.style.deidentify
        source = pseudonym(str(cohort)) if self._deidentified else str(cohort)
        self._identity = _digest(source, astuple(options), list(map(_content_digest, options.files())))
        # Taken before any case is read, so that an edit made during the batch shows the next time.
        self._case_stamps: dict[str, str] = {}
        self._cases_in: dict[Path | None, list[str]] = {}
        for case in stored:
            same_scans = self._case_stamps.get(case.fingerprint)
            self._case_stamps[case.fingerprint] = _digest(same_scans, _file_stamp(case_file(case.key)), _links(case))
            self._cases_in.setdefault(case.folder, []).append(case.fingerprint)

    @contextmanager
    def claimed(self, tasks: list[Task], overwrite: bool) -> Iterator[None]:
        """Refuses to replace anything but this very batch's own files, unless `overwrite` is set."""
        marker = _read(self._out / MARKER)
        resuming = marker.get("identity") == self._identity
        if marker and self._deidentified and not marker.get("deidentified"):
            raise InputError(f"{self._out} holds identified results, which would stay. Choose another folder.")
        if marker and not (resuming or overwrite):
            raise InputError(
                f"{self._out} holds a batch of another cohort, or with other options, models or version. "
                "Choose another folder, or replace it with --overwrite."
            )
        for table in TABLES:
            is_ours = resuming and _content_digest(self._out / table) in marker.get("tables", ())
            check_destinations([self._out / table], (), overwrite or is_ours)
        known = set(marker.get("patients", ()) if resuming else ())
        names = (*_NAMES, *(f"visit-1/{name}" for name in FILE_NAMES))
        new = (self._out / task.shown_id / name for task in tasks if task.shown_id not in known for name in names)
        check_destinations(new, (), overwrite)
        try:
            self._out.mkdir(parents=True, exist_ok=True)
            lock = FileLock(self._out / ".batch.lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"Another batch is writing to {self._out}.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self._out}: {error.strerror}.") from error
        with lock:
            for folder in (self._out, *(self._out / task.shown_id for task in tasks)):
                sweep(folder)
            self._patients = sorted(known | {task.shown_id for task in tasks})
            write_files(self._out, self._marker(), (), overwrite=True)
            yield

    def inputs_of(self, task: Task) -> str:
        """Changes when the patient's files, clinical entries or stored cases do."""
        cases = {each: self._case_stamps[each] for each in self._cases_in.get(task.place.resolve(), ())}
        return _digest(self._identity, astuple(task.clinical), task.treatments, files_stamp(task.place), cases)

    def is_done(self, task: Task, inputs: str) -> bool:
        folder = self._out / task.shown_id
        record = _read(folder / _RECORD)
        return (
            record.get("inputs") == inputs
            and record.keys() >= {"cases", "files", "rows", "lesions"}
            and all(self._case_stamps.get(each) == stamp for each, stamp in record["cases"].items())
            and all((folder / name).exists() for name in record["files"])
        )

    def enter(self, task: Task, inputs: str, outcome: TaskOutcome) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "inputs": inputs,
            "cases": {each: self._case_stamps.get(each) for each in outcome.fingerprints},
            "files": list(outcome.files),
            "rows": outcome.rows,
            "lesions": outcome.lesion_rows,
        }
        folder, files = self._out / task.shown_id, outcome.files | {_RECORD: json.dumps(record).encode()}
        earlier = [path for place in (folder, *folder.glob("visit-[0-9]*")) for path in map(place.joinpath, _NAMES)]
        contents = {folder / name: content for name, content in files.items()}
        write_paths(contents, (), overwrite=True, leftovers=[path for path in earlier if path not in contents])

    def rows_of(self, task: Task) -> list[dict[str, Any]]:
        """Of a patient that is done: one for each visit."""
        return self._record_of(task)["rows"]

    def write_table(self, tasks: list[Task], failures: dict[str, str]) -> Path:
        """A row for each visit, in the cohort's order. A failed patient has only its error in `failures`, by id."""
        if self._deidentified:  # the order would follow the names, and a message may quote one
            tasks = sorted(tasks, key=lambda task: task.shown_id)
            failures = dict.fromkeys(failures, _CAUSE_WITHHELD)

        def rows(task: Task) -> list[dict[str, Any]]:
            return [{}] if task.id in failures else self.rows_of(task)

        def lines() -> Iterator[list[object]]:
            columns = list(next(filter(None, (rows(task)[0] for task in tasks)), {}))
            yield ["id", "status", "error", *columns]
            for task in tasks:
                status = "failed" if task.id in failures else "ok"
                for row in rows(task):
                    yield [task.shown_id, status, failures.get(task.id), *map(row.get, columns)]

        tables = {
            TABLE: csv_bytes(lines()),
            LESION_TABLE: self._lesion_table([t for t in tasks if t.id not in failures]),
        }
        digests = (hashlib.sha256(table).hexdigest() for table in tables.values())
        write_files(self._out, self._marker(*digests), (), overwrite=True)
        write_files(self._out, tables, (), overwrite=True)
        return self._out / TABLE

    def _record_of(self, task: Task) -> dict[str, Any]:
        return _read(self._out / task.shown_id / _RECORD)

    def _lesion_table(self, tasks: list[Task]) -> bytes:
        rows = [{"id": task.shown_id, **row} for task in tasks for row in self._record_of(task)["lesions"]]
        return csv_bytes([list(rows[0]) if rows else ["id", "lesion"], *(row.values() for row in rows)])

    def _marker(self, *tables: str) -> dict[str, bytes]:
        """It knows the table by its content, so that one which the user has edited is not replaced."""
        tables_known = [*(_content_digest(self._out / table) for table in TABLES), *tables]
        content: dict[str, object] = {"identity": self._identity, "patients": self._patients, "tables": tables_known}
        content["deidentified"] = self._deidentified
        return {MARKER: json.dumps({"format_version": FORMAT_VERSION, **content}).encode()}


def _content_digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return None


def _read(path: Path) -> dict[str, Any]:
    """Empty for a file that is absent, damaged or of another version, whose work is then done again."""
    with suppress(OSError, ValueError):
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and content.get("format_version") == FORMAT_VERSION:
            return content
    return {}


def _links(case: StoredCase) -> str:
    """Changes with anything that the reader enters for the patient whose visit `case` is."""
    try:
        return repr(patient_of(case.key))
    except StoreError as error:  # reported when the patient is analysed
        return str(error)


def _file_stamp(path: Path) -> str:
    return str(stamp(path)) if path.exists() else ""


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=repr).encode()).hexdigest()
