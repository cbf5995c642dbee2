import json
import os

import numpy as np
import pytest
from PIL import Image

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.label_schemes import SCHEMES
from tests.cases import store_corrected
from tests.patients import LESION_RAS, pdf_pages, read


def export(*words):
    return main(["export", *map(str, words)])


def test_the_stored_case_is_exported(patient, tmp_path, capsys):
    case = store_corrected(patient, "A. Reader", clinical=bv.Clinical(age_years=55))
    files = {kind: tmp_path / f"a.{kind}" for kind in ("pdf", "csv", "json", "png")} | {"nifti": tmp_path / "a.nii"}
    assert export(patient, "--out", tmp_path / "all", *(w for k, path in files.items() for w in (f"--{k}", path))) == 0
    printed = capsys.readouterr().out
    assert all(f"Saved {path}" in printed for path in files.values())
    np.testing.assert_array_equal(read(files["nifti"]), case.mask.labels)
    assert "Signed off by A. Reader" in pdf_pages(files["pdf"])[0]
    assert files["csv"].read_bytes() == (tmp_path / "all" / "features.csv").read_bytes()
    features = json.loads(files["json"].read_text())["features"]
    assert features["ed_original_shape_VoxelVolume"] == (case.mask.labels == 2).sum()
    assert Image.open(files["png"]).width > 900

    assert export(patient, "--pdf", files["pdf"], "--csv", tmp_path / "new.csv") == 2
    assert not (tmp_path / "new.csv").exists()
    assert export(patient, "--pdf", files["pdf"], "--overwrite", "--age", "70") == 0
    assert "not signed off" in capsys.readouterr().out
    assert bv.stored_case(case.study).sign_off


def test_with_nothing_stored_the_model_runs(patient, tmp_path, home):
    assert export(patient, "--out", tmp_path / "out") == 0
    assert json.loads((tmp_path / "out" / "result.json").read_text())["mask"]["source"] == "model"
    assert not (home / "cases").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Say what to export"),
        (["--dicom", "d"], "did not come as DICOM"),
        (["--dicom", "d", "--deidentify"], "cannot be de-identified"),
        (["--rtstruct", "r.dcm"], "did not come as DICOM"),
        (["--slices", "d", "--deidentify"], "cannot be de-identified"),
        (["--csv", "x", "--margin", "5"], "needs --rtstruct"),
        (["--nifti", "m.txt"], "has to end in"),
        (["--csv", "x", "--json", "x"], "same file"),
        (["--csv", "x", "--slice", "0"], "needs --png"),
        (["--png", "x", "--slice", "41"], "from 1 to 40"),
        (["--nifti", "patient/case_t1.nii.gz", "--overwrite"], "input files"),
        (["--pdf", "patient/case_t1.nii.gz/x.pdf"], "is not a folder"),
    ],
)
def test_bad_requests_write_nothing(patient, tmp_path, monkeypatch, capsys, words, cause):
    store_corrected(patient)
    monkeypatch.chdir(tmp_path)
    assert export(patient, *words) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["patient"]


def test_a_read_only_place_is_named(patient, tmp_path, monkeypatch, capsys):
    allowed = os.access  # permissions do not bind root, who may be running this
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK and allowed(path, mode))
    assert export(patient, "--pdf", tmp_path / "new" / "a.pdf") == 2
    assert f"{tmp_path} is read-only" in capsys.readouterr().err


@pytest.mark.parametrize("scheme", [name for name in SCHEMES if name != "hdglio"])  # it has no value for necrosis
def test_each_label_scheme_opens_again(patient, tmp_path, scheme):
    case = store_corrected(patient)
    assert export(patient, "--nifti", tmp_path / "m.nii.gz", "--labels", scheme) == 0
    enhancing = {"brats2021": 4, "brats2015": 4, "deepbratumia": 1, "bratsped": 1}.get(scheme, 3)
    np.testing.assert_array_equal(read(tmp_path / "m.nii.gz") == enhancing, case.mask.labels == 4)
    reopened = bv.load_label_map(tmp_path / "m.nii.gz", case.study)
    np.testing.assert_array_equal(reopened.labels.full(case.study.grid.shape), case.mask.labels)


def test_meshes_are_closed_and_in_the_scans_world(patient, tmp_path):
    labels = store_corrected(patient).mask.labels
    assert export(patient, "--stl", tmp_path) == 0
    for part, values in {"enhancing": [4], "core": [1, 4], "whole": [1, 2, 4]}.items():
        facets = np.frombuffer((tmp_path / f"{part}.stl").read_bytes()[84:], [("v", "<f4", (4, 3)), ("a", "<u2")])
        corners = facets["v"][:, 1:].astype(float)
        assert np.linalg.det(corners).sum() / 6 == pytest.approx(np.isin(labels, values).sum(), rel=0.06)
        edges = {(*a, *b) for facet in corners for a, b in zip(facet, np.roll(facet, 1, axis=0), strict=True)}
        assert edges == {(*edge[3:], *edge[:3]) for edge in edges}
        if part == "core":
            np.testing.assert_allclose(corners.mean(axis=(0, 1)), LESION_RAS * [-1, -1, 1], atol=0.3)


def test_a_pyradiomics_file_is_run_and_its_table_does_not_outlive_it(patient, tmp_path):
    pytest.importorskip("radiomics")
    (tmp_path / "p.yaml").write_text("featureClass:\n  firstorder: [Mean]\n")
    mask, table = patient / "case_seg.nii.gz", tmp_path / "out" / "features_pyradiomics.csv"
    bv.analyze(patient, tmp_path / "out", mask=mask, pyradiomics_params=tmp_path / "p.yaml")
    mean = dict(line.split(",") for line in table.read_text().splitlines())["et_t1c_original_firstorder_Mean"]
    assert float(mean) == pytest.approx(read(patient / "case_t1ce.nii.gz")[read(mask) == 4].mean())
    bv.analyze(patient, tmp_path / "out", mask=mask, overwrite=True)
    assert not table.exists()
