import gzip
import shutil

import nibabel as nib
import numpy as np
import pytest
import SimpleITK
from scipy import ndimage
from scipy.spatial.transform import Rotation

from brats_viewer import InputError, load_label_map, load_study
from brats_viewer.core.geometry.volume import Grid, Volume
from brats_viewer.core.study import Sequence
from brats_viewer.intake.label_maps.question import AmbiguousLabels
from tests.patients import AXIS_ORDERS, SHAPE, centred_affine, make_patient, read, save, write_patient


@pytest.mark.parametrize(
    "resave",
    [
        lambda path, array: save(path, array.astype(np.float64)),
        lambda path, array: save(path, array[..., None]),
        lambda path, array: save(path, array, order=AXIS_ORDERS[29]),
        lambda path, array: save(path, np.pad(array, 3)),
        lambda path, array: save(path, np.where(array == 0, np.nan, array).astype(np.float32)),
        lambda path, array: nib.save(nib.Nifti2Image(array, centred_affine()), path),
        lambda path, array: nib.save(nib.Nifti1Image(array, centred_affine(), nib.Nifti1Header(endianness=">")), path),
    ],
)
def test_a_sequence_saved_another_way_reads_the_same(patient, resave):
    flair = read(patient / "case_flair.nii.gz")
    resave(patient / "case_flair.nii.gz", flair)
    np.testing.assert_array_equal(load_study(patient).scans[Sequence.FLAIR].array, flair)


@pytest.mark.parametrize("extension", [".nrrd", ".nhdr", ".mha", ".mhd"])
@pytest.mark.parametrize("compressed", [False, True])
def test_nrrd_and_metaimage_as_itk_writes_them(tmp_path, extension, compressed):
    affine = centred_affine(spacing=(1, 1.1, 1.2), turn=Rotation.from_euler("xz", [9, 14], degrees=True).as_matrix())
    source, folder = write_patient(tmp_path / "nifti", affine=affine, order=AXIS_ORDERS[27]), tmp_path / "itk"
    folder.mkdir()
    for path in source.iterdir():
        SimpleITK.WriteImage(SimpleITK.ReadImage(path), folder / path.name.replace(".nii.gz", extension), compressed)
    expected = load_study(source)
    for place in (shutil.make_archive(folder, "zip", folder), folder.rename(tmp_path / "ïtk 患者")):
        study = load_study(place)
        np.testing.assert_allclose(study.grid.affine, expected.grid.affine, atol=1e-3)
        np.testing.assert_allclose(study.scans[Sequence.T2].array, expected.scans[Sequence.T2].array, atol=0.1)
        assert (
            load_label_map(study.label_maps[0], study).labels == load_label_map(expected.label_maps[0], expected).labels
        )


@pytest.mark.parametrize(("extension", "field"), [(".nrrd", b"space: "), (".mha", b"TransformMatrix")])
def test_nrrd_and_metaimage_without_orientation_or_cut_short(patient, extension, field):
    path = patient / f"case_t2{extension}"
    SimpleITK.WriteImage(SimpleITK.ReadImage(patient / "case_t2.nii.gz"), path)
    (patient / "case_t2.nii.gz").unlink()
    whole = path.read_bytes()
    for content, cause in (
        (whole.replace(field, b"#", 1), "no orientation"),
        (whole[:-9], "truncated"),
        (b"", "truncated"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            load_study(patient)


def test_a_four_channel_decathlon_file(patient, tmp_path):
    images, labels = make_patient()
    path = save(
        tmp_path / "BRATS_007.nii.gz", np.stack([images[name] for name in ("flair", "t1", "t1ce", "t2")], axis=-1)
    )
    study = load_study(path)
    assert (study.patient_id, study.fingerprint) == ("BRATS_007", load_study(patient).fingerprint)
    oedema_only = save(patient / "BRATS_007.nii.gz", (labels == 2).astype(np.uint8))
    assert load_label_map(oedema_only, study).labels.values().max() == 2


def test_scaled_values_are_read_as_nibabel_reads_them(patient):
    path = patient / "case_t2.nii.gz"
    nib.save(nib.Nifti1Image(read(path) * 0.37, centred_affine(), dtype=np.uint8), path)
    assert nib.load(path).dataobj.slope != 1
    np.testing.assert_allclose(load_study(patient).scans[Sequence.T2].array, read(path), rtol=1e-6)


def test_thick_slices_get_a_one_millimetre_grid(tmp_path):
    shape = (96, 112, 10)
    study = load_study(write_patient(tmp_path, shape, centred_affine(shape, (0.5, 0.5, 4))))
    assert study.grid.shape == SHAPE
    np.testing.assert_allclose(study.grid.affine, centred_affine(), atol=1e-6)


def _with_header(path, change):
    image = nib.Nifti1Image(read(path), centred_affine())
    change(image)
    nib.save(image, path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda image: image.set_sform(None, 0), "no orientation"),
        (lambda image: image.set_qform(centred_affine() * [-1, 1, 1, 1], 1), "mirror each other"),
        (lambda image: image.set_sform(centred_affine(spacing=(1000,) * 3)), "Check the voxel size"),
    ],
)
def test_untrustworthy_geometry_is_refused(patient, change, cause):
    _with_header(patient / "case_t1ce.nii.gz", change)
    with pytest.raises(InputError, match=cause):
        load_study(patient)


