"""The synthetic patient with four visits, stored and linked as a reader would have left it."""

import shutil
from dataclasses import replace
from functools import partial

from brats_viewer.case.patient import Patient
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.study import Study
from brats_viewer.demo.follow_up import DEMO_TREATMENTS, DEMO_VISITS, FOLLOW_UP_ID, FOLLOW_UP_NAME, write_follow_up
from brats_viewer.intake.identify.assign import Choice
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.runtime.paths import data_folder
from brats_viewer.runtime.progress import Progress
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.patients import change_patient, patient_of
from brats_viewer.store.summaries import case_stamp
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.visits import link_visits, outline_visit


def load_demo_visits(progress: Progress) -> Study:
    """Its latest visit. The scans stay in the data folder; what was unlinked or deleted since is made again."""
    folder = data_folder() / "demo" / FOLLOW_UP_ID
    if not folder.exists():
        progress("Generating four synthetic visits", 0.0)
        unfinished = folder.with_name("unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        data_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
        write_follow_up(unfinished).rename(folder)

    def load(number: int) -> Study:
        study = replace(load_study(folder, Choice(number), progress), clinical=Clinical(FOLLOW_UP_NAME, 61))
        if case_stamp(find_case(study).key) is None:
            outline_visit(study, partial(load_label_map, DEMO_VISITS[number - 1].label_map(folder), study))
        return study

    latest = load(len(DEMO_VISITS))
    patient = patient_of(find_case(latest).key)
    if patient and len(patient.visits) >= len(DEMO_VISITS) and all(map(case_stamp, patient.keys)):
        return latest
    for number, visit in enumerate(DEMO_VISITS[:-1], 1):
        patient = link_visits(latest, DEMO_VISITS[-1].date, load(number), visit.date, progress)
    assert patient is not None
    change_patient(patient.id, _with_history)
    return latest


def _with_history(patient: Patient) -> Patient:
    conditions = {visit.date: visit.condition for visit in DEMO_VISITS}
    visits = tuple(replace(visit, condition=conditions.get(visit.date, visit.condition)) for visit in patient.visits)
    return replace(patient, visits=visits, treatments=DEMO_TREATMENTS)
