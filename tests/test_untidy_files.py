"""Files as hospitals and converters really write them give the volumes of tidy ones, or a message with the cause."""

import copy
import gzip
import shutil
import struct
import tarfile
import zipfile
from importlib.resources import files

import nibabel as nib
import nrrd
import numpy as np
import pydicom
import pytest
from pydicom.encaps import encapsulate
from pydicom.uid import MPEG2MPML, RawDataStorage, generate_uid

from brats_viewer import Choice, InputError, Sequence, load_study
from brats_viewer.intake import image
from brats_viewer.intake.formats import open_volume_file
from brats_viewer.intake.identify.assign import UnsureOfSequences, look_up
from brats_viewer.intake.identify.series import VisitIdentity
from brats_viewer.intake.identify.survey import signature, survey
from tests.dicom_files import PROTOCOL, item, series_datasets, write_series
from tests.patients import SEQUENCES, centred_affine, make_patient, read

SHAPE = (24, 28, 12)
AFFINE = centred_affine(SHAPE, (2, 2, 3))
IMAGES = {name: array.astype(np.uint16) for name, array in make_patient(SHAPE, AFFINE)[0].items()}
FLAIR = IMAGES["flair"]


def slices(name="flair", array=None, affine=AFFINE, **attributes):
    return series_datasets(IMAGES[name] if array is None else array, affine, PROTOCOL[name], **attributes)


def volumes(place):
    return {each.key: each.read().volume.array for each in survey(place).series if not each.set_aside}


def assert_volumes(place, expected):
    np.testing.assert_equal(volumes(place), expected)


def raw_data_object(picture):
    shared = ("SeriesInstanceUID", "SeriesNumber", "PatientID", "PatientName", "StudyDate", "Rows", "Columns")
    raw = item(**{keyword: picture.get(keyword) for keyword in shared}, SpecificCharacterSet="ISO_IR 192")
    raw.update({"SOPClassUID": RawDataStorage, "SOPInstanceUID": generate_uid()})
    raw.file_meta = copy.deepcopy(picture.file_meta)
    return raw


@pytest.mark.parametrize("enhanced", [False, True])
def test_a_raw_data_object_in_the_series_is_ignored(tmp_path, enhanced):
    pictures = slices("t1", enhanced=enhanced)
    write_series(tmp_path, [raw_data_object(pictures[0]), *pictures])
    assert [each.guess for each in survey(tmp_path).series] == [Sequence.T1]
    assert_volumes(tmp_path, {"2": IMAGES["t1"]})


def test_a_real_philips_enhanced_t1_beside_its_raw_data(tmp_path):
    with gzip.open(files("nibabel") / "nicom/tests/data/philips_mprage.dcm.gz") as stream:
        (tmp_path / "IM_0001").write_bytes(stream.read())
    write_series(tmp_path, [raw_data_object(pydicom.dcmread(tmp_path / "IM_0001", stop_before_pixels=True))])
    (series,) = survey(tmp_path).series
    assert (series.guess, series.read().stored_grid.shape) == (Sequence.T1, (256, 256, 176))


def test_a_computed_map_in_the_series_is_no_second_echo(tmp_path):
    t1 = slices("t1", SeriesInstanceUID="1.2")
    phase = series_datasets(
        FLAIR, AFFINE, (2, "ax se", 500, 0, None, None), SeriesInstanceUID="1.2", ImageType=["DERIVED", "PRIMARY", "P"]
    )
    write_series(tmp_path, t1 + phase)
    np.testing.assert_equal(list(volumes(tmp_path).values()), [IMAGES["t1"]])


@pytest.mark.parametrize("resent", ["in its series", "in part", "as a new series", "as one file"])
def test_a_series_sent_twice_counts_once(tmp_path, resent):
    enhanced = resent == "as one file"
    first = slices(SeriesInstanceUID="1.2", enhanced=enhanced)
    again = slices(SeriesInstanceUID="1.3" if resent == "as a new series" else "1.2", enhanced=enhanced)
    write_series(tmp_path, first + (again[3:6] if resent == "in part" else again))
    assert_volumes(tmp_path, {"8": FLAIR})


def two_runs(keyword=None, shift_mm=0, **attributes):
    moved = nib.affines.from_matvec(np.eye(3), [0, 0, shift_mm]) @ AFFINE
    common = {"SeriesInstanceUID": "1.2", "SliceThickness": 3} | attributes
    runs = [slices(**common), slices(array=FLAIR * 2, affine=moved, **common)]
    for number, run in enumerate(runs):
        for index, each in enumerate(run if keyword else ()):
            own = {"InstanceNumber": number * len(run) + index, "AcquisitionTime": f"10{number}0{index:02}"}
            setattr(each, keyword, own.get(keyword, number + 1))
    return runs


