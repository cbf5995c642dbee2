"""`brats-viewer batch`: every patient in a folder, with one table."""

import sys
from pathlib import Path

from brats_viewer.cli.model_options import chosen_model
from brats_viewer.cli.parsers import patient_parser
from brats_viewer.cli.report_options import add_pyradiomics_option, add_style_options, style_of
from brats_viewer.cli.survival_options import add_survival_options
from brats_viewer.cli.table_options import add_table_options, column_choices
from brats_viewer.core.errors import InputError

_ABOUT = """Analyse every patient in a folder, and write their files and one table, cohort.csv.
A folder with several dates is one patient, with a row and a response for each visit.
A reader's stored correction is used. The same command again resumes, and redoes only what has changed."""
_MOST_JOBS = 256


def main(words: list[str]) -> int:
    parser = patient_parser("batch", _ABOUT)
    add = parser.add_argument
    add("cohort", metavar="COHORT", type=Path, help="folder with a folder or zip for each patient")
    add("--out", metavar="DIR", type=Path, required=True, help="folder to write into; made if need be")
    add("--clinical", metavar="TABLE", type=Path, help="CSV or xlsx with an id column, and age, resection and so on")
    add("--overwrite", action="store_true", help="start afresh, replacing what DIR holds")
    add("--jobs", metavar="N", type=int, help="patients at a time; by default as many as cores and memory allow")
    add("--scheduler", metavar="ADDRESS", help="of a Dask cluster whose workers see COHORT at the same path")
    add("--treatments", metavar="TABLE", type=Path, help="id, treatment and date, for patients with several visits")
    add("--criteria", type=str.lower, choices=("2d", "volume"), help="how their response is measured; by default 2d")
    add_table_options(parser)
    add_survival_options(parser)
    add_pyradiomics_option(parser)
    add_style_options(parser)
    given = parser.parse_args(words)
    if given.jobs is not None and not 1 <= given.jobs <= _MOST_JOBS:
        raise InputError(f"--jobs has to be from 1 to {_MOST_JOBS}.")
    if not given.clinical and (given.column or given.ignore_column or given.recode):
        raise InputError("--column, --ignore-column and --recode are about a table, so they need --clinical.")
    from tqdm import tqdm

    from brats_viewer.features.radiomics.pyradiomics_run import check_parameters
    from brats_viewer.survival.library import checked_choice
    from brats_viewer.workflows.batch.run import plan_batch, run_batch
    from brats_viewer.workflows.batch.task import BatchOptions

    if parameters := given.pyradiomics_params and given.pyradiomics_params.expanduser().resolve():
        check_parameters(parameters)
    survival = checked_choice(given.survival_model, given.hide_survival, given.survival_in_dicom)
    plan = plan_batch(
        given.cohort,
        given.out,
        given.clinical,
        BatchOptions(chosen_model(given), survival, style_of(given), parameters, given.criteria),
        column_choices(given),
        given.treatments,
    )
    for note in plan.notes:
        print(note, flush=True)
    with tqdm(total=len(plan.tasks), unit="patient", smoothing=0.1) as bar:
        summary = run_batch(plan, given.scheduler, given.jobs, given.overwrite, bar.update)
    analysed = len(plan.tasks) - summary.kept - len(summary.failures)
    print(f"{analysed} analysed, {summary.kept} up to date already, {len(summary.failures)} failed.")
    print(f"Table: {summary.table}", flush=True)
    if summary.key:
        print(f"Who is who, not to be passed on with the results: {summary.key}")
    for patient, note in summary.notes.items():
        print(f"Note: {patient}: {note}", flush=True)
    for patient, cause in summary.failures.items():
        print(f"Failed: {patient}: {cause}", file=sys.stderr)
    return 2 if summary.failures else 0
