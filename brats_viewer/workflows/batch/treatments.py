"""A cohort's treatments, from a table with a row for each."""

from functools import partial
from pathlib import Path

from brats_viewer.case.patient import Treatment, TreatmentKind
from brats_viewer.core.errors import InputError
from brats_viewer.tables.cells import plain
from brats_viewer.tables.ids import ID_HEADINGS, match_rows
from brats_viewer.tables.reader import read_table
from brats_viewer.workflows.follow_up_entries import parse_day

_KINDS = {
    "surgery": TreatmentKind.SURGERY,
    "resection": TreatmentKind.SURGERY,
    "biopsy": TreatmentKind.BIOPSY,
    "radiotherapyend": TreatmentKind.RADIOTHERAPY,
    "drug": TreatmentKind.DRUG,
}


def read_treatments(path: Path, ids: list[str]) -> tuple[dict[str, tuple[Treatment, ...]], list[str]]:
    """By patient, from the columns `id`, `treatment`, `date` and optionally `name`; and notes on rows not used."""
    table = read_table(path, ID_HEADINGS)
    kind, date, name = table.find("treatment"), table.find("date"), table.find("name")
    if kind is None or date is None:
        raise InputError(f"{table.path.name} needs the columns id, treatment and date.")

    def treatment(row: int) -> Treatment:
        day = table.cell(row, date, partial(parse_day, option="the table"))
        return Treatment(table.cell(row, kind, _kind), day, table.cell(row, name, str))

    matches = match_rows(table, ids)
    strangers = ", ".join(list(dict.fromkeys(matches.strangers))[:10])
    notes = (
        [f"{table.path.name} has treatments of patients who are not in the cohort: {strangers}."] if strangers else []
    )
    return {patient: tuple(map(treatment, rows)) for patient, rows in matches.rows.items()}, notes


def _kind(text: str) -> TreatmentKind:
    if plain(text) not in _KINDS:
        raise InputError(f"'{text}' is not one of surgery, biopsy, radiotherapy end and drug.")
    return _KINDS[plain(text)]