@pytest.mark.parametrize(
    ("keyword", "shift_mm"),
    [
        ("AcquisitionNumber", 0),
        ("AcquisitionNumber", 1),
        ("TemporalPositionIdentifier", 0),
        ("InstanceNumber", 0),
        ("AcquisitionTime", 0),
    ],
)
def test_two_runs_in_one_series_are_both_offered(tmp_path, keyword, shift_mm):
    first, second = two_runs(keyword, shift_mm)
    write_series(tmp_path, first + second)
    assert_volumes(tmp_path, {"8": FLAIR, "8#2": FLAIR * 2})
    with pytest.raises(UnsureOfSequences, match="FLAIR"):
        load_study(tmp_path)


def test_an_abandoned_run_gives_way_to_the_whole_one(tmp_path):
    first, second = two_runs("AcquisitionNumber")
    write_series(tmp_path, first[:5] + second)
    assert_volumes(tmp_path, {"8": FLAIR * 2})


@pytest.mark.parametrize("attributes", [{}, {"keyword": "AcquisitionNumber", "ScanningSequence": ["EP", "SE"]}])
def test_runs_that_nothing_tells_apart_and_echo_planar_ones_stay_set_aside(tmp_path, attributes):
    first, second = two_runs(**attributes)
    write_series(tmp_path, first + second)
    assert_volumes(tmp_path, {})


@pytest.mark.parametrize(("acquisition", "lost"), [(lambda index: index % 2, 1), (lambda index: index > 20, 21)])
def test_a_lost_slice_is_not_taken_for_the_end_of_a_run(tmp_path, acquisition, lost):
    pictures = slices(array=np.concatenate([FLAIR, FLAIR], axis=2), SliceThickness=3)
    for index, each in enumerate(pictures):
        each.AcquisitionNumber = int(acquisition(index))
    write_series(tmp_path, pictures[:lost] + pictures[lost + 1 :])
    with pytest.raises(InputError, match="missing slices: 1 of them"):
        volumes(tmp_path)


@pytest.mark.parametrize(
    "echoes", [{"F": 10, "W": 10}, {"OPP_PHASE": 1.2, "FAT": 1.8, "IN_PHASE": 2.4, "WATER": 1.8}], ids=["two", "four"]
)
def test_of_a_dixon_series_the_water_image_is_used(tmp_path, echoes):
    for kind, echo_ms in echoes.items():
        array = IMAGES["t1ce"] // (1 if kind.startswith("W") else 7)
        protocol = (9, "t1 dixon gd", 6, echo_ms, None, None)
        write_series(
            tmp_path,
            series_datasets(array, AFFINE, protocol, SeriesInstanceUID="1.2", ImageType=["DERIVED", "PRIMARY", kind]),
        )
    assert_volumes(tmp_path, {"9": IMAGES["t1ce"]})
    by_folder = look_up({Sequence.T1C: str(tmp_path)}, list(survey(tmp_path).series), VisitIdentity(), tmp_path)
    assert by_folder[Sequence.T1C].key == "9"


def test_slices_with_a_series_uid_each_are_stacked_by_number(tmp_path):
    pictures = slices("t1") + slices("t1ce")
    for each in pictures:
        each.SeriesInstanceUID = generate_uid()
    write_series(tmp_path, pictures)
    assert_volumes(tmp_path, {"2": IMAGES["t1"], "9": IMAGES["t1ce"]})


@pytest.mark.parametrize(
    ("stored", "photometric", "padding"),
    [
        (4095 - FLAIR, "MONOCHROME1", []),
        (-FLAIR.astype(np.int16), "MONOCHROME1", []),
        (np.where(FLAIR, FLAIR.astype(np.int16), -2000), "MONOCHROME2", [("SS", -2000)]),
        (np.where(FLAIR, FLAIR.astype(np.int16), -2000), "MONOCHROME2", [("US", 63536)]),
        (np.where(FLAIR, FLAIR, 4090 + np.arange(12, dtype=np.uint16)), "MONOCHROME2", [("US", 4101), ("US", 4090)]),
        (np.where(np.arange(24)[:, None, None], 4095 - FLAIR, 9000), "MONOCHROME1", [("US", 9000)]),
    ],
)
def test_inverted_and_padded_pictures_read_as_a_viewer_shows_them(tmp_path, stored, photometric, padding):
    pictures = slices(array=stored)
    for each in pictures:
        each.PhotometricInterpretation = photometric
        for keyword, (representation, value) in zip(
            ("PixelPaddingValue", "PixelPaddingRangeLimit"), padding, strict=False
        ):
            each.add_new(keyword, representation, value)
    write_series(tmp_path, pictures)
    assert_volumes(tmp_path, {"8": FLAIR})
    np.testing.assert_equal(survey(tmp_path).series[0].preview(), FLAIR[..., 6].T)


def test_a_compression_without_a_decoder_is_named(tmp_path):
    pictures = slices()
    pictures[3].file_meta.TransferSyntaxUID, pictures[3].PixelData = MPEG2MPML, encapsulate([b"film"])
    write_series(tmp_path, pictures)
    with pytest.raises(InputError, match=r"compression.*MPEG2.*uncompressed"):
        volumes(tmp_path)


