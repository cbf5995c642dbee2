"""Analyse one patient of a batch."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from brats_viewer import __version__
from brats_viewer.case.results import Results, compute_results
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.folder import result_files
from brats_viewer.features.catalogue import CATALOGUE
from brats_viewer.features.radiomics.pyradiomics_run import run_pyradiomics
from brats_viewer.intake.identify.examinations import SeveralStudies
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.survival.estimate import Withheld
from brats_viewer.workflows.batch.follow_up import analyse_visits, dated_visits
from brats_viewer.workflows.batch.response_row import NO_RESPONSE
from brats_viewer.workflows.batch.row import lesion_rows, result_row
from brats_viewer.workflows.batch.task import Task, TaskOutcome
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.preparing import Entries, Stored, prepared_case

_FOLLOW_UP = "This is a follow-up visit, and the survival models hold only for the scan at diagnosis."


def analyse(task: Task, stored_elsewhere: Collection[str] | None = None) -> TaskOutcome | None:
    """A cluster's worker gets the fingerprints of the user's stored cases, and answers None for such a patient."""
    if task.options.version != __version__:
        raise InputError(f"The worker has BraTS Viewer {__version__}, not {task.options.version}.")
    stopwatch = Stopwatch()
    try:
        study = load_study(task.place, stopwatch=stopwatch, device=task.options.segmentation.device)
    except SeveralStudies:
        if visits := dated_visits(task.place):
            return analyse_visits(
                task, visits, partial(_analyse_visit, task, stored_elsewhere), stored_elsewhere is None
            )
        raise
    analysed = _analyse_visit(task, stored_elsewhere, study, task.clinical, stopwatch, False)
    return analysed[1] if analysed else None


def _analyse_visit(
    task: Task,
    stored_elsewhere: Collection[str] | None,
    study: Study,
    clinical: Clinical,
    stopwatch: Stopwatch,
    is_follow_up: bool,
) -> tuple[Results, TaskOutcome] | None:
    if study.fingerprint in (stored_elsewhere or ()):
        return None
    stored = Stored.READERS_WORK if stored_elsewhere is None else Stored.NOT_HERE
    survival = task.options.survival
    entries = Entries(clinical, survival.model, survival.hidden, survival.in_dicom)
    case = prepared_case(study, stored, partial(segment, study, task.options.segmentation), entries, stopwatch)
    results = compute_results(case.snapshot(), stopwatch=stopwatch)
    parameters = task.options.pyradiomics_params
    own = run_pyradiomics(study, case.mask.labels, parameters) if parameters else None
    shown = deidentified(results) if task.options.style.deidentify else results
    if is_follow_up and not survival.hidden:
        shown = replace(shown, survival=Withheld(_FOLLOW_UP))
    files = result_files(shown, task.options.style, stopwatch, own)
    lesions = [{"visit": 1, "tracked_lesion": row["lesion"], **row} for row in lesion_rows(shown)]
    return results, TaskOutcome([study.fingerprint], files, [_with_response_columns(result_row(shown))], lesions)


def _with_response_columns(row: dict[str, object]) -> dict[str, object]:
    """They go before the features, which run to over a thousand columns."""
    before = {name: value for name, value in row.items() if name not in CATALOGUE}
    return before | NO_RESPONSE | row
