"""Two examinations are never mixed unless the user joins them, and two patients never."""

import json

import pytest

from brats_viewer import Choice, InputError, Sequence, analyze, load_study
from brats_viewer.cli import main
from brats_viewer.export.anonymous import deidentified
from brats_viewer.intake.identify.examinations import SeveralStudies, examinations_in
from brats_viewer.intake.identify.survey import survey
from tests.dicom_files import PROTOCOL, series_datasets, write_series, write_study
from tests.patients import SEQUENCES, centred_affine, make_patient, write_patient

SHAPE = (24, 28, 12)
AFFINE = centred_affine(SHAPE, (2, 2, 3))
IMAGES = make_patient(SHAPE, AFFINE)[0]
UNDATED = {"StudyDate": ""}


def write(folder, names, **attributes):
    """Each series gets a study UID of its own, unless one is given."""
    for name in names:
        write_series(folder / name, series_datasets(IMAGES[name], AFFINE, PROTOCOL[name], True, **attributes))


def keys(folder):
    return sorted(sorted(each.key for each in examination.usable) for examination in examinations_in(survey(folder)))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"AccessionNumber": "A1"}, {"AccessionNumber": "B2"}),
        ({"StudyTime": "0700"}, {"StudyTime": "0800"}),
        ({"AcquisitionTime": "070000"}, {"AcquisitionTime": "190000.5"}),
        ({"AcquisitionDateTime": "20240305070000"}, {"AcquisitionDateTime": "20240306070000"}),
        ({"StudyInstanceUID": "1.2"}, {"StudyInstanceUID": "1.3"}),
        ({"MagneticFieldStrength": 1.5}, {"MagneticFieldStrength": 3}),
        (UNDATED, UNDATED | {"PatientAge": "060Y"}),
        (UNDATED, UNDATED | {"StudyInstanceUID": "1.3"}),
        (UNDATED | {"PatientWeight": 70}, UNDATED | {"PatientWeight": 64}),
        ({}, UNDATED | {"PatientAge": "060Y"}),
    ],
)
def test_any_header_that_tells_examinations_apart_is_heeded(tmp_path, first, second):
    write(tmp_path, ["t1", "flair"], **first)
    write(tmp_path, ["t1ce", "t2"], **second)
    assert keys(tmp_path) == [["2", "8"], ["3", "9"]]


def test_without_dates_or_uids_the_folders_tell(tmp_path):
    write(tmp_path / "before", ["t1", "flair"], **UNDATED)
    write(tmp_path / "after", ["t1ce", "t2"], **UNDATED)
    assert keys(tmp_path) == [["2", "8"], ["3", "9"]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {}),
        (UNDATED, UNDATED),
        ({"AccessionNumber": "A1"}, {"PatientAge": "000Y", "PatientBirthDate": "19000101"}),
        ({"AcquisitionTime": "2340"}, {"AcquisitionTime": "0015"}),
        ({"AcquisitionDateTime": "202403052340"}, {"AcquisitionDateTime": "202403060015"}),
        ({"MagneticFieldStrength": 1.494, "StudyTime": "000000"}, {"MagneticFieldStrength": 1.5, "StudyTime": "1400"}),
        ({"StudyInstanceUID": "1.2", "FrameOfReferenceUID": "1.9"}, {"FrameOfReferenceUID": "1.9"}),
    ],
)
def test_one_untidy_examination_stays_one(tmp_path, first, second):
    write(tmp_path, ["t1", "flair"], **first)
    write(tmp_path, ["t1ce", "t2"], **second)
    assert keys(tmp_path) == [["2", "3", "8", "9"]]


def test_a_series_that_fits_two_examinations_is_put_with_neither(tmp_path):
    write(tmp_path, ["t1"], AccessionNumber="A1")
    write(tmp_path, ["t1ce"], AccessionNumber="B2")
    write(tmp_path, ["t2", "flair"])
    assert keys(tmp_path) == [["2"], ["3", "8"], ["9"]]


