import json
import shutil
import zipfile

import gdcm
import numpy as np
import pydicom
import pytest
from pydicom.encaps import encapsulate
from pydicom.fileset import FileSet
from scipy.spatial.transform import Rotation

from brats_viewer import Choice, InputError, Sequence, load_study
from brats_viewer.cli import main
from brats_viewer.intake import entries
from brats_viewer.intake.identify.assign import UnsureOfSequences
from brats_viewer.intake.identify.examinations import SeveralStudies
from tests.dicom_files import PROTOCOL, series_datasets, write_series, write_study
from tests.patients import LESION_RAS, centre_in_world, centred_affine, make_patient, pdf_pages, write_patient


def assert_same_scans(study, expected):
    assert list(study.scans) == list(Sequence)
    np.testing.assert_allclose(study.grid.affine, expected.grid.affine, atol=1e-3)
    for sequence in Sequence:
        np.testing.assert_allclose(study.scans[sequence].array, expected.scans[sequence].array, atol=0.5)


@pytest.mark.parametrize("enhanced", [False, True])
@pytest.mark.parametrize("slices", ["axial", "sagittal, oblique and thick"])
def test_dicom_gives_what_nifti_gives(tmp_path, enhanced, slices):
    shape, affine = (48, 56, 40), centred_affine()
    if slices != "axial":
        shape, turn = (70, 50, 24), Rotation.from_euler("xz", [10, -7], degrees=True).as_matrix()
        affine = centred_affine(shape, (0.8, 0.9, 2), turn @ [[0, 0, 1], [1, 0, 0], [0, -1, 0]])
    write_study(tmp_path / "dicom", shape, affine, enhanced=enhanced)
    assert_same_scans(load_study(tmp_path / "dicom"), load_study(write_patient(tmp_path / "nifti", shape, affine)))


@pytest.mark.parametrize("syntax", ["JPEGLosslessProcess14_1", "JPEGLSLossless", "JPEG2000Lossless", "RLELossless"])
def test_compressed_dicom(tmp_path, patient, syntax):
    """GDCM writes it, so the decoders are checked against another library."""
    for path in write_study(tmp_path / "dicom")["t1ce"]:
        reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
        reader.SetFileName(str(path))
        assert reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax)))
        change.SetInput(reader.GetImage())
        assert change.Change()
        writer.SetFileName(str(path))
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        assert writer.Write()
    assert pydicom.dcmread(path).file_meta.TransferSyntaxUID.is_compressed
    assert_same_scans(load_study(tmp_path / "dicom"), load_study(patient))
    damaged = pydicom.dcmread(path)
    damaged.PixelData = encapsulate([b"\xff\xd8\xff\xc3" + bytes(range(200))])
    damaged.save_as(path)
    with pytest.raises(InputError, match="cannot be read"):
        load_study(tmp_path / "dicom")


