import re
import shutil
import weakref
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QInputDialog

from brats_viewer import Plane, Sequence, analyze
from brats_viewer.features.catalogue import CATALOGUE
from brats_viewer.features.paper_sets import SUTER_30
from brats_viewer.text.lesions import diameters_text
from tests.patients import pdf_pages, read, write_patient


def shown_features(driver):
    return [f"{CATALOGUE[name].title} {driver.panel.features.tree.value_text(name)}" for name in SUTER_30[1:6]]


@pytest.mark.parametrize("source", ["phantom", "real"])
def test_open_segment_paint_recompute_export(driver, request, tmp_path, source):
    real = source == "real" and request.getfixturevalue("real_data") / "patients" / "BraTS-GLI-00300-000"
    folder = real or request.getfixturevalue("phantom")
    panel, workspace, stages = driver.panel, driver.workspace, []
    workspace.activity.changed.connect(lambda: stages.append(workspace.activity.stage))

    with patch.object(QFileDialog, "getExistingDirectory", return_value=str(folder)):
        driver.press_button("Open patient…")
    driver.wait(lambda: workspace.case)
    axial = driver.panes.planes[Plane.AXIAL]
    assert (driver.pixels(axial).min(axis=-1) > 40).mean() > 0.15, "the images come before the outline"
    assert driver.window.status.cancel.isVisible()
    driver.settle()
    assert any("Outlining the tumour" in stage for stage in stages)
    automatic = driver.mask.copy()
    assert np.count_nonzero(automatic == 4) > 10_000
    assert "No age" in panel.survival.detail.text()

    driver.type_into(panel.patient.age, "64")
    driver.settle()
    survival_before, features_before = workspace.results.latest.survival, shown_features(driver)

    driver.click_tool("brush")
    driver.keys("E", "B", *["+"] * 10)
    x, y, z = driver.view.crosshair
    across = automatic.shape[0] - x
    driver.drag(axial, (across, y - 15, z), (across, y, z), (across, y + 15, z), release=False)
    enhancing_ml = np.count_nonzero(driver.mask.labels == 4) / 1000
    assert enhancing_ml > np.count_nonzero(automatic == 4) / 1000 + 5
    assert panel.volumes.values["Enhancing tumour"].text() == f"{enhancing_ml:.1f} mL", "volumes follow the stroke"
    assert "out of date" in panel.survival.heading.text()
    assert not panel.features.isEnabled()
    driver.release()
    driver.settle()
    assert "out of date" not in panel.survival.heading.text()
    assert workspace.results.latest.survival.median_days < survival_before.median_days
    assert shown_features(driver) != features_before

    # Straight after another stroke, before the panel has caught up.
    driver.click_tool("eraser")
    driver.drag(axial, (x, y, z), (x + 8, y, z))
    assert not workspace.results.is_current
    pages = pdf_pages(driver.export("Ctrl+E", tmp_path / "report.pdf"))
    exported = read(driver.export("Ctrl+M", tmp_path / "mask.nii.gz"))
    driver.settle()
    np.testing.assert_array_equal(exported, driver.mask.labels)
    regions = {
        "Enhancing tumour": [4],
        "Necrosis / non-enhancing": [1],
        "Oedema": [2],
        "Tumour core": [1, 4],
        "Whole tumour": [1, 2, 4],
    }
    for title, labels in regions.items():
        volume = f"{np.isin(exported, labels).sum() / 1000:.1f} mL"
        assert f"{title} {volume}" in pages[0]
        assert panel.volumes.values[title].text() == volume
    independent = analyze(folder, mask=tmp_path / "mask.nii.gz", age=64).survival
    after_impression = " ".join(pages).split("Impression", 1)[1]
    assert f"{independent.alive[12]:.0%} alive at 12 months" in after_impression
    assert panel.survival.detail.text() in " ".join(after_impression.split())
    in_pdf = [int(percent) for percent in re.findall(r"(?:days|months)\) (\d+)%", after_impression)]
    assert in_pdf == [bar.value() for bar in panel.survival.bars.values()]
    assert in_pdf == pytest.approx([100 * share for share in independent.probabilities.values()], abs=1)
    assert all(row in " ".join(pages) for row in shown_features(driver))
    assert "corrected:" in pages[0]
    assert diameters_text(workspace.results.latest.findings.lesions[0]) in pages[0]

    driver.keys("Ctrl+R")
    driver.settle()
    np.testing.assert_array_equal(driver.mask.labels, automatic)
    driver.keys("Ctrl+Z")
    np.testing.assert_array_equal(driver.mask.labels, exported)
    driver.keys("Ctrl+Z", "Ctrl+Z")
    np.testing.assert_array_equal(driver.mask.labels, automatic)
    driver.keys("Ctrl+Y", "Ctrl+Shift+Z")
    np.testing.assert_array_equal(driver.mask.labels, exported)


