"""Orientation, cut-off lesions, skulls and backgrounds, as the images show them."""

import csv
import json
from dataclasses import replace

import nibabel as nib
import numpy as np
import pydicom
import pytest
from scipy import ndimage
from scipy.spatial.transform import Rotation

from brats_viewer import Case, Clinical, Sequence, Withheld, analyze, brush, compute_results, load_label_map, load_study
from brats_viewer.core.geometry.boxes import bounding_box
from brats_viewer.core.geometry.orientation import to_lps
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.pose import Orientation
from brats_viewer.core.study import Scan
from brats_viewer.demo.phantom import AFFINE, generate_phantom
from brats_viewer.features.atlas.fit import fit_atlas
from brats_viewer.features.atlas.location import locate
from brats_viewer.features.atlas.pose import find_pose, upright_turn
from brats_viewer.intake.prepare.coverage import find_coverage
from brats_viewer.intake.prepare.head import on_zero_background, showing_skull
from brats_viewer.workflows.batch.row import result_row
from tests.dicom_files import write_study
from tests.patients import SEQUENCES, centred_affine, make_patient, pdf_pages, read, save, world_points

ROTATIONS = Rotation.create_group("O").as_matrix().round()


@pytest.fixture(scope="module")
def demo():
    return generate_phantom()


@pytest.fixture(params=["phantom", "real"])
def head(request, demo):
    """A study and its labels."""
    if request.param == "phantom":
        return load_study(request.getfixturevalue("phantom")), demo.labels
    folder = request.getfixturevalue("real_data") / "patients" / "Brats18_CBICA_AMH_1"
    study = load_study(folder)
    return study, load_label_map(next(folder.glob("*_seg.nii.gz")), study).labels.full(study.grid.shape)


def changed(head, change):
    """The study with its T1 alone, after `change` of each array."""
    study, labels = head
    t1, labels = (np.ascontiguousarray(change(array)) for array in (study.scans[Sequence.T1].array, labels))
    brain = t1 != 0
    coverage = find_coverage({Sequence.T1: t1}, brain, False, np.ones(3))
    scans = {Sequence.T1: Scan(t1, 0, 1, (0, 1), 1)}
    return replace(study, scans=scans, brain=brain, brain_box=bounding_box(brain), coverage=coverage), labels


def side_and_lobe(study, labels):
    """None where they are withheld."""
    t1, origin = study.scans[Sequence.T1].array, np.zeros(3, int)
    pose = find_pose(study)
    to_atlas = None if pose.in_doubt else fit_atlas(study.brain, t1, origin, t1.shape, pose, study.coverage.cuts)
    if to_atlas is None:
        return None
    location = locate(np.array(np.nonzero(np.isin(labels, (1, 4)))), to_atlas)
    return location.side, location.lobes[0]


def test_for_all_24_rotations_of_a_header_side_and_lobe_are_right_or_withheld(head):
    head = changed(head, lambda array: array[head[0].brain_box])
    right = side_and_lobe(*head)
    assert right[0] == "left"
    for rotation in ROTATIONS:
        affine = nib.affines.from_matvec(rotation) @ AFFINE
        found = side_and_lobe(*changed(head, lambda array, affine=affine: to_lps(Volume(array, affine)).array))
        assert found == (right if np.array_equal(rotation, np.eye(3)) else None)


@pytest.mark.parametrize("head", ["phantom"], indirect=True)
def test_a_tilted_head_and_partial_coverage_keep_their_side_and_lobe(head):
    head = changed(head, lambda array: np.pad(array[head[0].brain_box], 10))
    right, shape = side_and_lobe(*head), np.array(head[1].shape)
    upright = upright_turn(replace(head[0], pose=find_pose(head[0])))
    for degrees in ((35, 0, 0), (-25, 12, 15)):
        turn = Rotation.from_rotvec(degrees, degrees=True).as_matrix()
        offset = (shape - turn @ shape) / 2
        tilted = changed(head, lambda array, t=turn, o=offset: ndimage.affine_transform(array, t, o, order=0))
        assert side_and_lobe(*tilted) == right
        straightened = turn @ upright_turn(replace(tilted[0], pose=find_pose(tilted[0])))
        assert np.degrees(Rotation.from_matrix(upright.T @ straightened).magnitude()) < 4
    top = int(np.nonzero(np.isin(head[1], (1, 4)))[2].max()) + 1
    assert side_and_lobe(*changed(head, lambda array: array * (np.arange(shape[2]) < top))) == right


