"""Patients, their features and their outcomes, from tables such as the official BraTS survival files."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Compartment, TumourVolumes
from brats_viewer.intake.identify.naming import clinical_from_id
from brats_viewer.survival.inputs import DEFINITIONS, FOCI, VOLUME_HEADINGS, VOLUME_INPUTS, Subject
from brats_viewer.tables.cells import is_blank, parse_yes_no, plain
from brats_viewer.tables.clinical import CLINICAL_FACTS, read_clinical
from brats_viewer.tables.columns import Columns
from brats_viewer.tables.ids import ID_HEADINGS
from brats_viewer.tables.outcomes import OUTCOME_FACTS, read_outcomes

_COHORT_HEADINGS = ("cohort", "hospital", "site", "centre", "center", "institution")
_TWICE_HEADING = "also_in_brats2020"
_CUT_OFF_HEADING = "volumes_at_least"
_MOST_NAMED = 100
_NEVER_FEATURES = {
    plain(heading)
    for headings in (ID_HEADINGS, DEFINITIONS, _COHORT_HEADINGS, *VOLUME_HEADINGS.values())
    for heading in headings
}
_ABOUT_THE_OUTCOME = re.compile(
    r"surviv|death|dead|died|deceased|censor|follow|alive|progression|\b(days|months|event|status|os|pfs|class|date)\b"
    r"|\b(p|probability) (short|mid|long)\b"
)
_CLINICAL_COLUMNS = {"age": "age_years"} | {
    name: name for name in ("resection", "postoperative", "diagnosis", "idh", "mgmt")
}


@dataclass(frozen=True, eq=False)
class Record:
    """`days` and `died` are None where no table tells. `twice` marks a person whom another cohort has too."""

    id: str
    subject: Subject
    days: float | None = None
    died: bool | None = None
    cohort: str = ""
    twice: bool = False


def read_ids(columns: Columns) -> list[str]:
    return columns.table.values(columns.require(*ID_HEADINGS), _parse_id)


def read_subjects(columns: Columns, ids: Sequence[str]) -> list[Subject]:
    """Each row's clinical entries, volumes and number of foci. Its id, among `ids`, may tell of earlier surgery."""
    table = columns.table
    foci: list[float | None] | None = None
    if (column := columns.find(FOCI)) is not None:
        foci = table.numbers(column)
    elif (column := columns.find("multifocal")) is not None:
        foci = [None if many is None else 1 + many for many in table.values(column, parse_yes_no)]
    cut_off = table.values(columns.find(_CUT_OFF_HEADING), parse_yes_no)
    volumes = zip(*(_millilitres(columns, compartment) for compartment in VOLUME_INPUTS), strict=True)
    return [
        Subject(
            _with_id(clinical, id),
            None if None in three else replace(TumourVolumes(*three), at_least=bool(cut_off[row])),
            {FOCI: foci[row]} if foci else {},
        )
        for row, (id, clinical, three) in enumerate(zip(ids, read_clinical(columns), volumes, strict=True))
    ]


def with_features(subjects: list[Subject], columns: Columns, features: dict[str, int]) -> list[Subject]:
    """`subjects`, each with its row's numbers in the columns `features`."""
    values = {name: columns.table.numbers(columns.use(column)) for name, column in features.items()}
    return [
        Subject(each.clinical, each.volumes, {name: its[row] for name, its in values.items()} | dict(each.features))
        for row, each in enumerate(subjects)
    ]


def read_records(columns: Columns, named_features: Sequence[str] = ()) -> list[Record]:
    """A record for each row. A column among `named_features` is a feature, whatever else it looks like."""
    table, ids = columns.table, read_ids(columns)
    cohorts = table.values(columns.find(*_COHORT_HEADINGS), str)
    twice = table.values(columns.find(_TWICE_HEADING), parse_yes_no)
    subjects, outcomes = read_subjects(columns, ids), read_outcomes(columns)
    features = _feature_columns(columns)
    for name in features.keys() & named_features:
        columns.use(features[name])
    columns.refuse_lookalikes([*CLINICAL_FACTS, *OUTCOME_FACTS])
    rows = zip(ids, with_features(subjects, columns, features), outcomes, cohorts, twice, strict=True)
    return [Record(id, subject, *outcome, cohort, bool(twice)) for id, subject, outcome, cohort, twice in rows]


def table_notes(columns: Columns) -> list[str]:
    """How the table was read. The hundreds of features in `batch`'s table are counted rather than named."""
    if len(columns.others()) < _MOST_NAMED:
        return columns.notes()
    from brats_viewer.features.catalogue import CATALOGUE

    return columns.notes(CATALOGUE)


def record_rows(records: list[Record]) -> Iterable[list[object]]:
    """A table that `read_records` reads back."""
    names = list(dict.fromkeys(name for record in records for name in record.subject.features))
    yield ["id", "cohort", "days", "event", *_CLINICAL_COLUMNS, _CUT_OFF_HEADING, *VOLUME_INPUTS.values(), *names]
    for record in records:
        clinical, inputs, features = record.subject.clinical, record.subject.inputs(), record.subject.features
        entries = [getattr(clinical, field) for field in _CLINICAL_COLUMNS.values()]
        entries.append(record.subject.volumes and record.subject.volumes.at_least)
        event = None if record.died is None else int(record.died)
        measured = [*map(inputs.get, VOLUME_INPUTS.values()), *map(features.get, names)]
        yield [record.id, record.cohort, record.days, event, *entries, *measured]


def _with_id(clinical: Clinical, id: str) -> Clinical:
    implied = clinical_from_id(id)
    return implied.amended(clinical) if implied.postoperative or implied.diagnosis else clinical


def _parse_id(text: str) -> str:
    if not text:
        raise InputError("The row has no id.")
    return text


def _millilitres(columns: Columns, compartment: Compartment) -> list[float | None]:
    table = columns.table
    for heading, per_ml in VOLUME_HEADINGS[compartment].items():
        if (column := columns.find(heading)) is not None:
            volumes = table.numbers(column)
            if any((volume or 0) < 0 for volume in volumes):
                raise InputError(f"{table.path.name} has a negative volume in '{heading}'. Leave an unknown one empty.")
            return [None if volume is None else volume / per_ml for volume in volumes]
    return [None] * len(table.rows)


def _feature_columns(columns: Columns) -> dict[str, int]:
    """Every other column of numbers that is not about the outcome."""
    table = columns.table
    repeats = {column for fact in CLINICAL_FACTS for column, _ in columns.giving(fact)}
    return {
        name: table.require(name)
        for column in columns.others()
        if not is_blank(name := table.header[column])
        and column not in repeats
        and plain(name) not in _NEVER_FEATURES
        and not _ABOUT_THE_OUTCOME.search(re.sub(r"[\W_]+", " ", name.casefold()))
        and table.holds_numbers(column)
    }
