"""A patient of a batch whose folder holds several dates: each visit is analysed, and then they are compared."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from brats_viewer.case.patient import Method, Patient, Treatment
from brats_viewer.case.results import Results
from brats_viewer.case.summary import summary_of
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.export.comparison import comparison_files
from brats_viewer.intake.identify.assign import Choice
from brats_viewer.intake.visits import FoundVisit, SeveralPatients, visits_in
from brats_viewer.response.comparison import compare_visits
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.patients import patient_of
from brats_viewer.workflows.batch.response_row import response_row
from brats_viewer.workflows.batch.task import Task, TaskOutcome
from brats_viewer.workflows.comparing import VisitSeries
from brats_viewer.workflows.follow_up_entries import is_after_surgery
from brats_viewer.workflows.opening import load_study

AnalyseVisit = Callable[[Study, Clinical, Stopwatch, bool], tuple[Results, TaskOutcome] | None]


def dated_visits(place: Path) -> list[FoundVisit] | None:
    """None unless the examinations in `place` are one patient's, each on a date of its own."""
    try:
        visits = visits_in(place)
    except SeveralPatients:
        return None
    return visits if len({visit.date for visit in visits} - {None}) == len(visits) else None


def analyse_visits(task: Task, found: list[FoundVisit], analyse: AnalyseVisit, has_store: bool) -> TaskOutcome | None:
    """The files of each visit go into `visit-1` and so on. None where `analyse` answers None for any.

    With `has_store`, what the reader entered and signed in the window for these visits is used.
    """
    series, outcomes, record = VisitSeries(), [], None
    for number, each in enumerate(found):
        assert each.date
        stopwatch = Stopwatch()
        study = load_study(
            each.place, Choice(each.number), stopwatch=stopwatch, device=task.options.segmentation.device
        )
        visit = replace(series.align(study, each.date), key=find_case(study).key if has_store else study.fingerprint)
        if visit.key in series.summaries:
            raise InputError(f"The scans of {each.date} are a copy of an earlier visit's. Remove one of them.")
        record = record or (patient_of(visit.key) if has_store else None)
        # A table's age and state of surgery are of the first visit.
        clinical = replace(task.clinical, age_years=None) if number else task.clinical
        if is_after_surgery(each.date, task.treatments) or (number and not clinical.postoperative):
            clinical = replace(clinical, postoperative=is_after_surgery(each.date, task.treatments) or None)
        if (analysed := analyse(study, clinical, stopwatch, number > 0)) is None:
            return None
        series.add(visit, analysed[0].snapshot, summary_of(analysed[0]))
        outcomes.append(analysed[1])

    patient = _as_entered(Patient(tuple(series.visits), task.treatments), record, task.options.criteria)
    comparison = replace(compare_visits(patient, series.summaries), warnings=tuple(series.warnings))
    style = task.options.style
    files = {} if style.deidentify else comparison_files(comparison, series.snapshot_of, style)
    rows, lesion_rows = [], []
    for index, outcome in enumerate(outcomes):
        files |= {f"visit-{index + 1}/{name}": content for name, content in outcome.files.items()}
        dated = {} if style.deidentify else {"study_date": str(patient.visits[index].date)}
        rows.append(outcome.rows[0] | dated | response_row(comparison, index, style.deidentify))
        for row in outcome.lesion_rows:
            track = comparison.track_of(patient.keys[index], int(str(row["lesion"])))
            lesion_rows.append(row | {"visit": index + 1, "tracked_lesion": track and track.id})
    return TaskOutcome([outcome.fingerprints[0] for outcome in outcomes], files, rows, lesion_rows)


def _as_entered(patient: Patient, record: Patient | None, method: str | None) -> Patient:
    """With the window's `record` for the visits that it has. The batch's `method` goes before the record's."""
    if record:
        for visit in record.visits:
            if visit.key in patient.keys and visit.date == patient.visit(visit.key).date:
                patient = patient.changing_visit(visit.key, condition=visit.condition, signed=visit.signed)
        treatments = (*record.treatments, *_not_among(patient.treatments, record.treatments))
        patient = replace(patient, treatments=treatments, criteria=record.criteria, matches=record.matches)
    return replace(patient, criteria=replace(patient.criteria, method=Method(method))) if method else patient


def _not_among(treatments: Iterable[Treatment], known: Iterable[Treatment]) -> list[Treatment]:
    taken = {(each.kind, each.date) for each in known}
    return [each for each in treatments if (each.kind, each.date) not in taken]
