import csv
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import brats_viewer
from brats_viewer.cli import main
from brats_viewer.runtime import display
from brats_viewer.store.journal import Journal
from tests.patients import LESION_RAS, centre_in_world, centred_affine, pdf_pages, read, save, write_patient


def analyze(patient, *options, mask="case_seg.nii.gz", out="out"):
    words = ["analyze", patient, "--out", patient.parent / out, *(["--mask", patient / mask] if mask else []), *options]
    return main([str(word) for word in words])


def result_of(patient, out="out"):
    return json.loads((patient.parent / out / "result.json").read_text())


def test_the_files_of_analyze(patient):
    before = {path: path.read_bytes() for path in patient.iterdir()}
    assert analyze(patient, "--age", "62,5", "--resection", "GTR") == 0
    out, labels, result = patient.parent / "out", read(patient / "case_seg.nii.gz"), result_of(patient)
    assert {path.name for path in out.iterdir()} == {"segmentation.nii.gz", "features.csv", "result.json", "report.pdf"}
    assert {path: path.read_bytes() for path in patient.iterdir()} == before

    mask = nib.load(out / "segmentation.nii.gz")
    assert mask.get_data_dtype() == np.uint8
    np.testing.assert_array_equal(mask.affine, centred_affine())
    np.testing.assert_array_equal(mask.dataobj, labels)
    for region, values in {"whole": [1, 2, 4], "core": [1, 4], "enhancing": [4]}.items():
        assert result["volumes_ml"][region] == np.isin(labels, values).sum() / 1000
    assert result["patient"]["age_years"] == 62.5
    assert result["seconds"].keys() == {"read", "preprocess", "segment", "features", "survival", "report"}
    assert sum(result["survival"]["probabilities"].values()) == pytest.approx(1)
    features = {row["name"]: row["value"] for row in csv.DictReader((out / "features.csv").read_text().splitlines())}
    assert float(features["et_original_shape_VoxelVolume"]) == (labels == 4).sum()
    assert float(features["et_t1c_original_firstorder_Mean"]) > 300
    first_page, second_page, *_ = pdf_pages(out / "report.pdf")
    assert f"Whole tumour {result['volumes_ml']['whole']:.1f} mL" in first_page
    assert f"{result['survival']['p_alive_12_months']:.0%} alive at 12 months" in second_page
    assert "newly diagnosed glioblastoma" in second_page
    assert "Not a medical device" in first_page


def _truncate(patient):
    path = patient / "case_t2.nii.gz"
    path.write_bytes(path.read_bytes()[:5000])


def _shift(millimetres):
    def damage(patient):
        affine = centred_affine()
        affine[0, 3] += millimetres
        save(patient / "case_flair.nii.gz", read(patient / "case_flair.nii.gz"), affine)

    return damage


