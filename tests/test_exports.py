import json
import os
import shutil
import subprocess
from dataclasses import replace

import highdicom as hd
import nibabel as nib
import numpy as np
import pydicom
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.label_schemes import SCHEMES
from brats_viewer.core.segmentation import Source
from tests.cases import STROKE, store_corrected
from tests.dicom_files import write_study
from tests.patients import LESION_RAS, centred_affine, make_patient, pdf_pages, read, save

DICOM_NAMES = ("segmentation.dcm", "measurements.dcm", "report.dcm")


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


def dicom_errors(folder):
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy (dicom3tools) is not installed")
    runs = [subprocess.run(["dciodvfy", folder / name], capture_output=True, errors="replace") for name in DICOM_NAMES]
    return [line for run in runs for line in run.stderr.splitlines() if line.startswith("Error")]


def assert_same_in_the_world(folder, mask):
    """Read by highdicom and nibabel alone."""
    segmentation, image = hd.seg.segread(folder / "segmentation.dcm"), nib.load(folder / mask)
    volume, labels = segmentation.get_volume(combine_segments=True), np.asarray(image.dataobj)
    to_mask = np.linalg.inv(image.affine) @ np.diag([-1, -1, 1, 1]) @ volume.affine
    for segment in segmentation.SegmentSequence:
        label = {"C113842": 4, "6574001": 1, "79654002": 2}[segment.segmented_property_type.value]
        places = nib.affines.apply_affine(to_mask, np.argwhere(volume.array == segment.SegmentNumber))
        np.testing.assert_allclose(places, places.round(), atol=0.01)
        assert (labels[*places.round().astype(int).T] == label).all()
    assert np.count_nonzero(volume.array) == np.count_nonzero(labels)


@pytest.mark.parametrize("enhanced", [False, True])
def test_dicom_objects_join_the_t1cs_study(tmp_path, enhanced):
    shape, turn = (63, 71, 20), Rotation.from_euler("xz", [12, 9], degrees=True).as_matrix()
    affine = centred_affine(shape, (0.8, 0.9, 2), turn)
    files = write_study(tmp_path / "in", shape, affine, enhanced=enhanced, PatientName="A^Ö")
    mask, out = save(tmp_path / "m.nii.gz", make_patient(shape, affine)[1], affine), tmp_path / "out"
    results = bv.analyze(tmp_path / "in", out, mask=mask)
    sources = {each.SOPInstanceUID: each for each in map(pydicom.dcmread, files["t1ce"])}
    t1c = next(iter(sources.values()))
    segmentation, measurements, document = made = [pydicom.dcmread(out / name) for name in DICOM_NAMES]
    for each in made:
        assert (each.StudyInstanceUID, each.PatientID, each.PatientName) == (t1c.StudyInstanceUID, "H-123", "A^Ö")
    for groups in segmentation.PerFrameFunctionalGroupsSequence:
        reference = groups.DerivationImageSequence[0].SourceImageSequence[0]
        source = sources[reference.ReferencedSOPInstanceUID]
        if enhanced:
            source = source.PerFrameFunctionalGroupsSequence[reference.ReferencedFrameNumber - 1].PlanePositionSequence[
                0
            ]
        assert groups.PlanePositionSequence[0].ImagePositionPatient == source.ImagePositionPatient
    assert_same_in_the_world(out, "segmentation_t1c.nii.gz")
    archived = " ".join(pdf_pages(document.EncapsulatedDocument[: document.EncapsulatedDocumentLength]))
    assert "Glioma MRI report" in archived
    assert "urvival" not in archived

    report = hd.sr.srread(out / "measurements.dcm").content
    groups = [*report.get_volumetric_roi_measurement_groups(), *report.get_image_measurement_groups()]
    numbers = {group.tracking_identifier: [each.value for each in group.get_measurements()] for group in groups}
    assert numbers["Enhancing tumour"] == [results.volumes.enhancing_ml]
    assert numbers["Whole tumour"] == [results.volumes.whole_ml]
    assert tuple(numbers["Lesion 1"]) == results.findings.lesions[0].diameters.lengths_mm
    ends = groups[-1].get_measurements()[0].referenced_coordinates[0].value
    np.testing.assert_allclose(ends.mean(axis=0), LESION_RAS * [-1, -1, 1], atol=2.5)
    assert groups[0].referenced_segment.referenced_sop_instance_uid == segmentation.SOPInstanceUID
    assert measurements.VerificationFlag == "UNVERIFIED"

    study = results.snapshot.study
    as_dicom, as_nifti = (bv.load_label_map(out / name, study) for name in (DICOM_NAMES[0], "segmentation_t1c.nii.gz"))
    np.testing.assert_array_equal(as_dicom.labels.full(study.grid.shape), as_nifti.labels.full(study.grid.shape))
    assert dicom_errors(out) == []


def test_the_segmentation_says_how_it_was_made(tmp_path):
    write_study(tmp_path / "in", StudyDate="2024.03.05", StudyTime="25:61", PatientSex="unknown", StudyInstanceUID="")
    case = bv.Case(bv.load_study(tmp_path / "in"))
    segmentation = bv.load_label_map(save(tmp_path / "m.nii.gz", make_patient()[1]), case.study)
    write_study(tmp_path / "other", PatientID="H-999")
    shutil.rmtree(tmp_path / "in")

    def kinds():
        bv.write_results(bv.compute_results(case.snapshot()), tmp_path / "out", overwrite=True)
        segments = pydicom.dcmread(tmp_path / "out" / "segmentation.dcm").SegmentSequence
        return [segment.SegmentAlgorithmType for segment in segments]

    assert kinds() == ["MANUAL"] * 3
    assert not bv.load_label_map(tmp_path / "out" / "segmentation.dcm", case.study).labels.values().any()
    case.mask.apply(STROKE)
    assert kinds() == ["MANUAL"]
    case.use(replace(segmentation, source=Source.MODEL))
    assert kinds() == ["AUTOMATIC"] * 3
    case.mask.apply(STROKE)
    case.sign("Dr\\ Zoë^=" + "ë" * 99)
    assert kinds() == ["SEMIAUTOMATIC"] * 3
    assert pydicom.dcmread(tmp_path / "out" / "measurements.dcm").VerificationFlag == "VERIFIED"

    shutil.copy(tmp_path / "out" / "segmentation.dcm", tmp_path / "other")
    other = bv.load_study(tmp_path / "other")
    with pytest.raises(bv.InputError, match="another patient"):
        bv.load_label_map(other.label_maps[0], other)
    assert dicom_errors(tmp_path / "out") == []


def test_the_upenn_study_as_dicom(real_data, tmp_path):
    results = bv.analyze(real_data / "raw" / "UPENN-GBM-00463_dicom.zip", tmp_path)
    assert_same_in_the_world(tmp_path, "segmentation_t1c.nii.gz")
    study = results.snapshot.study
    reopened = bv.load_label_map(tmp_path / "segmentation.dcm", study)
    np.testing.assert_array_equal(reopened.labels.full(study.grid.shape), results.snapshot.labels)
    assert dicom_errors(tmp_path) == []
