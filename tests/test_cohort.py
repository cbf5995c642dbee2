import zipfile

import nibabel as nib
import numpy as np
import pytest

from brats_viewer import InputError
from brats_viewer.intake.cohort import patient_folders, patient_ids


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def study(folder):
    return [f"{folder}/x_{sequence}.nii.gz" for sequence in ("t1", "t1ce", "t2", "flair", "seg")]


def found(root):
    return [path.relative_to(root).as_posix() for path in patient_folders(root)]


@pytest.mark.parametrize(
    "patients",
    [
        ["BraTS-GLI-00001-000", "BraTS-GLI-00002-000"],
        ["Data/HGG/Brats18_2013_2_1", "Data/LGG/Brats18_2013_0_1"],
        ["site a/Miller", "site a/Smith", "site b/Jones", "site b/Young"],
        ["only"],
    ],
)
def test_patients_are_found_in_groups(tmp_path, patients):
    lay_out(tmp_path, "survival.csv", "atlas.nii.gz", "notes/read.txt", *(f for p in patients for f in study(p)))
    assert found(tmp_path) == patients


def test_a_zip_for_each_sequence_is_one_patient(tmp_path):
    lay_out(tmp_path, *(f"{patient}/{name}.zip" for patient in ("Jones", "Young") for name in ("t1ce", "flair")))
    assert found(tmp_path) == ["Jones", "Young"]


def test_a_folder_for_each_sequence_is_one_patient(tmp_path):
    patients = ["HGG/brats_2013_pat0001_1", "LGG/brats_2013_pat0002_1"]
    lay_out(tmp_path, *(f"{p}/VSD.Brain.XX.O.MR_{s}.1/a.mha" for p in patients for s in ("T1", "T1c", "T2")))
    assert found(tmp_path) == patients


def test_zips_and_four_channel_files_are_patients(tmp_path):
    zipfile.ZipFile(tmp_path / "a.zip", "w").close()
    for folder, shape in (("imagesTr", (4, 4, 4, 4)), ("labelsTr", (4, 4, 4))):
        (tmp_path / folder).mkdir()
        nib.save(nib.Nifti1Image(np.ones(shape, np.int16), np.eye(4)), tmp_path / folder / "BRATS_001.nii.gz")
    assert patient_ids(tmp_path, patient_folders(tmp_path)) == ["a", "BRATS_001"]


def test_an_emptied_patient_is_kept_and_earlier_results_are_not(tmp_path):
    lay_out(tmp_path, *study("P1"), "P2/notes.txt", "out/BraTS2021_00001/result.json", "out/cohort.csv")
    assert found(tmp_path) == ["P1", "P2"]


def test_equal_names_are_told_apart(tmp_path):
    lay_out(tmp_path, *study("HGG/1"), *study("LGG/1"), *study("LGG/2"))
    assert patient_ids(tmp_path, patient_folders(tmp_path)) == ["HGG/1", "LGG/1", "2"]


def test_one_patient_is_a_cohort_and_none_is_an_error(tmp_path):
    lay_out(tmp_path, *study("one"), "none/a.txt")
    assert patient_folders(tmp_path / "one") == [tmp_path / "one"]
    with pytest.raises(InputError, match="holds no patients"):
        patient_folders(tmp_path / "none")
