"""Join tables and cohort folders into one list of patients, by their ids."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress
from brats_viewer.survival.inputs import FOCI, Subject
from brats_viewer.tables.columns import NO_CHOICES, ColumnChoices, Columns
from brats_viewer.tables.ids import match_rows, read_patient_tables
from brats_viewer.tables.outcomes import DURATION, EVENT
from brats_viewer.workflows.survival_records import Record, read_records, table_notes

if TYPE_CHECKING:
    from brats_viewer.training.survival.folders import Measuring

MOST_PATIENTS = 10_000
_MOST_NAMED = 10

Tell = Callable[[str], None]
"""Hears what was left out or assumed."""


def table_files(sources: Sequence[Path]) -> list[Path]:
    """Those that are named; when only folders are, each one's survival file."""
    named = [source for source in sources if not source.is_dir()]
    return named or [_survival_file(folder) for folder in sources]


def joined_tables(
    paths: Sequence[Path],
    tell: Tell,
    ids: Sequence[str] = (),
    choices: ColumnChoices = NO_CHOICES,
    named_features: Sequence[str] = (),
) -> list[Record]:
    """A record for each patient in the tables at `paths`, read as `choices` and `named_features` have them.

    Ids are spelled as in `ids`, or else as in the first table that has them.
    """
    sources = read_patient_tables(paths, choices)
    tables: list[dict[str, Record]] = []
    for columns in sources:
        known = list(ids) or list({record.id: None for table in tables for record in table.values()})
        tables.append(_unique_records(columns, tell, known, named_features))
    joined: dict[str, Record] = {}
    for table in _told_apart(paths, tables):
        for key, record in table.items():
            joined[key] = _merged(joined[key], record) if key in joined else record
    return _with_deaths(joined, sources, tables, tell)


def left_out(tell: Tell, reason: str, ids: Sequence[str]) -> None:
    """Say who is not trained on, and why."""
    if len(ids):
        more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
        tell(f"Patients left out {reason}: {len(ids)} ({', '.join(ids[:_MOST_NAMED])}{more}).")


def measured_records(
    records_of: Callable[[list[str]], list[Record]],
    folders: Sequence[Path],
    measuring: "Measuring",
    jobs: int,
    tell: Tell,
    progress: Progress,
) -> list[Record]:
    """Those with an outcome who are in the folders. A folder is their cohort unless a table says otherwise.

    `records_of` gives the tables' records, with their ids spelled as the folders' are.
    """
    from brats_viewer.intake.cohort import patient_folders, patient_ids
    from brats_viewer.training.survival.folders import measure_all

    places: dict[str, tuple[Path, Path]] = {}
    for folder in folders:
        patients = patient_folders(folder)
        for id, patient in zip(patient_ids(folder, patients), patients, strict=True):
            if places.setdefault(id, (folder, patient))[1] != patient:
                raise InputError(f"The patient {id} is in two of the folders; one is {folder}.")
    known = [record for record in records_of(list(places)) if record.days is not None]
    found = [(record, *places[record.id]) for record in known if record.id in places]
    if not found:
        raise InputError(f"No patient's folder, such as {next(iter(places))}, is named like an id with a survival.")
    left_out(tell, "for want of a folder", [record.id for record in known if record.id not in places])
    left_out(tell, "for want of a survival", sorted(places.keys() - {record.id for record in known}))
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


def _unique_records(columns: Columns, tell: Tell, ids: list[str], named_features: Sequence[str]) -> dict[str, Record]:
    name = columns.table.path.name
    if len(columns.table.rows) > MOST_PATIENTS:
        raise InputError(f"{name} has more than {MOST_PATIENTS:,} patients, which is too many to train on.")
    matches = match_rows(columns.table, ids)
    columns.use(matches.column)
    records = read_records(columns, named_features)
    for note in table_notes(columns):
        tell(note)
    for id, rows in matches.rows.items():
        for row in rows:
            records[row] = replace(records[row], id=id)
    left_out(tell, "as also in BraTS 2020", [record.id for record in records if record.twice])
    unique: dict[str, Record] = {}
    for record in records:
        if not record.twice and unique.setdefault(record.id.casefold(), record) is not record:
            raise InputError(f"{name} has {record.id} twice, who could be trained on and tested. Keep one row.")
    return unique