def test_a_head_that_faces_backwards_has_no_side_anywhere(demo, tmp_path):
    (folder := tmp_path / "patient").mkdir()
    for sequence, image in demo.images.items():
        save(folder / f"{sequence.value}.nii", image, np.eye(4))
    results = analyze(folder, tmp_path / "out", mask=save(tmp_path / "mask.nii", demo.labels, np.eye(4)))
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["location"] is result["lesions"][0]["location"] is None
    assert "does not lie as" in result["warnings"][0]
    assert not {"left", "right", "parietal", "frontal"} & set(result["findings"]["text"].split())
    directed = [value for name, value in results.features.items() if name.startswith("atlas") or "Centroid" in name]
    assert set(directed) == {None}
    page = pdf_pages(tmp_path / "out" / "report.pdf")[0]
    assert page.count("Head does not lie as the header says") >= 3
    assert not {"L", "R"} & set(page.split())
    assert "left is on the right" not in page


def small_patient(folder, change):
    """`change` takes a sequence's name and its array. Returns the arguments of `analyze`."""
    folder.mkdir()
    images, labels = make_patient()
    for name, image in images.items():
        save(folder / f"{name}.nii", change(name, image), centred_affine())
    mask = save(folder.parent / "mask.nii", change("mask", labels), centred_affine())
    return {"patient": folder, "mask": mask, "labels": "brats2021", "age": 60}


POINTS = world_points((48, 56, 40), centred_affine())
BELOW = POINTS[..., 2] < 5
CUTS = {
    "field of view": lambda _, array: array[:, :, :25],
    "zero-filled": lambda _, array: array * BELOW,
    "oblique": lambda _, array: array * (POINTS @ (-0.3, 0.2, 1) < 8),
    "blank slices": lambda _, array: array * (np.abs(POINTS[..., 2] - 5) > 1),
    "FLAIR alone": lambda name, array: array * BELOW if name == "flair" else array,
    "T1c alone": lambda name, array: array * BELOW if name == "t1ce" else array,
}
WHOLE = {
    "unchanged": lambda _, array: array,
    "cut elsewhere": lambda _, array: array * (POINTS[..., 2] > -8),
    "T1 alone": lambda name, array: array * BELOW if name == "t1" else array,
}


@pytest.mark.parametrize("way", [*CUTS, *WHOLE])
def test_a_lesion_is_cut_off_only_where_it_reaches_the_end_of_a_scan_that_matters(tmp_path, way):
    results = analyze(**small_patient(tmp_path / "patient", (CUTS | WHOLE)[way]))
    assert results.volumes.at_least is results.findings.lesions[0].cut_off is (way in CUTS)
    assert isinstance(results.survival, Withheld) is (way in CUTS)


def test_at_least_is_said_everywhere(tmp_path):
    results = analyze(out=tmp_path / "out", **small_patient(tmp_path / "patient", CUTS["FLAIR alone"]))
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert (result["volumes_at_least"], result["survival"], result_row(results)["volumes_at_least"]) == (
        True,
        None,
        True,
    )
    assert "Enhancing tumour amounts to at least" in result["findings"]["text"]
    assert "cut off where the FLAIR ends" in " ".join(result["warnings"])
    assert "Whole tumour at least 1.4 mL" in pdf_pages(tmp_path / "out" / "report.pdf")[0]
    with (tmp_path / "out" / "features.csv").open(encoding="utf-8-sig") as file:
        assert ["volumes_at_least", "1"] in csv.reader(file)


