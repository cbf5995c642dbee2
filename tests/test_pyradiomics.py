"""Every radiomics value against pyradiomics itself."""

import math
import os

import numpy as np
import pytest

from brats_viewer import InputError, load_label_map, load_study
from brats_viewer.features.catalogue import IMAGES
from brats_viewer.features.extract import extract_features
from brats_viewer.features.radiomics.pyradiomics_run import check_parameters, run_pyradiomics
from tests.patients import SEQUENCES, SHAPE, read, save

if not os.environ.get("CI"):
    pytest.importorskip("radiomics", reason="pyradiomics comes with the extra 'radiomics'")

from tests.oracle import pyradiomics_values

pytestmark = pytest.mark.filterwarnings("ignore:Mean of empty slice", "ignore:invalid value")


def assert_equal_to_pyradiomics(study, labels):
    measured = extract_features(study, labels)
    radiomics = {n: v for n, v in measured.items() if v is not None and any(image in n for image in IMAGES)}
    expected = {name: value for name, value in pyradiomics_values(study, labels).items() if not math.isnan(value)}
    assert radiomics.keys() == expected.keys()
    for name in [name for name, value in expected.items() if name.endswith("_Range") and value == 0]:
        # Documented as 0 for equal values; pyradiomics gives ±1 when its mean is off by a rounding.
        expected |= {name.replace("Range", moment): 0 for moment in ("Skewness", "Kurtosis")}
    apart = {
        n: (radiomics[n], v)
        for n, v in expected.items()
        if not math.isclose(radiomics[n], v, rel_tol=1e-6, abs_tol=1e-9)
    }
    assert not apart
    return radiomics


@pytest.mark.parametrize("seed", range(4))
def test_random_masks_at_the_edge_on_one_slice_and_scattered(patient, seed):
    random = np.random.default_rng(seed)
    for name in SEQUENCES:  # texture up to the image's edge, where the filter has to repeat voxels
        image = read(patient / f"case_{name}.nii.gz")
        save(patient / f"case_{name}.nii.gz", np.where(image, image, random.integers(300, 500, SHAPE)).astype(np.int16))
    labels = np.zeros(SHAPE, np.uint8)
    labels[:25, 31:, :20] = 2 * (random.random((25, 25, 20)) < 0.2 + 0.2 * seed)
    labels[28:40, 20:35, 20] = random.random((12, 15)) < 0.7
    labels[26:36, 10:19, 12:25] = 4 * (random.random((10, 9, 13)) < 0.05)
    assert len(assert_equal_to_pyradiomics(load_study(patient), labels)) == 2 * 1128 + 42


def test_one_grey_level_isolated_voxels_and_a_line(patient):
    for name in SEQUENCES:
        image = read(patient / f"case_{name}.nii.gz")
        image[10:24, 20:34, 12:26] = 405
        save(patient / f"case_{name}.nii.gz", image)
    labels = np.zeros(SHAPE, np.uint8)
    labels[15:19, 25:29, 17:21] = 1
    labels[26:36:2, 16:30:3, 14:26:4] = 4
    labels[24, 10:40, 22] = 2
    measured = assert_equal_to_pyradiomics(load_study(patient), labels)
    assert measured["ncr_t1_original_firstorder_Uniformity"] == 1
    assert "et_t1_original_glcm_Contrast" not in measured


@pytest.mark.parametrize("number", range(7))
def test_real_patients(real_data, number):
    study = load_study(sorted((real_data / "patients").iterdir())[number])
    assert_equal_to_pyradiomics(study, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape))


def test_a_parameter_file_gets_the_scans_as_they_are(patient, tmp_path):
    parameters = tmp_path / "mine.yaml"
    parameters.write_text(
        "imageType: {Original: {}, Square: {}}\nfeatureClass: {firstorder: [Mean], shape: [VoxelVolume]}\n"
        "setting: {minimumROISize: 100}"
    )
    labels = read(patient / "case_seg.nii.gz")
    values = run_pyradiomics(load_study(patient), labels, parameters)
    assert values["ed_t2_original_firstorder_Mean"] == pytest.approx(
        read(patient / "case_t2.nii.gz")[labels == 2].mean()
    )
    assert values["et_original_shape_VoxelVolume"] == np.count_nonzero(labels == 4)
    assert len(values) == 2 * (4 * 2 + 1), "the necrosis is under the file's limit"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("setting: {binWidht: 3}", "binWidht"), ("[[", "mine.yaml"), ("", "mine.yaml"), (None, "does not exist")],
)
def test_a_bad_parameter_file_is_named(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        check_parameters(tmp_path / "mine.yaml")


def test_a_parameter_file_runs_no_code(tmp_path):
    (tmp_path / "mine.yaml").write_text(f"setting: !!python/object/apply:os.mkdir ['{tmp_path / 'made'}']")
    with pytest.raises(InputError):
        check_parameters(tmp_path / "mine.yaml")
    assert not (tmp_path / "made").exists()
