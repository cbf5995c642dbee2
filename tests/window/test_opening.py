import shutil
from unittest.mock import patch

import numpy as np
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from brats_viewer import Plane, Sequence
from brats_viewer.ui.chooser import SequenceChooser, StudyChooser
from brats_viewer.ui.visits.link_dialog import LinkDialog
from tests.dicom_files import write_study
from tests.patients import pdf_pages, read, save, write_patient
from tests.test_examinations import t1c_apart


def asked(driver, kind):
    driver.wait(lambda: driver.window.findChild(kind))
    return driver.window.findChild(kind)


def test_the_user_assigns_unnamed_series_once(driver, patient, tmp_path):
    folder = tmp_path / "unnamed"
    folder.mkdir()
    for number, name in enumerate(("flair", "t1", "t2", "t1ce")):
        shutil.copy(patient / f"case_{name}.nii.gz", folder / f"scan{number}.nii.gz")
    driver.drop(folder)
    chooser = asked(driver, SequenceChooser)
    boxes = list(chooser.boxes.values())
    assert all(box.isEnabled() for box in boxes), "each has its thumbnail"
    boxes[1].setCurrentText("FLAIR")
    for box, title in zip(boxes, ("FLAIR", "T1", "T2", "T1c"), strict=True):
        box.setCurrentText(title)
    chooser.accept()
    driver.wait(lambda: driver.workspace.case)
    assert driver.workspace.case.study.series[Sequence.T1C] == "scan3.nii.gz"
    driver.open(folder)
    assert "as you assigned them" in driver.panel.patient.about.text()

    driver.window.menus.actions["reassign"].trigger()
    chooser = asked(driver, SequenceChooser)
    assert [box.currentText() for box in chooser.boxes.values()] == ["FLAIR", "T1", "T2", "T1c"]
    next(iter(chooser.boxes.values())).setCurrentText("T2")
    chooser.accept()
    driver.wait(lambda: len(driver.workspace.case.study.scans) == 3)
    assert driver.workspace.case.study.series[Sequence.T2] == "scan0.nii.gz"


def test_a_zip_with_two_dates_opens_the_latest_and_offers_the_other(driver, tmp_path):
    write_study(tmp_path / "dicom", enhanced=True)
    write_study(tmp_path / "dicom", enhanced=True, seed=1, StudyDate="20250101", PatientAge="059Y")
    driver.drop(shutil.make_archive(tmp_path / "scans", "zip", tmp_path / "dicom"))
    asked(driver, LinkDialog).reject()
    form = driver.panel.patient
    assert (form.name.text(), form.age.text(), form.about.text()) == ("Müller, Zoë", "59", "female · 2025-01-01")
    driver.window.menus.actions["other_study"].trigger()
    chooser = asked(driver, StudyChooser)
    chooser.studies.setCurrentRow(0)
    chooser.accept()
    driver.wait(lambda: driver.workspace.case.study.number == 1)
    assert "2025-01-01" not in form.about.text()


def test_a_zip_is_chosen_on_the_start_screen_and_its_examinations_are_joined(driver, tmp_path):
    folder = t1c_apart(tmp_path / "dicom", StudyDate="20240306", AccessionNumber="B2")
    write_study(folder / "other", enhanced=True, PatientID="H-999", PatientName="Other^Name")
    with patch.object(QFileDialog, "getOpenFileName", return_value=(shutil.make_archive(folder, "zip", folder), "")):
        driver.press_button("Open a zip…")
    chooser = asked(driver, StudyChooser)
    chooser.join.click()
    opening = chooser.buttons.button(QDialogButtonBox.StandardButton.Open)
    for row, selected, allowed in ((2, True, False), (2, False, False), (1, True, True)):
        chooser.studies.item(row).setSelected(selected)
        assert opening.isEnabled() == allowed
    opening.click()
    driver.wait(lambda: driver.workspace.case)
    study = driver.workspace.case.study
    assert (study.number, list(study.scans)) == ((1, 2), list(Sequence))
    assert "another examination" in " ".join(study.warnings)


def test_without_any_t1_the_scans_are_viewed_and_drawn_on(driver, patient, tmp_path):
    for path in patient.glob("case_t1*"):
        path.unlink()
    driver.open(patient)
    assert "Nothing was segmented. There is no T1c" in driver.notices
    axial = driver.panes.planes[Plane.AXIAL]
    driver.keys("3")
    driver.drag(axial, (20, 20, axial.index), (30, 30, axial.index))
    driver.settle()
    assert driver.mask.labels.any()
    assert "There is no T1c" in pdf_pages(driver.export("Ctrl+E", tmp_path / "report.pdf"))[0]


def test_a_raw_study_shows_its_skull_and_its_brain_mask(driver, real_data):
    driver.open(real_data / "raw" / "TCGA-FG-6692")
    study, axial = driver.workspace.case.study, driver.panes.planes[Plane.AXIAL]
    assert "skull removed" in driver.panel.patient.about.text()
    assert np.count_nonzero(study.scans[Sequence.T1C].array[~study.brain] > study.scans[Sequence.T1C].mean) > 100_000
    assert not driver.mask.labels[~study.brain].any()
    driver.keys("]")
    plain = driver.pixels(axial)
    driver.keys("K")
    checking = driver.pixels(axial)
    assert (checking != plain).any(axis=-1).mean() > 0.1
    assert (checking == (0x7B, 0xE0, 0xA0)).all(axis=-1).sum() > 400


def test_a_raw_study_shows_while_it_is_prepared_but_never_beside_another_patient(driver, tmp_path):
    folder = write_patient(tmp_path / "raw")
    save(folder / "case_t2.nii.gz", np.pad(read(folder / "case_t2.nii.gz"), 3))
    page, seen = driver.window.first_look, []
    driver.workspace.scans_read.connect(lambda look: seen.append((page.isVisible(), page.headline.text(), look)))
    driver.open(folder)
    visible, headline, look = seen[0]
    assert (visible, headline) == (True, driver.workspace.case.study.patient_id)
    t1c = look.axial_slices(25)[list(look.scans).index("case_t1ce.nii.gz")]
    assert np.argwhere(t1c > 800)[:, 1].min() > t1c.shape[1] / 2, "the patient's left is on the right"
    assert (page.isVisible(), page.shown) == (False, None)
    driver.open(shutil.copytree(folder, tmp_path / "next"))
    assert not seen[-1][0]