def test_stored_cases_and_choices_are_found_as_before(tmp_path):
    """The values are those of release 0.2.0."""
    write_series(tmp_path, slices("t1", SeriesInstanceUID="1.2") + slices(SeriesInstanceUID="1.3"))
    found = list(survey(tmp_path).series)
    assert signature(found) == "01c55085cde26a25b5d93038d3666e98920ae9d960a5bb1b009e053728ba88b0"
    assert found[0].read().digest().hex() == "ea119787d40761fcae2d364efb78e99904c9ad68a790fe3b71f5a941161c85a7"


def test_zips_in_the_folder_are_opened_only_when_it_has_no_scans_of_its_own(tmp_path):
    for name in ("t1", "flair"):
        write_series(tmp_path / name, slices(name))
        shutil.make_archive(tmp_path / "patient" / name, "zip", tmp_path / name)
    assert_volumes(tmp_path / "patient", {"2": IMAGES["t1"], "8": FLAIR})
    write_series(tmp_path / "patient", slices("t2"))
    assert_volumes(tmp_path / "patient", {"3": IMAGES["t2"]})


def test_archives_that_cannot_be_read_in_place_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("1.dcm", "x")
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "large.zip", "inner.zip")
    content = bytearray((tmp_path / "large.zip").read_bytes())
    struct.pack_into("<H", content, content.index(b"PK\x01\x02") + 10, 9)
    (tmp_path / "large.zip").write_bytes(content)
    (tmp_path / "patient").mkdir()
    tarfile.open(tmp_path / "patient" / "study.tar.gz", "w:gz").close()
    causes = {
        "large.zip": "Deflate64",
        "outer.zip": "inner.zip",
        "patient": "study.tar.gz",
        "patient/study.tar.gz": "archive",
    }
    for place, cause in causes.items():
        with pytest.raises(InputError, match=f"{cause}.*Unpack it first"):
            survey(tmp_path / place)


@pytest.mark.parametrize(("kind", "ending"), [(nib.Nifti1Pair, "img"), (nib.Nifti2Pair, "img.gz")])
def test_nifti_pairs(patient, tmp_path, kind, ending):
    (folder := tmp_path / "pairs").mkdir()
    for name in SEQUENCES:
        nib.save(kind(read(patient / f"case_{name}.nii.gz"), centred_affine()), folder / f"{name}.{ending}")
    expected = load_study(patient).fingerprint
    assert load_study(folder / f"t1.{ending}").fingerprint == expected
    assert load_study(patient, Choice(sequences={Sequence.T2: str(folder / f"t2.{ending}")})).fingerprint == expected
    (folder / f"t2.{ending}").unlink()
    with pytest.raises(InputError, match=r"\.img file.*missing"):
        load_study(folder)


def test_analyze_files_are_refused_but_are_no_obstacle_to_other_scans(tmp_path):
    nib.save(nib.AnalyzeImage(FLAIR.astype(np.int16), AFFINE), tmp_path / "t1ce.img")
    with pytest.raises(InputError, match=r"Analyze 7\.5.*left and right"):
        load_study(tmp_path)
    write_series(tmp_path / "dicom", slices("t1ce"))
    assert_volumes(tmp_path, {"9": IMAGES["t1ce"]})


@pytest.mark.parametrize(
    ("unit", "scale"), [("meter", 0.001), ("micron", 1000), ("cm", 0.1), ("meter", 1), ("micron", 1)]
)
def test_other_units_become_millimetres_unless_they_are_a_wrong_label(tmp_path, unit, scale):
    affine = np.diag([scale, scale, scale, 1]) @ AFFINE
    if unit == "cm":
        header = {"space": "RAS", "space directions": affine[:3, :3].T, "space origin": affine[:3, 3]}
        nrrd.write(str(path := tmp_path / "a.nrrd"), FLAIR, header | {"space units": ["cm"] * 3})
    else:
        scan = nib.Nifti1Image(FLAIR, affine)
        scan.header.set_xyzt_units(unit, "sec")
        nib.save(scan, path := tmp_path / "a.nii")
    assert open_volume_file(path).read().digest() == image.Image("", FLAIR, AFFINE).digest()


def test_a_volume_too_large_for_the_memory_is_refused_before_reading(tmp_path, monkeypatch):
    header = nib.Nifti1Image(FLAIR, np.diag([0.25, 0.25, 0.25, 1])).header
    header.set_data_shape((1024, 1024, 1023))
    (tmp_path / "t1ce.nii").write_bytes(header.binaryblock + bytes(4))
    monkeypatch.setattr(image, "memory_limit_bytes", lambda: 8e9)
    with pytest.raises(InputError, match=r"too large for this computer's memory.*1024 × 1024 × 1023"):
        load_study(tmp_path)
    with pytest.raises(InputError, match="memory"), image.holding("A scan", SHAPE):
        np.empty(2**60, np.uint8)
