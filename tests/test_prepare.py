import json
import shutil

import nibabel as nib
import numpy as np
import pytest
import SimpleITK
from safetensors.numpy import load_file
from scipy import ndimage
from scipy.spatial.transform import Rotation

from brats_viewer import Case, InputError, Sequence, analyze, brush, compute_results, load_study, segment, write_results
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.intake.prepare.linknet import log_odds
from brats_viewer.intake.prepare.linknet_cpu import NumpyLayers
from brats_viewer.intake.prepare.linknet_gpu import TorchLayers
from brats_viewer.intake.prepare.register import Registration
from brats_viewer.intake.prepare.skull import WEIGHTS_FILE
from brats_viewer.store.journal import Journal
from tests.patients import AXIS_ORDERS, centred_affine, dice_by_region, pdf_pages, read, save


def moved(path, transform):
    """The head moves within the same grid, as between two scans. Cubic, since moving does not blur a scan."""
    image = nib.load(path)
    about_centre = nib.affines.from_matvec(np.eye(3), np.divide(image.shape, 2))
    matrix, values = about_centre @ transform @ np.linalg.inv(about_centre), image.get_fdata(dtype=np.float32)
    tissue = ndimage.affine_transform(values > 0, matrix, order=0)
    path.unlink()
    save(path, (ndimage.affine_transform(values, matrix).round().clip(1) * tissue).astype(np.int16), image.affine)


FIVE_MM_FIVE_DEGREES = nib.affines.from_matvec(Rotation.from_rotvec([0, 3, 4], degrees=True).as_matrix(), [4, 0, 3])


def writable_copy(source, folder):
    folder.mkdir()
    for path in source.iterdir():
        shutil.copyfile(path, folder / path.name)
    return folder


def volumes(results):
    return [results.volumes.whole_ml, results.volumes.core_ml, results.volumes.enhancing_ml]


def test_prepared_scans_are_left_untouched(phantom):
    study = load_study(phantom)
    assert study.preparation == ()
    for sequence, name in study.series.items():
        np.testing.assert_array_equal(study.scans[sequence].array, read(phantom / name))


@pytest.mark.parametrize(
    ("source", "name"), [("phantom", "flair"), ("real", "flair"), ("real", "t1ce"), ("real", "t2")]
)
def test_a_shifted_sequence_is_aligned(request, tmp_path, source, name):
    real = source == "real" and request.getfixturevalue("real_data") / "patients" / "BraTS2021_00005"
    original = real or request.getfixturevalue("phantom")
    folder = writable_copy(original, tmp_path / "shifted")
    moved(next(folder.glob(f"*_{name}.nii.gz")), FIVE_MM_FIVE_DEGREES)
    results = analyze(folder)
    assert any("aligned" in step for step in results.snapshot.study.preparation)
    assert volumes(results) == pytest.approx(volumes(analyze(original)), rel=0.03)


def test_a_real_patient_saved_in_other_ways_gives_the_same_volumes(real_data, tmp_path):
    source = real_data / "patients" / "BraTS2021_00008"
    scans = {name: nib.load(source / f"{source.name}_{name}.nii.gz") for name in ("t1", "t1ce", "t2", "flair")}
    ways = zip(
        scans.items(),
        ("T1 pre.nii", "T1+C.nrrd", "t2w.mha", "FLAIR.nii.gz"),
        ("f8", "u2", "i4", "f4"),
        (5, 17, 30, 44),
        strict=True,
    )
    for (_, image), name, dtype, order in ways:
        interim = save(
            tmp_path / "interim.nii", np.asarray(image.dataobj).astype(dtype), image.affine, AXIS_ORDERS[order]
        )
        SimpleITK.WriteImage(SimpleITK.ReadImage(interim), tmp_path / name)
        interim.unlink()
    assert volumes(analyze(tmp_path)) == volumes(analyze(source))


def test_another_patients_sequence_is_not_passed_on(real_data, tmp_path):
    folder = writable_copy(real_data / "patients" / "BraTS2021_00005", tmp_path / "mixed")
    shutil.copyfile(
        real_data / "patients" / "BraTS2021_00002" / "BraTS2021_00002_t2.nii.gz", next(folder.glob("*_t2.*"))
    )
    with pytest.raises(UnsureOfSequences, match="T2 could not be aligned"):
        load_study(folder)


def test_a_failed_registration_is_reported(phantom, tmp_path):
    folder = writable_copy(phantom, tmp_path / "noise")
    t2 = next(folder.glob("*_t2.nii.gz"))
    tissue = np.roll(read(t2) > 0, 6, axis=0)
    save(t2, (np.random.default_rng(0).integers(1, 900, tissue.shape) * tissue).astype(np.int16))
    with pytest.raises(UnsureOfSequences, match="T2 could not be aligned") as caught:
        load_study(folder)
    assert Sequence.T2 not in caught.value.suggestion