def test_sidecars_tell_examinations_apart(patient):
    for name in SEQUENCES:
        time = "19:02:5.25" if name == "t1ce" else "07:30:00.00"
        (patient / f"case_{name}.json").write_text(json.dumps({"AcquisitionDateTime": f"2024-03-05T{time}"}))
    with pytest.raises(SeveralStudies, match=r"(?s)more than one examination.*07:30.*19:02  \(T1c\)"):
        load_study(patient)


def test_the_real_study_with_a_uid_for_each_series_is_one_examination(real_data):
    assert keys(real_data / "raw" / "UPENN-GBM-00463_dicom.zip") == [["12", "14", "2", "3"]]


def t1c_apart(folder, **attributes):
    write_study(folder / "rest", enhanced=True, protocol={name: PROTOCOL[name] for name in ("t1", "t2", "flair")})
    write_study(folder / "t1c", enhanced=True, protocol={"t1ce": PROTOCOL["t1ce"]}, **attributes)
    return folder


def test_a_t1c_of_the_next_day_is_joined_by_choice_with_a_warning(tmp_path, patient):
    folder = t1c_apart(tmp_path / "dicom", StudyDate="20240306")
    warning = "The T1c is from another examination than the T1, T2 and FLAIR (1 day later)."
    with pytest.raises(SeveralStudies, match="--study 1,2"):
        load_study(folder)
    for choice in (Choice((1, 2)), Choice(1, {Sequence.T1C: str(folder / "t1c")})):
        study = load_study(folder, choice)
        assert (list(study.scans), study.date) == (list(Sequence), "2024-03-06")
        assert warning in " ".join(study.warnings)
    assert "examination" not in " ".join(load_study(folder, Choice(1)).warnings)
    words = ["--study", "1,2", "--mask", str(patient / "case_seg.nii.gz"), "--out", str(tmp_path / "out")]
    assert main(["analyze", str(folder), *words]) == 0
    assert warning in " ".join(json.loads((tmp_path / "out" / "result.json").read_text())["warnings"])


@pytest.mark.parametrize("difference", [{"PatientID": "H-999"}, {"PatientSex": "M"}])
def test_different_patients_cannot_be_joined(tmp_path, difference):
    folder = t1c_apart(tmp_path, **difference)
    with pytest.raises(SeveralStudies, match="more than one patient") as question:
        load_study(folder)
    assert not question.value.joinable
    rest = next(number for number, title in enumerate(question.value.titles, 1) if "FLAIR" in title)
    for choice in (Choice((1, 2)), Choice(rest, {Sequence.T1C: str(folder / "t1c")})):
        with pytest.raises(InputError, match="never mixed"):
            load_study(folder, choice)


def test_birth_date_and_accession_are_carried_and_removed_by_deidentifying(tmp_path, patient):
    attributes = {"PatientAge": "000Y", "PatientBirthDate": "19640305", "AccessionNumber": "A1"}
    write_study(tmp_path / "dicom", enhanced=True, **attributes)
    results = analyze(tmp_path / "dicom", mask=patient / "case_seg.nii.gz")
    study, anonymous = results.snapshot.study, deidentified(results).snapshot.study
    assert (study.birth_date, study.accession, study.clinical.age_years) == ("1964-03-05", "A1", 60)
    assert (anonymous.birth_date, anonymous.accession) == ("", "")


def test_a_folder_of_several_visits_is_read_again_once_it_has_changed(tmp_path):
    for date in ("2025-01-10", "2025-04-02"):
        write_patient(tmp_path / date)
    first = survey(tmp_path)
    assert survey(tmp_path) is first
    write_patient(tmp_path / "2025-04-02", shape=(48, 56, 44))
    assert {series.grid.shape[2] for series in survey(tmp_path).series} == {40, 44}