def test_the_demo_is_marked_and_comes_back_from_the_recent_patients(driver):
    driver.press_button("Try the synthetic demo")
    driver.wait(lambda: driver.workspace.case)
    driver.settle()
    assert "SYNTHETIC" in driver.notices
    assert "SYNTHETIC" in driver.window.windowTitle()
    assert "Median" in driver.panel.survival.detail.text()
    driver.keys("J")
    assert driver.view.show_uncertainty
    assert driver.view.crosshair == driver.workspace.uncertainty.places[0].voxel
    driver.keys("Ctrl+W")
    driver.wait(driver.window.welcome.recent.count)
    driver.press_button("Open")
    driver.wait(lambda: driver.workspace.case)
    assert not driver.workspace.is_blank


def test_cancel_leaves_no_outline_and_claims_no_finding(driver, phantom, tmp_path):
    driver.drop(phantom)
    driver.wait(lambda: driver.workspace.case)
    driver.export("Ctrl+E", tmp_path / "report.pdf", wait=False)
    driver.click(driver.window.status.cancel)
    assert "was not saved" in driver.notices
    assert not driver.workspace.activity.running
    assert driver.panel.volumes.values["Whole tumour"].text() == "—"
    assert driver.panel.volumes.status.text() == "No outline yet."
    driver.keys("Ctrl+R")
    driver.settle()
    assert driver.mask.revision == 1


def test_no_result_lands_on_the_next_patient(driver, phantom, patient):
    driver.drop(phantom)
    driver.wait(lambda: driver.workspace.case)
    driver.type_into(driver.panel.patient.age, "70")
    driver.open(patient)
    assert driver.workspace.results.latest.snapshot.study.patient_id == "patient"
    assert driver.mask.revision == 1
    assert driver.panel.patient.age.text() == ""
    assert "SYNTHETIC" not in driver.notices


def test_the_last_patient_is_let_go(outlined, tmp_path):
    outlined.wait(lambda: outlined.panes.volume.is_current)
    last = weakref.ref(outlined.workspace.case.study.scans[Sequence.T1C].array)
    outlined.open(write_patient(tmp_path / "next", seed=1))
    outlined.wait(lambda: last() is None, seconds=20)


def test_export_waits_for_the_model_and_survives_quitting(driver, phantom, tmp_path):
    driver.drop(phantom)
    driver.wait(lambda: driver.workspace.case)
    assert "Automatic (3D U-Net)" in pdf_pages(driver.export("Ctrl+E", tmp_path / "first.pdf"))[0]
    driver.export("Ctrl+E", tmp_path / "last", wait=False)
    driver.close()
    assert "Provenance" in " ".join(pdf_pages(tmp_path / "last.pdf"))