@pytest.mark.parametrize(
    ("damage", "options", "cause"),
    [
        (_truncate, [], "case_t2.nii.gz cannot be read: it is truncated"),
        (lambda p: (p / "case_t1.nii.gz").write_bytes(b""), [], "case_t1.nii.gz cannot be read"),
        (lambda p: (p / "case_t1.nii.gz").write_bytes(gzip.compress(b"text " * 999)), [], "not NIfTI"),
        (lambda p: [path.unlink() for path in p.glob("case_t1*")], [], "no T1c"),
        (lambda p: [path.unlink() for path in p.iterdir()], [], "is empty"),
        (lambda p: p.rename(p.with_name("moved")), [], "does not exist"),
        (lambda p: save(p / "case_t1.nii.gz", np.zeros((9, 9, 9), np.int16)), [], "blank"),
        (_shift(500), [], "do not overlap"),
        (_shift(35), [], "do not overlap"),
        (None, ["--t1c", "other.nii.gz"], "names no series"),
        (None, ["--age", "250"], "250 years is impossible"),
        (None, ["--age", "-4"], "-4 years is impossible"),
        (None, ["--age", "old"], "not a number of years"),
        (None, ["--mask", "absent.nii.gz"], "does not exist"),
        (None, ["--labels", "brats2023"], "needs --mask"),
        (None, ["--name", "\U0010fffd"], "font"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(patient, capsys, damage, options, cause):
    if damage:
        damage(patient)
    assert analyze(patient, *options, mask=None) == 2
    assert cause in capsys.readouterr().err
    assert not (patient.parent / "out").exists()


def test_results_are_replaced_only_on_request_and_inputs_never(patient, capsys):
    assert analyze(patient, "--age", "40") == 0
    assert analyze(patient, "--age", "70") == 2
    assert "--overwrite" in capsys.readouterr().err
    assert result_of(patient)["patient"]["age_years"] == 40
    assert analyze(patient, "--age", "70", "--overwrite") == 0
    assert result_of(patient)["patient"]["age_years"] == 70
    assert analyze(patient, "--overwrite", mask="../out/segmentation.nii.gz") == 2
    assert "input files" in capsys.readouterr().err


def test_a_failed_write_leaves_no_file(patient, monkeypatch, capsys):
    calls = []

    def fill_up(_):
        calls.append(1)
        if len(calls) == 3:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    assert analyze(patient) == 2
    assert "No space left" in capsys.readouterr().err
    assert not list((patient.parent / "out").iterdir())


def test_typed_markup_stays_text(patient):
    name = 'Zoë Σ Ж #read("x") *b* <i> $x$ \\ -- //'
    assert analyze(patient, "--name", name, "--diagnosis", "= [x]\nline") == 0
    page = pdf_pages(patient.parent / "out" / "report.pdf")[0]
    assert name in page
    assert "= [x] line" in page


def test_an_oblique_thick_scan_gets_both_masks_and_round_trips(tmp_path):
    shape, turn = (80, 90, 16), Rotation.from_euler("xz", [12, 9], degrees=True).as_matrix()
    affine = centred_affine(shape, (0.7, 0.7, 3), turn)
    patient = write_patient(tmp_path / "patient", shape, affine)
    assert analyze(patient) == 0
    fine, native = (tmp_path / "out" / name for name in ("segmentation.nii.gz", "segmentation_t1c.nii.gz"))
    np.testing.assert_allclose(nib.load(fine).header.get_zooms(), 1, atol=1e-5)
    np.testing.assert_allclose(nib.load(native).affine, affine, atol=1e-4)
    assert np.mean(read(native) == read(patient / "case_seg.nii.gz")) > 0.998
    np.testing.assert_allclose(centre_in_world(fine, 4), LESION_RAS, atol=0.6)
    assert analyze(patient, mask=fine, out="again") == 0
    assert (tmp_path / "again" / "features.csv").read_text() == (tmp_path / "out" / "features.csv").read_text()


def test_a_stored_correction_is_mentioned_and_left_alone(patient, capsys):
    journal = Journal(brats_viewer.load_study(patient))
    journal.begin()
    journal.case.mask.apply(brats_viewer.brush((48, 56, 40), (20, 20, 20), (20, 20, 20), 3, 2))
    journal.close()
    assert analyze(patient) == 0
    assert "stored correction, which is not used" in capsys.readouterr().out
    assert "stored correction" in result_of(patient)["warnings"][0]
    np.testing.assert_array_equal(brats_viewer.stored_case(journal.case.study).mask.labels, journal.case.mask.labels)


def test_analyze_stores_nothing(patient, home):
    assert analyze(patient) == 0
    assert not home.exists()


def test_the_demo_without_a_display(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(display, "has_display", lambda: False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    report = Path(printed.split("Report: ")[1].strip())
    result = json.loads(report.with_name("result.json").read_text())
    assert result["mask"]["source"] == "model"
    assert result["volumes_ml"]["enhancing"] > 5
    assert result["survival"]
    assert result["synthetic"]
    assert "SYNTHETIC" in printed
    assert all("SYNTHETIC PATIENT" in page for page in pdf_pages(report))
    assert b"SYNTHETIC" in nib.load(report.with_name("segmentation.nii.gz")).header["descrip"].item()
    assert "synthetic_patient,1" in report.with_name("features.csv").read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no libraries for Qt")
def test_a_missing_qt_library_is_named_with_its_command(monkeypatch, capsys):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(display, "_loads", lambda library: library != "libxcb-icccm.so.4")
    monkeypatch.setattr(display.shutil, "which", lambda _: None)
    assert main([]) == 2
    assert "sudo apt-get install libxcb-icccm4\n" in capsys.readouterr().err


def test_help_imports_nothing_slow():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "brats_viewer", "--help"], capture_output=True, text=True
    )
    assert "not a medical device" in run.stdout
    assert not {"numpy", "torch", "PySide6"} & {line.split("|")[-1].strip() for line in run.stderr.splitlines()}


def test_the_python_example_in_the_manual(phantom, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[1] / "docs" / "command-line-and-python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for example in manual.split("```python")[1:]:
        exec(example.split("```")[0].replace('"PATIENT"', repr(str(phantom))), {})
    automatic, corrected = (
        json.loads((tmp_path / name / "result.json").read_text()) for name in ("results", "corrected")
    )
    assert corrected["volumes_ml"]["oedema"] > automatic["volumes_ml"]["oedema"]
    assert corrected["mask"]["corrected_ml"] > 0
