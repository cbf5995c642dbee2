"""A process that is killed while it changes a patient's visits loses nothing that was stored."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from brats_viewer import load_label_map, load_study
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.journal import stored_case
from brats_viewer.store.patients import change_patient, patient_of
from brats_viewer.workflows.visits import link_visits, outline_visit
from tests.linking_until_killed import entering
from tests.response_cases import day
from tests.visit_files import write_visit


def test_killed_ten_times_it_keeps_every_link_entry_and_outline(tmp_path):
    first, middle, last = studies = [load_study(write_visit(tmp_path / str(mm), mm)) for mm in (7, 8, 9)]
    for study in studies:
        outline_visit(study, partial(load_label_map, study.label_maps[0], study, "brats2021"))
    outlines = [stored_case(study).mask.labels for study in studies]
    before = change_patient(link_visits(last, day(100), first, day(0)).id, entering(0))
    toggled, random = find_case(middle).key, np.random.default_rng(0)
    for _ in range(10):
        command = [sys.executable, "-m", "tests.linking_until_killed", last.folder, middle.folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]) as linker:
            line = linker.stdout.readline()
            time.sleep(random.uniform(0, 0.04))
            linker.kill()
            finished = int((line + linker.stdout.read()).split()[-1])
        patient = patient_of(before.keys[0])
        assert int(patient.treatments[0].name) in (finished, finished + 1)
        assert tuple(visit for visit in patient.visits if visit.key != toggled) == before.visits
        assert patient_of(before.keys[1]) == patient
        assert patient_of(toggled) == (patient if toggled in patient.keys else None)
    for study, labels in zip(studies, outlines, strict=True):
        np.testing.assert_array_equal(stored_case(study).mask.labels, labels)