def test_bad_folders_and_bad_exports_lose_nothing(outlined, patient, tmp_path):
    case, scan = outlined.workspace.case, patient / "case_t1.nii.gz"
    broken = write_patient(tmp_path / "broken", seed=2)
    (broken / "case_t2.nii.gz").write_bytes(b"\x1f\x8b")
    outlined.drop(broken)
    outlined.settle()
    assert "case_t2.nii.gz cannot be read" in outlined.notices
    assert outlined.workspace.case is case
    content = scan.read_bytes()
    outlined.export("Ctrl+M", scan)
    assert "input files" in outlined.notices
    assert scan.read_bytes() == content
    shutil.rmtree(patient)
    assert outlined.export("Ctrl+E", tmp_path / "report.pdf").exists()


def test_clinical_entries_withhold_survival(outlined):
    form, survival = outlined.panel.patient, outlined.panel.survival
    for age, reason in (("12", "child"), ("620", "No age"), ("62", "Median")):
        outlined.type_into(form.age, age)
        outlined.settle()
        assert reason in survival.detail.text()
        assert form.age_problem.isVisible() == (age == "620")
    for index, said, reason in ((2, True, "post-operative"), (1, False, "Median")):
        form.postoperative.setCurrentIndex(index)
        form.postoperative.activated.emit(index)
        outlined.settle()
        assert outlined.workspace.case.clinical.postoperative is said
        assert reason in survival.detail.text()


def test_reopening_restores_everything_and_an_edit_withdraws_the_sign_off(outlined, open_window, patient, tmp_path):
    outlined.type_into(outlined.panel.patient.age, "58")
    outlined.keys("3", "L", "+")
    z = outlined.view.crosshair[2]
    outlined.drag(outlined.panes.planes[Plane.AXIAL], (15, 30, z), (20, 35, z))
    with patch.object(QInputDialog, "getText", return_value=("<b>Reader</b>", True)):
        outlined.press_button("Sign off…")
    assert "Signed off by <b>Reader</b>" in pdf_pages(outlined.export("Ctrl+E", tmp_path / "signed.pdf"))[0]
    labels = outlined.mask.copy()
    outlined.close()

    again = open_window()
    again.open(patient)
    np.testing.assert_array_equal(again.mask.labels, labels)
    np.testing.assert_array_equal(again.workspace.original, read(patient / "case_seg.nii.gz"))
    assert again.panel.patient.age.text() == "58"
    assert (again.view.outline_only, again.view.brush_mm, again.window.settings.text("reader")) == (
        True,
        8,
        "<b>Reader</b>",
    )
    assert "Signed off by" in again.panel.review.text()
    again.press_button("Unlock")
    again.keys("Ctrl+Z")
    assert "no longer holds" in again.panel.review.text()
    assert "withdrawn the sign-off" in again.notices
    again.workspace.redo()
    again.settle()
    assert "Signed off by" in again.panel.review.text()
    assert "withdrawn" not in again.notices

    with patch("brats_viewer.ui.dialogs.confirm", return_value=True):
        again.window.menus.actions["delete"].trigger()
    again.open(patient)
    assert again.panel.patient.age.text() == ""


def test_a_second_window_only_views(outlined, open_window, patient):
    second = open_window()
    second.open(patient)
    assert "open in another window" in second.notices
    second.keys("3")
    second.drag(second.panes.planes[Plane.AXIAL], (15, 30, second.view.crosshair[2]))
    np.testing.assert_array_equal(second.mask.labels, outlined.mask.labels)
    assert not second.panel.patient.age.isEnabled()


def test_when_saving_fails_the_window_says_so_and_asks_before_closing(driver, patient, home):
    home.mkdir(exist_ok=True)
    (home / "cases").touch()
    driver.open(patient, label_map=True)
    assert "not being saved" in driver.notices
    with patch("brats_viewer.ui.dialogs.confirm", return_value=False):
        assert not driver.window.close()
    (home / "cases").unlink()
    driver.press_button("Try again")
    assert "not being saved" not in driver.notices
    driver.open(patient)
    np.testing.assert_array_equal(driver.mask.labels, read(patient / "case_seg.nii.gz"))
