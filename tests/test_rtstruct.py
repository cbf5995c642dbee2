import nibabel as nib
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import brats_viewer as bv
from brats_viewer.cli import main
from brats_viewer.core.geometry.contours import fill_contours, trace_contours
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.intake.label_maps.question import AmbiguousLabels
from brats_viewer.workflows.visits import outline_visit
from tests.dicom_files import write_study
from tests.dicom_readers import dice_in_the_world, dicom_errors, rasterised_by_plastimatch
from tests.patients import SHAPE, centred_affine, make_patient, read, world_points, write_patient

TURN = Rotation.from_euler("xyz", [17, -8, 11], degrees=True).as_matrix()
SAGITTAL = TURN @ [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
REGIONS = {
    "Enhancing tumour": [4],
    "Necrosis or non-enhancing": [1],
    "Oedema": [2],
    "Resection cavity": [5],
    "Tumour core": [1, 4],
    "GTV": [1, 4, 5],
}


def awkward_labels(study):
    """The patient's shells, and apart from them a cavity and a tube with a rod in it."""
    labels = make_patient(study.grid.shape, study.grid.affine)[1]
    points = world_points(study.grid.shape, study.grid.affine)
    labels[np.linalg.norm(points - (-8, -12, -3), axis=-1) < 4] = 5
    radius, is_along = np.linalg.norm(points[..., :2] - (9, -4), axis=-1), np.abs(points[..., 2]) < 5
    labels[is_along & ((radius < 2) | ((radius > 4.5) & (radius < 7)))] = 4
    return labels


def outlined(folder, **options):
    files = write_study(folder, **options)
    case = bv.Case(bv.load_study(folder))
    case.use(Segmentation(Source.MODEL, "unet", Packed.of(awkward_labels(case.study))))
    return case, files


def opened(path, study, labels=None):
    return bv.load_label_map(path, study, labels).labels.full(study.grid.shape)


@given(arrays(bool, (9, 11)))
def test_contours_hold_exactly_the_pixels_whether_united_or_subtracted(region):
    polygons = trace_contours(region)
    np.testing.assert_array_equal(fill_contours(polygons, region.shape), region)
    apart = [fill_contours([polygon], region.shape) for polygon in polygons]
    np.testing.assert_array_equal(sum(apart, np.zeros(region.shape)), region)


@pytest.mark.parametrize(
    ("shape", "spacing", "turn"),
    [(SHAPE, (1, 1, 1), None), ((63, 71, 20), (0.8, 0.9, 2), TURN), ((70, 50, 32), (0.8, 0.8, 1.5), SAGITTAL)],
    ids=["axial", "oblique", "oblique sagittal"],
)
def test_plastimatch_rasterises_the_contours_back(tmp_path, shape, spacing, turn):
    affine, out = centred_affine(shape, spacing, turn), tmp_path / "out"
    case, files = outlined(tmp_path / "in", shape=shape, affine=affine, FrameOfReferenceUID="2.25.7")
    outline_visit(case.study, lambda: case.mask.segmentation)
    words = ["--rtstruct", out / "r.dcm", "--margin", "5", "--nifti", out / "m.nii", "--on-t1c"]
    assert main(["export", *map(str, [tmp_path / "in", *words])]) == 0

    made = pydicom.dcmread(out / "r.dcm")
    assert [each.ROIName for each in made.StructureSetROISequence] == [*REGIONS, "GTV+5mm"]
    assert made.ApprovalStatus == "UNAPPROVED"
    sources = {each.SOPInstanceUID: each for each in map(pydicom.dcmread, files["t1ce"])}
    for contour in made.ROIContourSequence[0].ContourSequence:
        source = sources[contour.ContourImageSequence[0].ReferencedSOPInstanceUID]
        normal = np.cross(*np.reshape(source.ImageOrientationPatient, (2, 3)))
        assert np.abs((np.reshape(contour.ContourData, (-1, 3)) - source.ImagePositionPatient) @ normal).max() < 1e-3
    np.testing.assert_array_equal(opened(out / "r.dcm", case.study), opened(out / "m.nii", case.study))

    assert dicom_errors(out) == []
    images, mask = rasterised_by_plastimatch(out / "r.dcm", files["t1ce"][0].parent, out), nib.load(out / "m.nii")
    for name, values in REGIONS.items():
        dice = dice_in_the_world(images[name], np.isin(read(out / "m.nii"), values), mask.affine)
        assert dice >= 0.98


def test_the_margin_is_as_wide_as_asked_and_stays_inside_the_brain(tmp_path):
    case, _ = outlined(tmp_path / "in", enhanced=True)
    results, study, path = bv.compute_results(case.snapshot()), case.study, tmp_path / "r.dcm"
    assert bv.write_rtstruct(results, path, margin_mm=6.5) == []
    assert dicom_errors(tmp_path) == []
    made = pydicom.dcmread(path)
    (image,) = made.ROIContourSequence[0].ContourSequence[0].ContourImageSequence
    assert (image.ReferencedSOPInstanceUID, image.ReferencedFrameNumber) in [each[1:3] for each in study.dicom.slices]
    made.Manufacturer = "A planning system"
    made.save_as(path)
    with pytest.raises(AmbiguousLabels, match=r"7 'GTV\+6\.5mm'"):
        opened(path, study)
    distances = KDTree(np.argwhere(np.isin(case.mask.labels, REGIONS["GTV"]))).query(np.argwhere(np.ones(SHAPE)))[0]
    near = distances.reshape(SHAPE) <= 6.5
    assert (near & ~study.brain).any()
    np.testing.assert_array_equal(opened(path, study, "7=tumour,others=ignore") > 0, near & study.brain)

    for margin_mm in (-1, 0.5, 31, float("nan")):
        with pytest.raises(bv.InputError, match="Give 1 to 30 mm"):
            bv.write_rtstruct(results, tmp_path / "no.dcm", margin_mm=margin_mm)
    for labels, cause in ((2 * (case.mask.labels == 2), "no GTV"), (np.zeros(SHAPE), "Nothing")):
        case.use(Segmentation(Source.MODEL, "unet", Packed.of(labels.astype(np.uint8))))
        with pytest.raises(bv.InputError, match=cause):
            bv.write_rtstruct(bv.compute_results(case.snapshot()), tmp_path / "no.dcm", margin_mm=5 * labels.any())
    assert not (tmp_path / "no.dcm").exists()


def test_contours_from_elsewhere(tmp_path):
    case, _ = outlined(tmp_path / "in", affine=centred_affine(turn=TURN), enhanced=True, FrameOfReferenceUID="2.25.7")
    study, path = case.study, tmp_path / "r.dcm"
    bv.write_rtstruct(bv.compute_results(case.snapshot()), tmp_path / "own.dcm")

    def drawn(*circles, **attributes):
        """Axial circles of (radius, height) in a scan that is not the T1c, with explicit VR."""
        made, angles = pydicom.dcmread(tmp_path / "own.dcm"), np.linspace(0, 2 * np.pi, 60, endpoint=False)
        del made.ReferencedFrameOfReferenceSequence, made.ROIContourSequence[1:]
        del made.ROIContourSequence[0].ContourSequence[len(circles) :]
        for contour, (radius, height) in zip(made.ROIContourSequence[0].ContourSequence, circles, strict=True):
            points = np.column_stack([9 + radius * np.cos(angles), radius * np.sin(angles) - 8, height + 0 * angles])
            contour.ContourData = points.round(3).ravel().tolist()
        made.update(attributes)
        made.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
        pydicom.dcmwrite(path, made)
        return path

    tube = [(radius, height) for radius in (8, 4) for height in (-2.5, 0, 2.5, 5)]  # the hole is a contour of its own
    points = world_points(SHAPE, study.grid.affine)
    radius = np.linalg.norm(points[..., :2] - (-9, 8), axis=-1)
    expected, found = (
        (radius < 8) & (radius > 4) & (np.abs(points[..., 2] - 1.25) < 5),
        opened(drawn(*tube), study) == 4,
    )
    assert 2 * (expected & found).sum() / (expected.sum() + found.sum()) > 0.95

    with pytest.raises(bv.InputError, match="evenly spaced"):
        opened(drawn((5, 0), (5, 2), (5, 5), (5, 8), (5, 11), (5, 14)), study)
    with pytest.raises(bv.InputError, match="one scan of a head"):
        opened(drawn((1e7, 0), (5, 2)), study)
    with pytest.raises(bv.InputError, match="no closed contours"):
        opened(drawn(), study)
    with pytest.raises(bv.InputError, match="another patient"):
        opened(drawn(*tube, PatientID="H-999"), study)
    path.write_bytes(drawn(*tube).read_bytes().replace(b"2.25.7", b"2.25.8"))
    with pytest.raises(bv.InputError, match="other scans"):
        opened(path, study)
    whole = (tmp_path / "own.dcm").read_bytes()
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(bv.InputError, match="truncated"):
        opened(path, study)


def test_a_planning_systems_own_file(real_data, tmp_path):
    path = real_data / "dicom" / "VS-SEG-001_rtstruct.dcm"
    contours = [np.reshape(c.ContourData, (-1, 3)) for c in pydicom.dcmread(path).ROIContourSequence[0].ContourSequence]
    areas_mm2 = np.array([abs(np.cross(each, np.roll(each, 1, axis=0)).sum(axis=0)[2]) / 2 for each in contours])
    centre = np.average([each.mean(axis=0) for each in contours], axis=0, weights=areas_mm2) * [-1, -1, 1]
    for file in write_patient(tmp_path / "patient").iterdir():  # its images cannot be had, so a head is put round it
        image = nib.load(file)
        nib.save(
            nib.Nifti1Image(np.array(image.dataobj), nib.affines.from_matvec(np.eye(3), centre) @ image.affine), file
        )
    study = bv.load_study(tmp_path / "patient")
    with pytest.raises(AmbiguousLabels) as question:
        opened(path, study)
    assert [each.name for each in question.value.values] == ["TV", "Cochlea", "Vol2016", "*Skull"]
    spacing_mm = np.diff(np.unique([each[0, 2].round(2) for each in contours])).min()
    assert question.value.values[0].volume_ml == pytest.approx(areas_mm2.sum() * spacing_mm / 1000, rel=0.02)
    voxels = np.argwhere(opened(path, study, "1=enhancing,others=ignore") == 4)
    np.testing.assert_allclose(nib.affines.apply_affine(study.grid.affine, voxels.mean(axis=0)), centre, atol=1)
