"""The names of patients in a de-identified batch. What leads back to the patients stays in the user's data folder."""

import hmac
import secrets
from pathlib import Path

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.files import write_files
from brats_viewer.runtime.paths import data_folder
from brats_viewer.tables.writer import csv_bytes


def pseudonym(patient_id: str) -> str:
    """The same in every batch of this user. A plain hash would not do: anyone could try all record numbers."""
    return f"patient-{_keyed(patient_id)}"


def write_key(out: Path, patients: dict[str, str]) -> Path:
    """The table from each pseudonym in `patients` to its id, for the batch in `out`."""
    name = f"{_keyed(str(out))}.csv"
    write_files(_folder(), {name: csv_bytes([("pseudonym", "id"), *patients.items()])}, (), overwrite=True)
    return _folder() / name


def _keyed(text: str) -> str:
    path = _folder() / "secret"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_files(path.parent, {path.name: secrets.token_bytes(32)}, (), overwrite=False)
        secret = path.read_bytes()
    except OSError as error:
        raise InputError(f"The secret behind the pseudonyms, {path}, cannot be used: {error.strerror}.") from error
    return hmac.new(secret, ascii(text).encode(), "sha256").hexdigest()[:12]


def _folder() -> Path:
    return data_folder() / "pseudonyms"
