"""The cavity is a label in every output, and tumour in none."""

import json

import numpy as np
import pytest

import brats_viewer as bv
from brats_viewer.editing import tidy
from brats_viewer.export.meshes import mesh_files
from brats_viewer.runtime.worker import call_here
from tests.cases import outlined_case
from tests.patients import SHAPE, pdf_pages, read

CAVITY = bv.brush(SHAPE, (14, 34, 18), (14, 34, 18), 6, bv.Compartment.CAVITY)


def test_a_cavity_changes_no_measurement_of_the_tumour(patient):
    case = outlined_case(patient)
    before = bv.compute_results(case.snapshot())
    case.mask.apply(CAVITY, over={0})
    after = bv.compute_results(case.snapshot())
    assert after.volumes.cavity_ml == pytest.approx(4 / 3 * np.pi * 0.6**3, rel=0.1)
    assert (after.volumes.whole_ml, after.volumes.core_ml) == (before.volumes.whole_ml, before.volumes.core_ml)
    assert after.features == before.features
    assert [lesion.volume_ml for lesion in after.findings.lesions] == [before.findings.lesions[0].volume_ml]


def test_a_cavity_alone_is_no_tumour_and_is_in_every_file(patient, tmp_path):
    case = bv.Case(bv.load_study(patient))
    case.mask.apply(CAVITY)
    results = bv.compute_results(case.snapshot())
    bv.write_results(results, tmp_path / "out")
    content = json.loads((tmp_path / "out" / "result.json").read_text())
    voxels = np.count_nonzero(read(tmp_path / "out" / "segmentation.nii.gz") == 5)
    assert (content["volumes_ml"]["cavity"], content["volumes_ml"]["whole"]) == (voxels / 1000, 0)
    assert content["lesions"] == []
    assert f"The resection cavity holds {voxels / 1000:.1f} mL" in pdf_pages(tmp_path / "out" / "report.pdf")[0]
    assert list(mesh_files(case.study, case.mask.labels, call_here)) == ["cavity"]


def test_removing_islands_keeps_a_residual_on_the_cavitys_wall():
    labels = np.zeros((30, 30, 30), np.uint8)
    labels[2:12, 2:12, 2:12] = bv.Compartment.CAVITY
    labels[12:14, 5:7, 5:7] = labels[22:24, 22:24, 22:24] = bv.Compartment.ENHANCING
    patch = tidy.remove_islands(labels)
    labels[patch.box][patch.where] = patch.labels
    assert np.argwhere(labels == bv.Compartment.ENHANCING)[:, 0].tolist() == [12] * 4 + [13] * 4