def test_at_least_follows_the_edits(tmp_path):
    given = small_patient(tmp_path / "patient", WHOLE["cut elsewhere"])
    case = Case(load_study(given["patient"]))
    case.clinical = Clinical(age_years=60)
    case.use(load_label_map(given["mask"], case.study, given["labels"]))
    before = compute_results(case.snapshot())
    case.mask.apply(brush(case.study.grid.shape, (24, 28, 13), (30, 28, 13), 3, 2))
    painted = compute_results(case.snapshot(), before)
    case.mask.undo()
    undone = compute_results(case.snapshot(), painted)
    assert [each.volumes.at_least for each in (before, painted, undone)] == [False, True, False]


@pytest.mark.parametrize("scale", [0.7, 1.0, 1.2])
def test_a_skull_is_seen_at_any_size(demo, scale):
    brain = np.pad(demo.images[Sequence.T1C][::2, ::2, ::2], 8)
    outside_mm = 2 * ndimage.distance_transform_edt(brain == 0)
    head = np.select([brain > 0, outside_mm <= 6, outside_mm <= 12], [brain, 40, 700])
    affine = np.diag([2 * scale] * 3 + [1])
    volumes = {Sequence.T1C: Volume(head, affine), Sequence.T1: Volume(brain, affine)}
    assert showing_skull(volumes) == {Sequence.T1C}


@pytest.mark.parametrize(
    "change",
    [lambda a: (a - 400) / 50, lambda a: a + 100, lambda a: np.where(a, a, -2000), lambda a: np.where(a, a, 4095)],
    ids=["normalised", "offset", "padded below", "padded above"],
)
def test_a_constant_background_is_background(change):
    image = make_patient()[0]["t1ce"]
    found = on_zero_background(Volume(change(image.astype(np.float32)), np.eye(4))).array
    np.testing.assert_allclose(found / found.max(), image / image.max(), atol=1e-5)


def test_a_normalised_brain_needs_no_stripping(demo, tmp_path):
    for name, image in zip(SEQUENCES, demo.images.values(), strict=True):
        save(tmp_path / f"{name}.nii", (image.astype(np.float32) - 500) / 120, AFFINE)
    study = load_study(tmp_path)
    assert (study.has_skull, study.warnings, study.pose.orientation) == (False, (), Orientation.CONFIRMED)
    np.testing.assert_array_equal(study.brain, demo.images[Sequence.T1] > 0)


@pytest.mark.parametrize(
    ("name", "orientation", "cut_off"),
    [
        ("identity_affine", Orientation.CONTRADICTED, False),
        ("head_turned_a_quarter", Orientation.CONTRADICTED, False),
        ("scans_end_inside_the_tumour", Orientation.CONFIRMED, True),
        ("normalised_background", Orientation.CONFIRMED, False),
    ],
)
def test_hard_inputs(real_data, tmp_path, monkeypatch, name, orientation, cut_off):
    monkeypatch.syspath_prepend(real_data)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    import hard_inputs

    getattr(hard_inputs, name)(tmp_path)
    study = load_study(tmp_path)
    assert (study.pose.orientation, study.has_skull, study.obstacle) == (orientation, False, None)
    if orientation is Orientation.CONFIRMED:
        labels = read(next(hard_inputs.PATIENT.glob("*_seg.nii.gz")))[:, :, : study.grid.shape[2]]
        assert study.coverage.cuts_off(np.array(np.nonzero(labels))) is cut_off


def test_dicom_measurements_of_a_cut_off_tumour_are_minima(tmp_path):
    shape, affine = (48, 56, 26), centred_affine()
    write_study(tmp_path / "in", shape, affine)
    mask = save(tmp_path / "mask.nii", make_patient(shape, affine)[1], affine)
    analyze(tmp_path / "in", tmp_path / "out", mask=mask, labels="brats2021")
    report = pydicom.dcmread(tmp_path / "out" / "measurements.dcm")
    assert "at least" in report.SeriesDescription
    values = [element.value for element in report.iterall()]
    assert values.count("Minimum") == values.count("NUM") > 0
