"""Patients, their features and their outcomes, from tables such as the official BraTS survival files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import Compartment, TumourVolumes
from brats_viewer.survival.inputs import DEFINITIONS, FOCI, VOLUME_INPUTS, Subject
from brats_viewer.tables.clinical import CLINICAL_COLUMNS, ID_HEADINGS, clinical_of, parse_yes_no
from brats_viewer.tables.reader import Table, is_blank, plain

DAYS_HEADINGS = (
    "days",
    "survival days",
    "survival",
    "overall survival",
    "os days",
    "os",
    "overall survival days",
    "survival from surgery days updated",
)
_DIED_HEADINGS = ("event", "died", "dead", "death", "deceased", "1-dead 0-alive", "survival status", "vital status")
_COHORT_HEADINGS = ("cohort", "hospital", "site", "centre", "center", "institution")
_TWICE_HEADING = "also_in_brats2020"
_KNOWN = {
    plain(heading)
    for headings in (ID_HEADINGS, DEFINITIONS, _COHORT_HEADINGS, *(names for names, _ in CLINICAL_COLUMNS.values()))
    for heading in headings
}
_ABOUT_THE_OUTCOME = re.compile(
    r"surviv|death|dead|died|deceased|censor|follow|alive|progression|\b(days|months|event|status|os|pfs|class|date)\b"
    r"|\b(p|probability) (short|mid|long)\b"
)
_LONGEST_DAYS = 36_500


@dataclass(frozen=True, eq=False)
class Record:
    """`days` is None when the outcome is not known. `twice` marks a person whom another cohort has too."""

    id: str
    subject: Subject
    days: float | None = None
    died: bool = True
    cohort: str = ""
    twice: bool = False


def volume_headings(compartment: Compartment) -> dict[str, int]:
    """With how many of each heading's unit make a mL."""
    names = (compartment.code, compartment.name.lower())
    return {VOLUME_INPUTS[compartment]: 1000} | {f"{name}_ml": 1 for name in names}


def read_ids(table: Table) -> list[str]:
    return table.values(table.require(*ID_HEADINGS), _parse_id)


def read_subjects(table: Table, features: dict[str, int]) -> list[Subject]:
    """`features` are the columns to read besides the clinical entries, the volumes and the number of foci."""
    columns = {name: table.numbers(column) for name, column in features.items()}
    if (column := table.find(FOCI)) is not None:
        columns[FOCI] = table.numbers(column)
    elif (column := table.find("multifocal")) is not None:
        columns[FOCI] = [None if many is None else 1 + many for many in table.values(column, parse_yes_no)]
    volumes = zip(*(_millilitres(table, compartment) for compartment in Compartment), strict=True)
    return [
        Subject(
            clinical_of(table, row),
            None if None in three else TumourVolumes(*three),
            {name: values[row] for name, values in columns.items()},
        )
        for row, three in enumerate(volumes)
    ]


def read_records(table: Table) -> list[Record]:
    ids = read_ids(table)
    cohorts = table.values(table.find(*_COHORT_HEADINGS), str)
    twice = table.values(table.find(_TWICE_HEADING), parse_yes_no)
    columns = zip(ids, read_subjects(table, _feature_columns(table)), _outcomes(table), cohorts, twice, strict=True)
    return [Record(id, subject, *outcome, cohort, bool(twice)) for id, subject, outcome, cohort, twice in columns]


def record_rows(records: list[Record]) -> Iterable[list[object]]:
    """A table that `read_records` reads back."""
    names = list(dict.fromkeys(name for record in records for name in record.subject.features))
    yield ["id", "cohort", "days", "event", "age", "resection", "mgmt", *VOLUME_INPUTS.values(), *names]
    for record in records:
        clinical, inputs, features = record.subject.clinical, record.subject.inputs(), record.subject.features
        entries = [clinical.age_years, clinical.resection, clinical.mgmt, *map(inputs.get, VOLUME_INPUTS.values())]
        yield [record.id, record.cohort, record.days, int(record.died), *entries, *map(features.get, names)]


def _parse_id(text: str) -> str:
    if not text:
        raise InputError("The row has no id.")
    return text


def _millilitres(table: Table, compartment: Compartment) -> list[float | None]:
    for heading, per_ml in volume_headings(compartment).items():
        if (column := table.find(heading)) is not None:
            volumes = table.numbers(column)
            if any((volume or 0) < 0 for volume in volumes):
                raise InputError(f"{table.path.name} has a negative volume in '{heading}'. Leave an unknown one empty.")
            return [None if volume is None else volume / per_ml for volume in volumes]
    return [None] * len(table.rows)


def _feature_columns(table: Table) -> dict[str, int]:
    """Every column of numbers that is neither read under its own name nor about the outcome."""
    known = _KNOWN | {plain(heading) for compartment in Compartment for heading in volume_headings(compartment)}
    return {
        name: table.require(name)
        for column, name in enumerate(table.header)
        if not is_blank(name)
        and plain(name) not in known
        and not _ABOUT_THE_OUTCOME.search(re.sub(r"[\W_]+", " ", name.casefold()))
        and table.holds_numbers(column)
    }


def _outcomes(table: Table) -> list[tuple[float | None, bool]]:
    column = table.find(*DAYS_HEADINGS)
    number = table.number_parser(column)

    def parse(text: str) -> tuple[float | None, bool]:
        alive = re.fullmatch(r"alive\s*\(\s*(\d+)\s*days\s+later\s*\)|>\s*(\d+)|(\d+)\s*\+", text.casefold())
        days = float(alive[alive.lastindex or 0]) if alive else number(text)
        if days is not None and not 0 <= days <= _LONGEST_DAYS:
            raise InputError(f"A survival of {text} days is impossible.")
        return days, not alive

    return [
        (None if died is None else days, bool(died) and not_marked_alive)
        for (days, not_marked_alive), died in zip(table.values(column, parse), _deaths(table), strict=True)
    ]


def _deaths(table: Table) -> list[bool | None]:
    """Without a column that tells, everybody has died."""
    if (column := table.find(*_DIED_HEADINGS)) is not None:
        return table.values(column, _parse_died)
    if (column := table.find("censored")) is not None:
        return [None if censored is None else not censored for censored in table.values(column, parse_yes_no)]
    column = table.find("status")  # which may be about anything
    if column is not None and any(re.match(r"\d|dead|deceased|alive", row[column].casefold()) for row in table.rows):
        return table.values(column, _parse_died)
    return [True] * len(table.rows)


def _parse_died(text: str) -> bool | None:
    word = plain(text)
    if word in ("dead", "died", "deceased"):
        return True
    if word in ("alive", "living", "censored", "losttofollowup", "deceaseduncertaindateofdeath"):
        return False
    return parse_yes_no(text)