def test_an_untidy_zip_with_a_dicomdir(tmp_path, patient):
    folder, image = tmp_path / "Ünïcode 患者", make_patient()[0]["t2"]
    files = write_study(folder)
    write_series(folder / "a", series_datasets(image[..., 18:21], centred_affine(), (1, "planning", 8, 3, None, None)))
    write_series(folder / "b", series_datasets(image, centred_affine(), (5, "ep2d_diff", 4000, 90, None, None)))
    twice = [
        series_datasets(image // n, centred_affine(), (6, "ep", 4000, 90, None, None), SeriesInstanceUID="1.2")
        for n in (1, 2)
    ]
    write_series(folder / "c", twice[0] + twice[1])
    write_series(
        folder / "d",
        series_datasets(
            image,
            centred_affine(),
            (7, "t2", 0, 0, 0, ""),
            ImageOrientationPatient=None,
            ImageType=["DERIVED", "SECONDARY", "SCREEN SAVE"],
        )[:1],
    )
    shutil.copy(files["t2"][4], folder / "a copy")
    (folder / "README.TXT").write_text("viewer inside")
    (folder / "viewer.exe").write_bytes(b"\x08\x00" + bytes(range(256)) * 9)
    bare = pydicom.dcmread(files["t1"][3])
    del bare.file_meta
    bare.preamble = None
    bare.save_as(files["t1"][3], implicit_vr=True, little_endian=True)
    FileSet().write(folder)
    archive = shutil.make_archive(tmp_path / "scans", "zip", folder)
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("../escaped", "x")
    for place in (folder, folder / "DICOMDIR", archive):
        assert_same_scans(load_study(place), load_study(patient))
    assert not list(tmp_path.parent.rglob("escaped"))


def test_the_headers_fill_the_report_and_options_win(tmp_path, patient):
    write_study(tmp_path / "dicom")
    words = ["analyze", str(tmp_path / "dicom"), "--mask", str(patient / "case_seg.nii.gz"), "--out"]
    assert main([*words, str(tmp_path / "out")]) == 0
    page = pdf_pages(tmp_path / "out" / "report.pdf")[0]
    assert all(fact in page for fact in ("Müller, Zoë", "H-123", "58 years", "female", "2024-03-05"))
    np.testing.assert_allclose(centre_in_world(tmp_path / "out" / "segmentation.nii.gz", 4), LESION_RAS, atol=0.01)
    assert main([*words, str(tmp_path / "other"), "--age", "61"]) == 0
    assert json.loads((tmp_path / "other" / "result.json").read_text())["patient"]["age_years"] == 61


@pytest.mark.parametrize(
    ("attributes", "age"),
    [
        ({"PatientAge": "000Y"}, None),
        ({"PatientAge": "018M"}, 1.5),
        ({"PatientAge": "", "PatientBirthDate": "19640305"}, 60),
        ({"PatientAge": "", "PatientBirthDate": "19000101"}, None),
    ],
)
def test_ages(tmp_path, attributes, age):
    write_study(tmp_path, enhanced=True, **attributes)
    assert load_study(tmp_path).clinical.age_years == age


@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ({"PatientID": "H-999"}, "patient"),
        ({"PatientName": "Other^Name"}, "patient"),
        ({"StudyDate": "20240901"}, "date"),
    ],
)
def test_two_patients_or_dates_are_offered_and_never_mixed(tmp_path, patient, difference, cause):
    write_study(tmp_path / "both", enhanced=True)
    write_study(tmp_path / "both", enhanced=True, seed=1, protocol={"t1ce": PROTOCOL["t1ce"]}, **difference)
    with pytest.raises(SeveralStudies, match=f"more than one {cause}.*--study"):
        load_study(tmp_path / "both")
    assert_same_scans(load_study(tmp_path / "both", Choice(study=1)), load_study(patient))
    assert list(load_study(tmp_path / "both", Choice(study=2)).scans) == [Sequence.T1C]
    with pytest.raises(InputError, match="no series of this study"):
        load_study(tmp_path / "both", Choice(2, {Sequence.T2: "3"}))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda paths: [paths[n].unlink() for n in (7, 8, 12)], "missing slices: 3 of them, 6 mm"),
        (lambda paths: paths[9].write_bytes(paths[9].read_bytes()[:300]), "missing slices: 1 of them, 2 mm"),
        (lambda paths: paths[9].write_bytes(paths[9].read_bytes()[:-500]), "truncated"),
    ],
)
def test_lost_slices_are_refused(tmp_path, damage, cause):
    shape = (48, 56, 20)
    damage(write_study(tmp_path, shape, centred_affine(shape, (1, 1, 2)))["flair"])
    with pytest.raises(InputError, match=cause):
        load_study(tmp_path)


def test_a_repeated_series_is_asked_about_and_the_answer_remembered(tmp_path):
    write_study(tmp_path, enhanced=True)
    write_study(tmp_path, enhanced=True, seed=1, protocol={"t1ce": (10, *PROTOCOL["t1ce"][1:])})
    with pytest.raises(UnsureOfSequences, match=r"(?s)could be the T1c.*--t1c.*10 ax se"):
        load_study(tmp_path)
    chosen = load_study(tmp_path, Choice(sequences={Sequence.T1C: "10"}))
    assert load_study(tmp_path).series == chosen.series
    assert chosen.series[Sequence.T1C] == "10 ax se"
    write_study(tmp_path, enhanced=True, seed=2, protocol={"t1ce": (11, *PROTOCOL["t1ce"][1:])})
    with pytest.raises(UnsureOfSequences):
        load_study(tmp_path)


def test_a_much_finer_series_is_taken_without_a_question(tmp_path):
    write_study(tmp_path, enhanced=True)
    thick = (48, 56, 10)
    write_study(tmp_path, thick, centred_affine(thick, (1, 1, 4)), protocol={"t1ce": (4, *PROTOCOL["t1ce"][1:])})
    assert load_study(tmp_path).series[Sequence.T1C] == "9 ax se"


def test_zips_past_the_limits_or_damaged(tmp_path, patient, monkeypatch):
    archive = shutil.make_archive(tmp_path / "scans", "zip", patient)
    assert load_study(archive).label_maps[0].name == "case_seg.nii.gz"
    for limit, value, cause in (("MOST_FILES", 3, "more than 3 files"), ("MOST_UNPACKED_GB", 1e-6, "unpacks to more")):
        with monkeypatch.context() as patched:
            patched.setattr(entries, limit, value)
            with pytest.raises(InputError, match=cause):
                load_study(archive)
    (tmp_path / "scans.zip").write_bytes((tmp_path / "scans.zip").read_bytes()[:9000])
    with pytest.raises(InputError, match="truncated"):
        load_study(archive)


def test_real_series_of_other_kinds_are_declined_with_a_list(real_data):
    with pytest.raises(InputError, match=r"(?s)None of the series.*localiser.*field map.*Dual-echo"):
        load_study(real_data / "raw" / "other-series_dicom.zip")
