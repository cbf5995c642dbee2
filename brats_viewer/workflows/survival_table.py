"""Estimate survival for every row of a table."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.files import write_files
from brats_viewer.survival.curves import CLASSES, MILESTONE_MONTHS
from brats_viewer.survival.estimate import Withheld, estimates
from brats_viewer.survival.inputs import DEFINITIONS, FROM_VOLUMES, VOLUME_HEADINGS
from brats_viewer.survival.model import Model, SurvivalEstimate
from brats_viewer.tables.clinical import AGE, CLINICAL_FACTS
from brats_viewer.tables.columns import NO_CHOICES, ColumnChoices, Columns
from brats_viewer.tables.ids import read_patient_tables
from brats_viewer.tables.writer import csv_bytes
from brats_viewer.text import survival as survival_text
from brats_viewer.workflows.survival_records import read_ids, read_subjects, table_notes, with_features

MOST_ROWS = 200_000
HEADER = ("id", "class", "median_days", *(f"p_{name}" for name in CLASSES))
HEADER += ("lower_quartile_days", "upper_quartile_days", "model", "note")
_FIRST_COLUMNS = ",".join(HEADER).encode()  # as every release has written them
HEADER += ("class_probability", *(f"p_alive_{months}_months" for months in MILESTONE_MONTHS), "premise")
_ROWS_AT_ONCE = 2000


class Predicted(NamedTuple):
    """`counts` are of each class and of the 'withheld'. `notes` tell how the table was read."""

    counts: Counter[str]
    notes: list[str]


def predict_table(
    model: Model, path: Path, out: Path, overwrite: bool = False, choices: ColumnChoices = NO_CHOICES
) -> Predicted:
    """Write to `out` what `model` says about each row of the table at `path`, read as `choices` have it.

    Without `overwrite`, only earlier predictions are replaced.
    """
    [columns] = read_patient_tables([path], choices)
    ids, features = read_ids(columns), _needed_columns(model, columns)
    subjects = with_features(read_subjects(columns, ids), columns, features)
    columns.refuse_lookalikes(CLINICAL_FACTS)
    rows: list[list[object]] = []
    for start in range(0, len(subjects), _ROWS_AT_ONCE):
        rows += [_cells(model, estimate) for estimate in estimates(model, subjects[start : start + _ROWS_AT_ONCE])]
    content = csv_bytes([HEADER, *([id, *row] for id, row in zip(ids, rows, strict=True))])
    write_files(out.parent, {out.name: content}, [columns.table.path], overwrite or _is_ours(out))
    return Predicted(Counter(str(row[0] or "withheld") for row in rows), table_notes(columns))


def _needed_columns(model: Model, columns: Columns) -> dict[str, int]:
    table = columns.table
    if model.predictor.voxel_mm:
        raise InputError(f"The model '{model.name}' needs scans. Use it with 'brats-viewer batch --survival-model'.")
    if not 0 < len(table.rows) <= MOST_ROWS:
        raise InputError(f"{table.path.name} has {len(table.rows):,} patients. It should have 1 to {MOST_ROWS:,}.")
    if not columns.giving(AGE):
        table.require("age")
    for headings in VOLUME_HEADINGS.values() if FROM_VOLUMES & set(model.predictor.inputs) else ():
        table.require(*headings)
    return {name: columns.require(name) for name in model.measured_inputs if name not in DEFINITIONS}


def _cells(model: Model, estimate: SurvivalEstimate | Withheld) -> list[object]:
    if isinstance(estimate, Withheld):
        said = {"model": model.name, "note": f"Withheld. {estimate.reason}"}
        return [said.get(name) for name in HEADER[1:]]
    notes = survival_text.untested_sentences(estimate)
    if estimate.demonstration:
        notes.insert(0, "Only a demonstration of the method.")
    return [
        estimate.survival_class,
        estimate.median_days,
        *(round(estimate.probabilities[name], 8) for name in CLASSES),
        *estimate.quartile_days,
        model.name,
        " ".join(notes),
        *(chance and round(chance, 8) for chance in (estimate.class_probability, *estimate.alive.values())),
        survival_text.premise(estimate),
    ]


def _is_ours(out: Path) -> bool:
    """Whether the file is empty or holds earlier predictions, so that nothing is lost with it."""
    try:
        with out.open("rb") as stream:
            return stream.readline(1000) in (b"", _FIRST_COLUMNS + b"\n", csv_bytes([HEADER]))
    except OSError:
        return False
