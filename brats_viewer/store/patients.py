"""Patients' records. Each is one file that is replaced in one step, and each linked case has a file that names it.

The record is the truth: a case's pointer counts only while the record lists the case.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from brats_viewer.case.patient import Patient
from brats_viewer.core.errors import InputError
from brats_viewer.runtime.files import write_paths
from brats_viewer.runtime.paths import case_file, data_folder
from brats_viewer.store.database import StoreError
from brats_viewer.store.patient_encoding import decode_patient, encode_patient

FORMAT_VERSION = 1
_WAIT_SECONDS = 10


def patients_folder() -> Path:
    return data_folder() / "patients"


def patient_of(key: str) -> Patient | None:
    """The patient whose visit the case `key` is, if any. Raises `StoreError` when the record cannot be read."""
    pointer = _pointer(key)
    with _reading(pointer):
        patient = _read(pointer.read_text()) if pointer.exists() else None
    return patient if patient and key in patient.keys else None


def change_patient(patient_id: str, change: Callable[[Patient], Patient]) -> Patient:
    """Apply `change` to the record as it is on the disk, so that another window's entries stay, and store it."""
    with locked():
        patient = _read(patient_id)
        if patient is None:
            raise StoreError("This patient's visits are no longer linked.")
        changed = change(patient)
        write_patient(changed)
        return changed


def forget_patient_without_cases(key: str) -> None:
    """Delete the record of the deleted case `key` if it was the last. Otherwise its visit stays, to be seen missing."""
    with suppress(StoreError):
        patient = patient_of(key)
        if patient and not any(case_file(each).exists() for each in patient.keys):
            change_patient(patient.id, lambda patient: replace(patient, visits=()))


@contextmanager
def locked() -> Iterator[None]:
    """Hold it from reading a record to `write_patient`."""
    try:
        patients_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(patients_folder() / ".lock", timeout=_WAIT_SECONDS, mode=0o600):
            yield
    except Timeout:
        raise StoreError("Another window is changing a patient's visits. Try again.") from None
    except OSError as error:
        raise StoreError(f"The patient's visits cannot be stored: {error.strerror}.") from error


def write_patient(patient: Patient, absorbed: Patient | None = None) -> None:
    """`absorbed` is a record whose visits it has taken over. A record without visits is deleted.

    The order of the writes leaves every visit with a whole record, wherever a kill stops them.
    """
    before, taken_over = _read(patient.id), absorbed.keys if absorbed else []
    known = before.keys if before else []
    added = [key for key in patient.keys if key not in known and key not in taken_over]
    if any(patient_of(key) for key in added):
        raise StoreError("That visit is linked to another patient. Unlink it there first.")
    for key in added:
        _write(_pointer(key), patient.id)
    if patient.visits:
        _write(_record(patient.id), json.dumps({"format_version": FORMAT_VERSION, **encode_patient(patient)}))
    else:
        _record(patient.id).unlink(missing_ok=True)
    for key in taken_over:
        _write(_pointer(key), patient.id)
    if absorbed:
        _record(absorbed.id).unlink(missing_ok=True)
    for key in set(known) - set(patient.keys):
        _pointer(key).unlink(missing_ok=True)


def _read(patient_id: str) -> Patient | None:
    path = _record(patient_id)
    with _reading(path):
        if not path.exists():
            return None
        stored = json.loads(path.read_bytes())
        if stored["format_version"] <= FORMAT_VERSION:
            return decode_patient(stored)
    raise StoreError("This patient's visits were stored by a newer BraTS Viewer.")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except StoreError:
        raise
    except (OSError, ValueError, LookupError, TypeError, InputError) as error:
        raise StoreError(
            f"The record of this patient's visits cannot be read. It was left as it is, in {path}. "
            "Put back a copy from a backup, or delete that file and link the visits again."
        ) from error


def _write(path: Path, text: str) -> None:
    write_paths({path: text.encode()}, (), overwrite=True)


def _record(patient_id: str) -> Path:
    return patients_folder() / f"{patient_id}.json"


def _pointer(key: str) -> Path:
    return patients_folder() / f"{key}.patient"
