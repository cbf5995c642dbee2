"""Links, enters and unlinks without end, as the window does, and prints each entry's number once it has been made."""

import sys
from itertools import count

from brats_viewer import load_study
from brats_viewer.case.patient import Patient, Treatment, TreatmentKind
from brats_viewer.runtime.progress import no_progress
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.patients import change_patient, patient_of
from brats_viewer.workflows import visits
from brats_viewer.workflows.linking import Links
from tests.response_cases import day


def entering(number):
    return lambda old: Patient(old.visits, (Treatment(TreatmentKind.DRUG, day(1), str(number)),), id=old.id)


if __name__ == "__main__":
    own, other = map(load_study, sys.argv[1:])
    patient, fit = patient_of(find_case(own).key), visits.align_visits(own, other)
    visits.align_visits = lambda *_: fit  # so that a kill is likely to come during a write
    for number in count(int(patient.treatments[0].name) + 1):
        links = Links()
        key = links.add(own, day(100), other, day(50), no_progress)
        if number % 2:
            links.undo()
        change_patient(patient.id, entering(number))
        print(number, flush=True)
        if patient_of(key):
            visits.unlink_visit(patient.id, key)