def test_a_failed_strip_is_reported_and_nothing_is_segmented(tmp_path):
    noise = np.random.default_rng(0).integers(1, 900, (60, 60, 50)).astype(np.int16)
    save(tmp_path / "t1c.nii", noise, centred_affine(noise.shape, (3, 3, 3)))
    study = load_study(tmp_path)
    assert "Removing the skull failed" in study.warnings[0]
    with pytest.raises(InputError, match="Removing the skull failed"):
        segment(study)


def test_without_t2_and_flair_oedema_and_survival_are_withheld(phantom, tmp_path):
    results = analyze(phantom, tmp_path, age=60, t2="none", flair="none")
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["volumes_ml"]["enhancing"] > 5
    assert (result["volumes_ml"]["whole"], result["volumes_ml"]["oedema"], result["survival"]) == (None, None, None)
    assert not (results.snapshot.labels == 2).any()
    page = " ".join(pdf_pages(tmp_path / "report.pdf"))
    assert all(text in page for text in ("no T2 and no FLAIR", "Whole tumour withheld", "oedema cannot be measured"))


def test_the_raw_dicom_study_agrees_with_its_publishers_version(real_data):
    raw, published = (
        analyze(real_data / "raw" / f"UPENN-GBM-00463_{name}").snapshot for name in ("dicom.zip", "preprocessed")
    )
    assert (raw.clinical.age_years, raw.study.sex, raw.study.date) == (65, "male", "2011-07-21")
    assert (raw.study.warnings, published.study.preparation) == ((), ())
    fixed, moving = (
        Volume(s.study.scans[Sequence.T1C].array * s.study.brain, s.study.grid.affine) for s in (published, raw)
    )
    transform = Registration(fixed).transform_of(moving, from_centres=True)

    def aligned(labels):
        return Volume(labels, transform @ moving.affine).on(fixed.grid, labels=True)

    dice = dice_by_region(aligned(raw.labels), published.labels)
    print(
        "Dice of masks",
        np.round(dice, 3),
        "and brains",
        dice_by_region(aligned(raw.study.brain.view("u1")), published.study.brain)[0],
    )
    assert (np.array(dice) >= (0.95, 0.93, 0.92)).all()


def test_the_thick_slice_study_round_trips_a_correction(real_data, tmp_path):
    folder = real_data / "raw" / "TCGA-FG-6692"
    case = Case(load_study(folder))
    case.use(segment(case.study))
    t1c, labels = case.study.scans[Sequence.T1C], case.mask.labels
    assert 15 < case.mask.volumes.whole_ml < 40
    assert t1c.array[labels == 4].mean() > t1c.mean + t1c.deviation
    case.mask.apply(brush(labels.shape, (80, 90, 95), (90, 100, 97), 3, 4))
    write_results(compute_results(case.snapshot()), tmp_path / "first")
    analyze(folder, tmp_path / "second", mask=tmp_path / "first" / "segmentation.nii.gz")
    assert (tmp_path / "first" / "features.csv").read_bytes() == (tmp_path / "second" / "features.csv").read_bytes()
    for name in ("segmentation.nii.gz", "segmentation_t1c.nii.gz"):
        first, second = (nib.load(tmp_path / run / name) for run in ("first", "second"))
        np.testing.assert_array_equal(first.affine, second.affine)  # only the first's header names a model
        np.testing.assert_array_equal(first.dataobj, second.dataobj)


@pytest.mark.parametrize("source", ["phantom", "real"])
def test_a_stored_raw_study_reopens_the_same_without_the_slow_steps(request, tmp_path, monkeypatch, source):
    if source == "real":
        folder = request.getfixturevalue("real_data") / "raw" / "TCGA-FG-6692"
    else:
        folder = writable_copy(request.getfixturevalue("phantom"), tmp_path / "shifted")
        moved(next(folder.glob("*_flair.nii.gz")), FIVE_MM_FIVE_DEGREES)
    journal = Journal(first := load_study(folder))
    journal.begin()
    journal.close()
    for slow_step in ("pipeline.Registration", "remote.find_brain"):
        monkeypatch.setattr(f"brats_viewer.intake.prepare.{slow_step}", lambda *_, **__: pytest.fail("done again"))
    again = load_study(folder)
    assert (again.preparation, again.warnings) == (first.preparation, first.warnings)
    np.testing.assert_array_equal(again.brain, first.brain)
    for sequence, scan in first.scans.items():
        np.testing.assert_array_equal(again.scans[sequence].array, scan.array)


def test_numpy_and_torch_strip_a_skull_alike():
    weights = {key[6:]: values.astype(np.float32) for key, values in load_file(WEIGHTS_FILE).items() if "brain." in key}
    image = (8 * ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(128,) * 3), 3) + 0.45).astype(np.float32)
    in_torch = log_odds(TorchLayers(weights, "cpu"), image)
    assert in_torch.std() > 1
    np.testing.assert_allclose(log_odds(NumpyLayers(weights), image), in_torch, atol=0.01)
