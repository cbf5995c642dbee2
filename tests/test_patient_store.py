"""Linking visits, and the patient's stored record."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import pytest

from brats_viewer import compute_results, load_label_map, load_study
from brats_viewer.case.patient import Condition, Criteria, Method, Mode, ResponseClass, Sighting, Status
from brats_viewer.case.summary import measure_visit, summary_of
from brats_viewer.cli import main
from brats_viewer.core.errors import InputError
from brats_viewer.core.segmentation import Source
from brats_viewer.response.alignment import HeadsDiffer
from brats_viewer.store import patients
from brats_viewer.store.catalogue import delete_case, find_case
from brats_viewer.store.database import StoreError
from brats_viewer.store.journal import Journal, stored_case
from brats_viewer.store.patients import change_patient, patient_of, patients_folder
from brats_viewer.workflows import visits
from brats_viewer.workflows.visits import link_visits, outline_visit, refresh_summary, stored_comparison, unlink_visit
from tests.patients import pdf_pages
from tests.response_cases import day, patient_with, responses, treatment
from tests.visit_files import write_visit


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    parent = tmp_path_factory.mktemp("visits")
    made = [(8, 0, (0, 0, 0)), (11, 0, (6, -4, 3)), (7, 0, (-5, 0, 2)), (9, 0, (0, 7, 0)), (8.5, 1, (0, 0, 0))]
    ids = [f"BraTS-GLI-0000{person}-00{number}" for number, (_, person, _) in enumerate(made)]
    return [load_study(write_visit(parent / name, *each, stem=name)) for name, each in zip(ids, made, strict=True)]


def store(*studies):
    for study in studies:
        outline_visit(study, partial(load_label_map, study.label_maps[0], study, "brats2021"))
    return [find_case(study).key for study in studies]


def linked(first, second):
    store(first, second)
    patient = link_visits(second, day(100), first, day(0))
    for study in (first, second):
        refresh_summary(study)
    return patient


def test_priors_are_offered_linked_and_unlinked(studies):
    first, second, *_, stranger = studies
    keys = store(first, second, stranger)
    assert [offer.case.key for offer in visits.offered_priors(second)] == keys[:1]
    assert patient_of(keys[0]) is None

    patient = link_visits(second, day(100), first, day(0))
    assert patient == patient_of(keys[0]) == patient_of(keys[1])
    assert patient.transform(keys[1], keys[0])[:3, 3] == pytest.approx((-6, 4, -3), abs=0.2)
    assert visits.offered_priors(second) == []

    assert unlink_visit(patient.id, keys[0]).keys == keys[1:2]
    assert patient_of(keys[0]) is None
    assert stored_case(first).mask.segmentation.source is Source.FILE


def test_a_link_that_cannot_be_right_stores_nothing(studies):
    first, second, *_, stranger = studies
    with pytest.raises(HeadsDiffer, match="do not match"):
        link_visits(first, day(0), stranger, day(100))
    with pytest.raises(InputError, match="same scans"):
        link_visits(first, day(0), first, day(100))
    with pytest.raises(InputError, match="same date"):
        link_visits(first, day(0), second, day(0))
    assert patient_of(find_case(first).key) is None


def test_two_records_join_in_one_space(studies):
    first, second, third, fourth, _ = studies
    early, late = link_visits(first, day(0), second, day(100)), link_visits(fourth, day(300), third, day(200))
    change_patient(late.id, lambda patient: replace(patient, treatments=(treatment("drug", 150),)))
    joined = link_visits(second, day(100), third, day(200))
    assert joined.keys == early.keys + late.keys
    assert joined.treatments == (treatment("drug", 150),)
    assert joined.transform(joined.keys[3], joined.keys[0])[:3, 3] == pytest.approx((0, -7, 0), abs=0.3)
    assert [patient_of(key) for key in joined.keys] == [joined] * 4


def test_a_patient_opens_from_summaries_and_a_stale_one_is_never_shown(studies):
    first, second, *_ = studies
    patient = linked(first, second)
    assert responses(stored_comparison(patient)) == "baseline PD"

    journal = Journal(first)
    journal.begin()
    assert responses(stored_comparison(patient)) == "baseline PD"
    journal.case.mask.replace(
        replace(journal.case.mask.segmentation, labels=stored_case(second).mask.segmentation.labels)
    )
    journal.close()
    assert responses(stored_comparison(patient)) == "baseline -"
    refresh_summary(visits.open_visit(patient.keys[0]).study)
    assert responses(stored_comparison(patient)) == "baseline SD"

    delete_case(patient.keys[0])
    assert stored_comparison(patient).visits[0].summary is None
    delete_case(patient.keys[1])
    assert not list(patients_folder().glob("[!.]*"))


def test_a_summary_is_the_same_from_results_and_never_from_old_ones(studies):
    first, second, *_ = studies
    store(first)
    case = stored_case(first)
    assert summary_of(compute_results(case.snapshot())) == measure_visit(case.snapshot()) == refresh_summary(first)
    store(second)
    unsaved = stored_case(second)
    unsaved.mask.replace(case.mask.segmentation)
    assert refresh_summary(second, compute_results(unsaved.snapshot())).volumes.enhancing_ml > 5


def test_all_that_the_reader_enters_is_stored_and_reaches_the_report(studies, tmp_path):
    patient = linked(*studies[:2])
    before, after = patient.keys
    entered = replace(
        patient.changing_visit(after, condition=Condition(2.5, Status.WORSE_OTHER_CAUSE, False, True)),
        treatments=(treatment("radiotherapy", -28),),
        criteria=Criteria(Method.VOLUME, Mode.MIXED, before, True),
    ).matching(Sighting(after, 1), Sighting(before, 1))
    signed = stored_comparison(entered).signature(after, "Dr #set *Ü*", ResponseClass.SD, False, "Necrosis $x$.")
    entered = entered.changing_visit(after, signed=signed)
    change_patient(patient.id, lambda _: entered)
    assert patient_of(before) == entered

    assert main(["compare", str(studies[0].folder), "--stored", "--out", str(tmp_path)]) == 0
    response = json.loads((tmp_path / "comparison.json").read_text())["visits"][1]["response"]
    assert (response["class"], response["proposed_class"], response["signed"]["holds"]) == ("SD", "PD", True)
    page = pdf_pages(tmp_path / "comparison.pdf")[0]
    assert "Signed by Dr #set *Ü*" in page
    assert "Necrosis $x$." in page


class Killed(BaseException):
    pass


def test_no_visit_loses_its_record_wherever_joining_is_cut_short(monkeypatch, tmp_path):
    early = patient_with(2, treatments=(treatment("drug", 5),))
    late = replace(patient_with(4), visits=patient_with(4).visits[2:])
    joined, write = early.joined_with(late, np.eye(4)), patients._write
    for writes in range(4):
        monkeypatch.setenv("BRATS_VIEWER_HOME", str(tmp_path / str(writes)))
        monkeypatch.setattr(patients, "_write", write)
        for patient in (early, late):
            with patients.locked():
                patients.write_patient(patient)

        def dying(*arguments, done=count(), writes=writes):  # noqa: B008
            if next(done) == writes:
                raise Killed
            write(*arguments)

        monkeypatch.setattr(patients, "_write", dying)
        with suppress(Killed):
            patients.write_patient(joined, absorbed=late)
        for patient in (early, late):
            assert all(patient_of(key) in (patient, joined) for key in patient.keys)
        monkeypatch.setattr(patients, "_write", write)
        for key in joined.keys:
            assert change_patient(patient_of(key).id, lambda patient: patient)
    assert patient_of("v3") == joined


@pytest.mark.parametrize(("content", "cause"), [("{", "cannot be read"), ('{"format_version": 2}', "newer")])
def test_a_record_that_cannot_be_read_is_left_alone(content, cause):
    patient = patient_with(2)
    with patients.locked():
        patients.write_patient(patient)
    (path := patients_folder() / f"{patient.id}.json").write_text(content)
    with pytest.raises(StoreError, match=cause):
        change_patient(patient.id, lambda patient: patient)
    assert path.read_text() == content
