"""A reader in a hurry. Opening mid-segmentation and quitting mid-export are in the other window tests too."""

import errno
import os
import random
import shutil
import time
from unittest.mock import patch

import numpy as np
import pytest

from brats_viewer import Plane, compute_results, load_study, stored_case
from tests.patients import pdf_pages, read, write_patient


def stroke(driver, across=8):
    x, y, z = driver.view.crosshair
    driver.keys("3")
    driver.drag(driver.panes.planes[Plane.AXIAL], (x, y, z), (x - across, y + 6, z))


def test_undo_during_a_recompute_ends_on_the_undone_masks_numbers(outlined):
    before, results = outlined.workspace.results.latest, outlined.workspace.results
    for pause in (0, 0.005, 0.02):
        stroke(outlined)
        outlined.keys("F5")
        time.sleep(pause)
        outlined.keys("Ctrl+Z")
        outlined.settle()
        assert results.latest.findings == before.findings
        assert results.latest.features == pytest.approx(before.features)


def test_the_source_folder_may_go_while_the_patient_is_open(outlined, patient, tmp_path):
    moved = shutil.move(patient, tmp_path / "elsewhere")
    stroke(outlined)
    painted = outlined.mask.copy()
    assert f"{(painted == 4).sum() / 1000:.1f} mL" in pdf_pages(outlined.export("Ctrl+E", tmp_path / "report.pdf"))[0]
    np.testing.assert_array_equal(read(outlined.export("Ctrl+M", tmp_path / "mask.nii.gz")), painted)
    outlined.keys("Ctrl+W")
    outlined.drop(patient)
    outlined.wait(lambda: "does not exist" in outlined.notices)
    outlined.open(moved)
    np.testing.assert_array_equal(outlined.mask.labels, painted)


def test_a_read_only_place_is_named_and_keeps_its_file(outlined, tmp_path):
    (report := tmp_path / "report.pdf").write_bytes(b"earlier")
    with patch("os.fsync", side_effect=OSError(errno.EROFS, os.strerror(errno.EROFS))):  # root ignores permissions
        outlined.export("Ctrl+E", report)
    assert "report.pdf was not saved" in outlined.notices
    assert "Read-only" in outlined.notices
    assert report.read_bytes() == b"earlier"


def test_any_hurry_leaves_each_patient_with_its_own_mask_and_numbers(driver, tmp_path):
    folders = [write_patient(tmp_path / f"p{seed}", seed=seed, shape=(48 + 2 * seed, 56, 40)) for seed in range(3)]
    chance, workspace, last_seen = random.Random(0), driver.workspace, {}

    def remember():
        if workspace.case:
            last_seen[workspace.case.study.folder] = workspace.case

    workspace.case_changed.connect(remember)
    driver.open(folders[0])
    keys = ("Ctrl+Z", "Ctrl+Y", "F5", "Ctrl+R", "Ctrl+.", "G", "Shift+T", "Up", "Ctrl+W", "Ctrl+B")
    for _ in range(120):
        if (draw := chance.random()) < 0.15 or workspace.case is None:
            driver.drop(chance.choice(folders))
        elif draw < 0.55:
            stroke(driver, chance.randrange(12))
        else:
            driver.keys(chance.choice(keys))
        time.sleep(chance.choice((0, 0, 0.02, 0.1)))
        driver.flush()
        if latest := workspace.results.latest:
            assert latest.snapshot.study is workspace.case.study
    driver.open(folders[1])
    assert "Unexpected" not in driver.notices
    assert workspace.results.latest.features == pytest.approx(compute_results(workspace.case.snapshot()).features)
    driver.close()
    for folder, case in last_seen.items():
        np.testing.assert_array_equal(stored_case(load_study(folder)).mask.labels, case.mask.labels)
