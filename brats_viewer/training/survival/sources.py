"""Join tables and cohort folders into one list of patients, by their ids."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress
from brats_viewer.survival.inputs import Subject
from brats_viewer.tables.clinical import ID_HEADINGS
from brats_viewer.tables.ids import match_rows
from brats_viewer.tables.reader import read_table
from brats_viewer.workflows.survival_records import Record, read_records

if TYPE_CHECKING:
    from brats_viewer.training.survival.folders import Measuring

MOST_PATIENTS = 10_000

Tell = Callable[[str], None]
"""Hears what was left out or assumed."""


def table_files(sources: Sequence[Path]) -> list[Path]:
    """Those that are named; when only folders are, each one's survival file."""
    named = [source for source in sources if not source.is_dir()]
    return named or [_survival_file(folder) for folder in sources]


def joined_tables(paths: Sequence[Path], tell: Tell, ids: Sequence[str] = ()) -> list[Record]:
    """Ids are spelled as in `ids`. Where tables give a patient the same feature, each is named with its file."""
    tables = [_unique_records(path, tell, ids) for path in paths]
    givers = Counter((key, name) for table in tables for key, one in table.items() for name in one.subject.features)
    shared = {name for (_, name), count in givers.items() if count > 1}
    joined: dict[str, Record] = {}
    for path, table in zip(paths, tables, strict=True):
        prefix = path.name.split(".")[0]
        for key, record in table.items():
            features = {f"{prefix}:{n}" if n in shared else n: v for n, v in record.subject.features.items()}
            record = replace(record, subject=replace(record.subject, features=features))
            joined[key] = _merged(joined[key], record) if key in joined else record
    return list(joined.values())


def measured_records(
    tables: Sequence[Path], folders: Sequence[Path], measuring: "Measuring", jobs: int, tell: Tell, progress: Progress
) -> list[Record]:
    """Those with an outcome who are in the folders. A folder is their cohort unless a table says otherwise."""
    from brats_viewer.intake.cohort import patient_folders, patient_ids
    from brats_viewer.training.survival.folders import measure_all

    places: dict[str, tuple[Path, Path]] = {}
    for folder in folders:
        patients = patient_folders(folder)
        for id, patient in zip(patient_ids(folder, patients), patients, strict=True):
            if places.setdefault(id, (folder, patient))[1] != patient:
                raise InputError(f"The patient {id} is in two of the folders; one is {folder}.")
    known = [record for record in joined_tables(tables, tell, list(places)) if record.days is not None]
    found = [(record, *places[record.id]) for record in known if record.id in places]
    if not found:
        raise InputError(f"No patient's folder, such as {next(iter(places))}, is named like an id with a survival.")
    if len(found) < len(known):
        tell(f"Patients left out for want of a folder: {len(known) - len(found)}.")
    measured = []
    subjects = measure_all([patient for _, _, patient in found], measuring, jobs)
    for done, ((record, folder, _), subject) in enumerate(zip(found, subjects, strict=True), 1):
        progress("Measuring patients", done / len(found))
        if isinstance(subject, str):
            tell(f"Left out {record.id}: {subject}")
        else:
            subject = replace(subject, clinical=subject.clinical.amended(record.subject.clinical))
            measured.append(_merged(Record(record.id, subject), replace(record, cohort=record.cohort or str(folder))))
    return measured


def _survival_file(folder: Path) -> Path:
    for pattern in ("*", "*/*"):
        files = [p for p in folder.glob(pattern) if "survival" in p.name.casefold() and p.suffix in (".csv", ".xlsx")]
        if len(files) == 1:
            return files[0]
        if files:
            raise InputError(f"{folder} holds several survival files. Name the one to use after the folder.")
    raise InputError(f"{folder} holds no survival file such as survival_data.csv. Name one after the folder.")


def _unique_records(path: Path, tell: Tell, ids: Sequence[str]) -> dict[str, Record]:
    table = read_table(path, ID_HEADINGS)
    if len(table.rows) > MOST_PATIENTS:
        raise InputError(f"{path.name} has more than {MOST_PATIENTS:,} patients, which is too many to train on.")
    records = read_records(table)
    for id, rows in match_rows(table, list(ids)).rows.items():
        for row in rows:
            records[row] = replace(records[row], id=id)
    once = [record for record in records if not record.twice]
    if len(once) < len(records):
        tell(f"Patients left out as also in BraTS 2020: {len(records) - len(once)}.")
    unique: dict[str, Record] = {}
    for record in once:
        if unique.setdefault(record.id.casefold(), record) is not record:
            raise InputError(f"{path.name} has {record.id} twice, who could be trained on and tested. Keep one row.")
    return unique


def _merged(first: Record, second: Record) -> Record:
    """The first one's values, where it has them."""
    if None not in (first.days, second.days) and first.days != second.days:
        raise InputError(f"The tables disagree on the survival of {first.id}: {first.days:g} and {second.days:g} days.")
    one, other = first.subject, second.subject
    features = {**other.features, **one.features}
    subject = Subject(other.clinical.amended(one.clinical), one.volumes or other.volumes, features, one.image)
    days = second.days if first.days is None else first.days
    died = all(record.died for record in (first, second) if record.days is not None)
    return Record(first.id, subject, days, died, first.cohort or second.cohort)
