"""What a sign-off covers, and that it is never lost unsaid."""

import csv
import json
from contextlib import closing
from dataclasses import fields, replace

import pytest

import brats_viewer as bv
from brats_viewer.case import results as results_module
from brats_viewer.cli import main
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region
from brats_viewer.core.remarks import KeyImage, Remarks
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.export.tables import result_content
from brats_viewer.segmentation.options import DEFAULT_OPTIONS
from brats_viewer.store import encoding
from brats_viewer.store.journal import Journal
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.training.survival.folders import Measuring, measure_all
from brats_viewer.workflows.batch.patient import analyse
from brats_viewer.workflows.batch.runners import LocalRunner
from tests.cases import outlined_case, store_corrected
from tests.patients import SHAPE, pdf_pages, write_patient


def content_of(case):
    return result_content(bv.compute_results(case.snapshot()))


def test_every_field_is_stored(patient):
    """A field that is added without its key fails here, rather than vanishing when the case is reopened."""
    labels = Packed.of(outlined_case(patient).mask.labels)
    segmentation = Segmentation(Source.MODEL, "net", labels, {Region.CAVITY: labels}, model_sha256="ab")
    image = KeyImage(2, 5, "T2", (0, 9), (1, 2, 3), 2.0, False, (((1, 2, 5), (6, 2, 5)),), "A caption")
    entries = {
        "clinical": bv.Clinical("A", 61.5, "gtr", False, "GBM", "wildtype", "methylated"),
        "remarks": Remarks("Comments", "Findings", "basis", (image,)),
        "survival_choice": SurvivalChoice("ann", hidden=True),
    }
    with closing(Journal(bv.load_study(patient))) as journal:
        journal.begin()
        journal.case.use(segmentation)
        for name, value in entries.items():
            setattr(journal.case, name, value)
        journal.case.sign("A. Reader")
        details = encoding.encode_details(journal._details())
    again = bv.stored_case(journal.case.study)
    assert {name: getattr(again, name) for name in entries} == entries
    assert (again.mask.segmentation, again.sign_off) == (segmentation, journal.case.sign_off)
    assert again.sign_off.numbers.model_sha256 == "ab"
    for value, stored in (
        (segmentation, encoding.encode_segmentation(segmentation, lambda _: 1)),
        (image, details["remarks"]["key_images"][0]),
        (again.sign_off.numbers, details["sign_off"]["numbers"]),
        *((getattr(again, name), details[name]) for name in ("clinical", "remarks", "survival_choice", "sign_off")),
    ):
        assert len(fields(value)) == len(stored), type(value)


def test_where_a_later_release_measures_otherwise_both_are_shown(patient, tmp_path, monkeypatch, capsys):
    case = store_corrected(patient, "A. Reader")
    before = content_of(bv.stored_case(case.study))
    assert before["sign_off"]["numbers_status"] == "same"
    assert not [warning for warning in before["warnings"] if "sign" in warning]
    signed_mm = list(before["lesions"][0]["diameters_mm"])

    def measure_otherwise(*arguments, measure=results_module.measure):
        measured = measure(*arguments)
        first, *others = measured.findings.lesions
        first = replace(
            first, enhancing=replace(first.enhancing, diameters=Diameters(25, (((0, 0), (31, 0)), ((5, 0), (5, 17)))))
        )
        return replace(measured, findings=replace(measured.findings, lesions=(first, *others)))

    monkeypatch.setattr(results_module, "measure", measure_otherwise)
    assert main(["export", str(patient), "--out", str(tmp_path / "out")]) == 0
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["sign_off"]["numbers_status"] == "different"
    assert result["sign_off"]["numbers"]["lesions"][0]["diameters_mm"] == signed_mm
    for text in (pdf_pages(tmp_path / "out" / "report.pdf")[0], capsys.readouterr().out):
        assert "signed {:.1f} × {:.1f} mm".format(*signed_mm) in text
        assert "now 31.0 × 17.0 mm" in text


def test_a_sign_off_without_numbers_does_not_cover_the_diameters(patient):
    case = outlined_case(patient)
    case.sign("A. Reader")
    case.sign_off = replace(case.sign_off, numbers=None)
    content = content_of(case)
    assert content["sign_off"]["numbers_status"] == "not kept"
    assert "are not signed" in content["warnings"][-1]


def test_a_withdrawn_sign_off_is_told_of_and_comes_back_with_undo(patient):
    with closing(Journal(store_corrected(patient, "A. Reader").study)) as journal:
        journal.begin()
        case = journal.case
        case.mask.apply(bv.brush(SHAPE, (9, 28, 20), (9, 28, 20), 2, 4))
        assert "no longer holds" in content_of(bv.stored_case(case.study))["warnings"][-1]
        case.mask.undo()
        assert bv.stored_case(case.study).sign_off.reader == "A. Reader"


@pytest.mark.parametrize(("signed_age", "kept", "said"), [(None, True, "not covered by it: age"), (50, False, "age")])
def test_a_batch_says_what_a_table_does_to_a_sign_off(tmp_path, monkeypatch, capsys, signed_age, kept, said):
    monkeypatch.setattr(LocalRunner, "analyse", lambda _, task: analyse(task))
    store_corrected(write_patient(tmp_path / "cohort" / "P1"), "A. Reader", clinical=bv.Clinical(age_years=signed_age))
    (tmp_path / "ages.csv").write_text("id,age\nP1,61\n")
    words = ["batch", tmp_path / "cohort", "--out", tmp_path / "out", "--clinical", tmp_path / "ages.csv"]
    assert main(list(map(str, words))) == 0
    (row,) = csv.DictReader((tmp_path / "out" / "cohort.csv").read_text().splitlines())
    assert (bool(row["signed_off"]), row["age"]) == (kept, "61.0")
    assert said in row["sign_off_note"]
    assert row["sign_off_note"] in capsys.readouterr().out
    assert row["sign_off_note"] in row["warnings"]


def test_survival_training_measures_the_readers_mask(patient):
    case = store_corrected(patient, clinical=bv.Clinical(idh="mutant"))
    (subject,) = measure_all([patient], Measuring(DEFAULT_OPTIONS), jobs=1)
    assert subject.volumes == case.mask.volumes != outlined_case(patient).mask.volumes
    assert subject.clinical.idh == "mutant"