def _told_apart(paths: Sequence[Path], tables: list[dict[str, Record]]) -> list[dict[str, Record]]:
    """Tables of mostly the same patients that differ under one heading measure different things, such as two scans.

    The features that they share are named with their files. Otherwise a heading means the same in every table.
    """
    renamed: list[set[str]] = [set() for _ in tables]
    for (first, one), (second, other) in combinations(enumerate(tables), 2):
        pairs = [(one[key], other[key]) for key in one if key in other]
        if not pairs:
            continue
        shared = (pairs[0][0].subject.features.keys() & pairs[0][1].subject.features.keys()) - {FOCI}
        differing = (
            (a.id, name)
            for a, b in pairs
            for name in sorted(shared)
            if _differ(a.subject.features[name], b.subject.features[name])
        )
        if example := next(differing, None):
            if 2 * len(pairs) <= max(len(one), len(other)):
                raise InputError(
                    f"{paths[first].name} and {paths[second].name} both have {example[0]}, and disagree on "
                    f"'{example[1]}'. Keep one row, or rename the column if it holds something else."
                )
            renamed[first] |= shared
            renamed[second] |= shared
    stems = [path.name.split(".")[0] for path in paths]
    prefixes = [stem if stems.count(stem) == 1 else str(path) for stem, path in zip(stems, paths, strict=True)]
    return [
        {key: _prefixed(record, prefix, names) for key, record in table.items()}
        for table, prefix, names in zip(tables, prefixes, renamed, strict=True)
    ]


def _prefixed(record: Record, prefix: str, names: set[str]) -> Record:
    features = {f"{prefix}:{name}" if name in names else name: value for name, value in record.subject.features.items()}
    return replace(record, subject=replace(record.subject, features=features))


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other


def _with_deaths(
    joined: dict[str, Record], sources: list[Columns], tables: list[dict[str, Record]], tell: Tell
) -> list[Record]:
    """A survival counts as ended by death, as in the BraTS files, unless a table was to say so and does not."""
    asked: set[str] = set()
    for columns, table in zip(sources, tables, strict=True):
        if columns.giving(EVENT):
            asked.update(table)
            for other_columns, other in zip(sources, tables, strict=True):
                completes = not columns.giving(DURATION) or 2 * len(table.keys() & other.keys()) > len(table)
                if completes and other_columns.giving(DURATION):
                    asked.update(other)
    assumed = {key for key, record in joined.items() if record.days is not None and record.died is None} - asked
    if assumed:
        tell(f"No column says who is alive, so {len(assumed)} patients count as having died at their survival.")
    return [replace(record, died=True) if key in assumed else record for key, record in joined.items()]


def _merged(first: Record, second: Record) -> Record:
    """The first one's values, where it has them."""
    one, other = first.subject, second.subject
    for title, mine, theirs in (
        ("survival", first.days, second.days),
        ("death", first.died, second.died),
        ("IDH status", one.clinical.idh, other.clinical.idh),
        ("MGMT status", one.clinical.mgmt, other.clinical.mgmt),
    ):
        if _differ(mine, theirs):
            raise InputError(f"The tables disagree on the {title} of {first.id}: {mine} and {theirs}.")
    known = {name: value for name, value in one.features.items() if value is not None}
    features = {**one.features, **other.features, **known}
    subject = Subject(other.clinical.amended(one.clinical), one.volumes or other.volumes, features, one.image)
    days = second.days if first.days is None else first.days
    died = second.died if first.died is None else first.died
    return Record(first.id, subject, days, died, first.cohort or second.cohort)