def test_a_huge_header_is_refused_before_reading(patient):
    header = nib.load(patient / "case_t1.nii.gz").header
    header.set_data_shape((3000, 3000, 3000))
    (patient / "case_t1.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(4)))
    with pytest.raises(InputError, match="too large"):
        load_study(patient)


def test_damage_that_only_the_checksum_shows(patient):
    path = patient / "case_t2.nii.gz"
    content = bytearray(gzip.compress(gzip.decompress(path.read_bytes()), compresslevel=0))
    content[30_000] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_study(patient)


def test_a_scan_stands_for_its_folder_but_another_file_does_not(patient):
    assert load_study(patient / "case_t2.nii.gz").folder == patient
    (patient / "notes.txt").touch()
    with pytest.raises(InputError, match="not a scan"):
        load_study(patient / "notes.txt")


def test_a_missing_sequence_is_told(patient):
    (patient / "case_t1.nii.gz").unlink()
    assert "no T1;" in load_study(patient).warnings[0]


def test_the_fingerprint_follows_content_only(patient, tmp_path):
    same = write_patient(tmp_path / "renamed", order=AXIS_ORDERS[13], stem="x")
    other = write_patient(tmp_path / "other" / "patient", seed=1)
    assert load_study(patient).fingerprint == load_study(same).fingerprint != load_study(other).fingerprint


class TestLabelMaps:
    labels = make_patient()[1]

    def load(self, patient, values, name="outline.nii.gz", scheme=None, **saving):
        return load_label_map(save(patient.parent / name, values, **saving), load_study(patient), scheme)

    @pytest.mark.parametrize("numbers", [(0, 1, 2, 0, 4), (0, 1, 2, 0, 3), (0, 2, 1, 0, 3), (0, 2, 3, 0, 1)])
    def test_the_images_settle_the_scheme(self, patient, numbers):
        segmentation = self.load(patient, np.take(numbers, self.labels).astype(np.float32))
        np.testing.assert_array_equal(segmentation.labels.full(SHAPE), self.labels)

    def test_colliding_schemes_are_asked_about(self, patient):
        values = (self.labels > 0) * np.uint8(2)
        with pytest.raises(AmbiguousLabels, match="--labels"):
            self.load(patient, values)
        assert self.load(patient, values, scheme="decathlon").labels.values().max() == 1
        with pytest.raises(AmbiguousLabels, match="whole tumour"):
            self.load(patient, values, name="BraTS2021_00001_seg.nii.gz")

    def test_faint_enhancement_is_never_read_as_something_else(self, patient):
        brain = read(patient / "case_t1.nii.gz") > 0
        save(patient / "case_t1ce.nii.gz", np.random.default_rng(0).integers(300, 500, SHAPE, np.int16) * brain)
        for values in (self.labels, np.minimum(self.labels, 3), np.minimum(self.labels, 1)):
            with pytest.raises(AmbiguousLabels):
                self.load(patient, values)

    def test_a_cavity_is_not_taken_for_enhancement(self, patient):
        values = np.take([0, 4, 2, 0, 3], self.labels).astype(np.uint8)
        with pytest.raises(AmbiguousLabels, match="2=oedema,3=enhancing,4=cavity"):
            self.load(patient, values)
        segmentation = self.load(patient, values, scheme="brats2024")
        assert segmentation.post_treatment
        np.testing.assert_array_equal(segmentation.labels.full(SHAPE), np.where(self.labels == 1, 5, self.labels))

    def test_it_is_aligned_by_world_position(self, patient):
        segmentation = self.load(patient, np.pad(self.labels, 5), order=AXIS_ORDERS[22])
        np.testing.assert_array_equal(segmentation.labels.full(SHAPE), self.labels)

    def test_what_is_no_label_map_of_this_patient(self, patient):
        elsewhere = centred_affine()
        elsewhere[0, 3] += 200
        with pytest.raises(InputError, match="outside the patient's brain"):
            self.load(patient, self.labels, affine=elsewhere)
        with pytest.raises(InputError, match="not a tumour label map"):
            self.load(patient, read(patient / "case_t1.nii.gz"))
        with pytest.raises(InputError, match="label 4"):
            self.load(patient, self.labels, scheme="brats2023")


@pytest.mark.parametrize("labels", [False, True])
@pytest.mark.parametrize("layout", ["C", "F"])
@pytest.mark.parametrize("turn", [None, Rotation.from_euler("y", 20, degrees=True).as_matrix()])
def test_every_path_of_resampling_equals_scipys(labels, layout, turn):
    values = np.random.default_rng(0).integers(0, 200, (9, 12, 7)).astype(np.uint8, order=layout)
    source, grid = (
        centred_affine(values.shape, (0.7, -1.3, 2.1), turn),
        Grid((11, 14, 19), centred_affine((11, 14, 19))),
    )
    to_source, order = np.linalg.inv(source) @ grid.affine, 0 if labels else 1
    expected = ndimage.affine_transform(
        values * 1.0, to_source.round(6), 0, grid.shape, order=order, mode="grid-constant"
    )
    np.testing.assert_allclose(Volume(values, source).on(grid, labels=labels), expected, atol=1e-3)
