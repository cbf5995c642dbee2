"""Whose a stored case is, and what de-identified results may hold."""

import csv
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.remarks import Remarks
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.tables import result_content
from brats_viewer.runtime.paths import case_file
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.store.journal import Journal
from brats_viewer.workflows.batch.patient import analyse
from brats_viewer.workflows.batch.runners import LocalRunner
from brats_viewer.workflows.opening import load_stored_study
from tests import dicom_files
from tests.cases import STROKE, outlined_case, store_corrected
from tests.patients import pdf_pages, write_patient

write_study = partial(dicom_files.write_study, enhanced=True)  # a file for each series is quicker


def store(folder, choice=None, comments="A remark"):
    with closing(Journal(bv.load_study(folder, choice or bv.Choice()))) as journal:
        journal.begin()
        case = journal.case
        case.mask.apply(STROKE)
        case.remarks = Remarks(comments)
        case.sign("A. Reader")
    return case


def found(folder):
    return bv.stored_case(bv.load_study(folder))


def as_format_2(study):
    with closing(sqlite3.connect(case_file(study.fingerprint))) as database, database:
        details = json.loads(database.execute("SELECT content FROM details WHERE id = 1").fetchone()[0])
        for key in ("identity", "study_number", "series", "sign_off_withdrawn"):
            del details[key]
        del details["sign_off"]["numbers"]
        details["drawn_diameters"] = []
        database.execute("UPDATE details SET content = ? WHERE id = 1", [json.dumps(details)])
        database.execute("PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("change", "old_format"),
    [
        ({"PatientID": "P-9"}, False),
        ({"PatientName": "Anon"}, False),
        ({"StudyDate": "20000101"}, False),
        ({"StudyDate": "20000101"}, True),
    ],
)
def test_a_copy_as_another_patient_gets_the_outline_alone(tmp_path, change, old_format):
    write_study(tmp_path / "original")
    original = store(tmp_path / "original")
    if old_format:
        as_format_2(original.study)
    write_study(tmp_path / "copy", **change)
    copy = found(tmp_path / "copy")
    assert copy.study.fingerprint == original.study.fingerprint
    assert (copy.clinical, copy.remarks, copy.sign_off) == (copy.study.clinical, Remarks(), None)
    np.testing.assert_array_equal(copy.mask.labels, original.mask.labels)

    store(tmp_path / "copy", comments="Of the copy")
    moved = (tmp_path / "original").rename(tmp_path / "moved")
    assert [found(folder).remarks.comments for folder in (moved, tmp_path / "copy")] == ["A remark", "Of the copy"]
    assert found(moved).sign_off.reader == "A. Reader"


def test_where_a_folder_names_the_patient_a_copy_is_told_from_a_move(tmp_path):
    original = write_patient(tmp_path / "Smith")
    store_corrected(original, "A. Reader", clinical=bv.Clinical("Smith"))
    copy = found(shutil.copytree(original, tmp_path / "P-1"))
    assert (copy.clinical.name, copy.sign_off, copy.mask.segmentation.path) == ("", None, None)
    assert "case_seg" not in repr(copy.mask.segmentation.notes) + copy.mask.segmentation.name
    assert found(shutil.copytree(original, tmp_path / "backup" / "Smith")).clinical.name == "Smith"
    assert found(original.rename(tmp_path / "Smith, J")).sign_off


def test_scans_renamed_with_another_id_are_another_patient_even_without_the_original(tmp_path):
    store(write_patient(tmp_path / "BraTS2021_00001", stem="BraTS2021_00001"))
    shutil.rmtree(tmp_path / "BraTS2021_00001")
    assert found(write_patient(tmp_path / "BraTS2021_00002", stem="BraTS2021_00002")).sign_off is None


def test_an_old_case_pseudonymised_in_place_keeps_its_name_to_itself(tmp_path):
    write_study(tmp_path / "scans")
    as_format_2(store(tmp_path / "scans").study)
    shutil.rmtree(tmp_path / "scans")
    for paths in write_study(tmp_path / "scans", PatientName="").values():
        for path in paths:
            os.utime(path, (time.time() + 5,) * 2)
    assert found(tmp_path / "scans").clinical.name == ""


def test_a_listed_case_leads_to_its_own_scans(tmp_path):
    folder = tmp_path / "patient"
    write_study(folder / "first")
    write_study(folder / "second", seed=1, StudyDate="20240901")
    without_t2 = {bv.Sequence.T2: "none"}
    cases = [store(folder, bv.Choice(*choice)) for choice in ((1,), (2,), (2, without_t2))]
    listed = stored_cases()[::-1]
    assert [load_stored_study(each).fingerprint for each in listed] == [case.study.fingerprint for case in cases]
    shutil.rmtree(folder / "first")
    assert load_stored_study(listed[1]).fingerprint == cases[1].study.fingerprint
    with pytest.raises(bv.InputError, match="stored case"):
        load_stored_study(listed[0])


def test_no_age_over_89_can_be_worked_out(patient):
    case = outlined_case(patient)

    def shown(age):
        case.clinical = bv.Clinical(age_years=age)
        return result_content(deidentified(bv.compute_results(case.snapshot())))

    assert shown(90) == shown(93.4) == shown(104)
    assert shown(89) == shown(89.9)
    assert shown(89)["survival"]


def test_warnings_lose_the_names_that_they_quote(patient):
    study = bv.load_study(patient)
    study = replace(study, patient_id="H-123", warnings=("case_t2.nii.gz of H-123, 2024-03-05, is odd.",))
    results = deidentified(bv.compute_results(outlined_case(patient, bv.Case(study)).snapshot()))
    assert result_content(results)["warnings"][0] == "(withheld) of (withheld), (withheld), is odd."


def test_a_deidentified_batch(tmp_path, capsys, monkeypatch, home):
    monkeypatch.setattr(LocalRunner, "analyse", lambda _, task: analyse(task))
    cohort, out = tmp_path / "Secret cohort", tmp_path / "out"
    store_corrected(write_patient(cohort / "Secret-1"), "Dr Secret", remarks=Remarks("Secret"))
    (write_patient(cohort / "Secret-2", seed=1, stem="Secret") / "Secret_t2.nii.gz").write_bytes(b"\x1f\x8b")
    (tmp_path / "table.csv").write_text("id,name,age\nSecret-1,Secret,93.4\n")
    words = ["batch", str(cohort), "--out", str(out), "--clinical", str(tmp_path / "table.csv"), "--deidentify"]
    assert main(words) == 2
    assert "Failed: Secret-2: Secret_t2.nii.gz" in capsys.readouterr().err
    for path in filter(os.path.isfile, out.rglob("*")):
        content = " ".join(pdf_pages(path)).encode() if path.suffix == ".pdf" else path.read_bytes()
        assert b"Secret" not in content + bytes(path.relative_to(out))
    rows = {row["status"]: row for row in csv.DictReader((out / "cohort.csv").read_text().splitlines())}
    assert [rows["ok"][name] for name in ("age", "signed_off", "survival_median_days")] == ["90", "yes", ""]
    (key,) = home.glob("pseudonyms/*.csv")
    assert f"{rows['ok']['id']},Secret-1" in key.read_text()
    assert (out / rows["ok"]["id"] / "report.pdf").exists()
    assert main(words) == 2
    assert "1 up to date" in capsys.readouterr().out

    assert main([*words[:-1], "--overwrite"]) == 2
    assert main([*words, "--overwrite"]) == 2
    assert "holds identified results" in capsys.readouterr().err
