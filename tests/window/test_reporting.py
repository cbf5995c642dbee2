import threading
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QLabel

import brats_viewer as bv
from brats_viewer.core.remarks import LONGEST_REMARK
from brats_viewer.export.report.style import chosen_style
from brats_viewer.text.findings import IMPRESSION_OUTDATED, automatic_findings, is_impression_outdated
from brats_viewer.ui.worklist import prefetch
from tests.patients import pdf_pages, read, write_patient
from tests.window.driver import is_amber


def report_window(driver):
    driver.activate()
    driver.keys("Ctrl+P")
    dialog = driver.window.reporting.dialog
    driver.wait(lambda: dialog.is_current)
    return dialog


def press(driver, button):
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    driver.flush()


def paint(driver):
    driver.activate()
    driver.keys("3")
    z = driver.view.crosshair[2]
    driver.drag(driver.panes.planes[bv.Plane.AXIAL], (15, 30, z), (20, 35, z))
    driver.settle()


def trigger(driver, name, path):
    with (
        patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), "")) as asked,
        patch.object(QFileDialog, "getExistingDirectory", return_value=str(path)),
    ):
        driver.window.menus.actions[name].trigger()
    driver.wait(lambda: "Saving" not in driver.notices)
    return asked


def test_writing_the_report(outlined, patient, tmp_path):
    outlined.keys("]", "Ctrl+B", "Ctrl+B")
    dialog = report_window(outlined)
    editor = dialog.editor
    assert dialog.focusWidget() is editor.impression
    assert len(dialog.pages.findChildren(QLabel)) >= 3
    assert editor.findings.toPlainText() == automatic_findings(outlined.workspace.results.latest)
    editor.findings.selectAll()
    for field, text in {editor.findings: "Mine, 9 mL.", editor.caption: "Rim", dialog.institution: "St X"}.items():
        QTest.keyClicks(field, text)
    QTest.keyClicks(editor.comments, "Discussed.")
    QTest.keyClicks(editor.impression, "Likely a glioma.")
    dialog.appendix.setChecked(False)
    QApplication.clipboard().setText("x" * LONGEST_REMARK)
    editor.comments.paste()
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(tmp_path / "a.pdf"), "")):
        press(outlined, dialog.export)
    outlined.wait(lambda: "Saved" in outlined.notices)
    pages = pdf_pages(tmp_path / "a.pdf")
    assert all(text in pages[0] for text in ("Mine, 9 mL.", "Impression Likely a glioma.", "Discussed.", "St X"))
    assert "Appendix" not in " ".join(pages)
    assert "Key images Axial T2" in pages[1]
    assert "Rim" in pages[1]
    assert (chosen_style().institution, chosen_style().appendix) == ("St X", False)
    stored = bv.stored_case(bv.load_study(patient)).remarks
    assert stored == outlined.workspace.case.remarks
    assert (len(stored.key_images), stored.comments) == (1, "Discussed.")

    paint(outlined)
    assert "changed after you edited" in outlined.notices
    assert "Mine" not in pdf_pages(outlined.export("Ctrl+E", tmp_path / "b.pdf"))[0]
    dialog = report_window(outlined)
    assert dialog.editor.findings.toPlainText() == "Mine, 9 mL."
    QTest.keyClicks(dialog.editor.findings, "Still ")
    outlined.wait(lambda: "Still" in outlined.workspace.case.remarks.findings and dialog.is_current)
    assert dialog.editor.warning.isVisible(), "typing alone does not confirm the old numbers"
    press(outlined, dialog.editor.keep)
    dialog.reject()
    outlined.activate()
    page = pdf_pages(outlined.export("Ctrl+E", tmp_path / "c.pdf"))[0]
    assert "Still Mine" in page
    assert f"{IMPRESSION_OUTDATED} Likely a glioma." in page
    outlined.settle()
    assert IMPRESSION_OUTDATED in outlined.notices
    assert "changed after you edited" not in outlined.notices

    dialog = report_window(outlined)
    press(outlined, dialog.editor.still_holds)
    dialog.reject()
    outlined.settle()
    assert not is_impression_outdated(bv.stored_case(bv.load_study(patient)).snapshot())
    outlined.activate()
    outlined.keys("Ctrl+Z")
    for holds in (False, True):
        with (
            patch("brats_viewer.ui.dialogs.confirm", return_value=holds) as asked,
            patch.object(QInputDialog, "getText", return_value=("A. Reader", True)),
        ):
            outlined.window.reporting.sign_off()
        outlined.settle()
        assert "Likely a glioma." in asked.call_args.args[1]
        assert (outlined.workspace.case.sign_off is not None) == holds
        assert is_impression_outdated(outlined.workspace.case.snapshot()) != holds


def test_the_other_exports(outlined, tmp_path):
    assert not outlined.window.menus.actions["export_dicom"].isEnabled()
    asked = trigger(outlined, "export_deidentified", tmp_path / "a.pdf")
    assert Path(asked.call_args.args[2]).name == "deidentified_report.pdf"
    assert "De-identified" in pdf_pages(tmp_path / "a.pdf")[0]
    trigger(outlined, "export_pane", tmp_path / "pane")
    assert is_amber(np.array(Image.open(tmp_path / "pane.png").convert("RGB")).astype(int)).any()
    with patch.object(QFileDialog, "getSaveFileName") as asked:
        asked.side_effect = lambda *given: (str(tmp_path / "m.nii.gz"), given[3].split(";;")[1])
        outlined.keys("Ctrl+M")
    outlined.wait(lambda: "m.nii.gz" in outlined.notices and "Saved" in outlined.notices)
    assert read(tmp_path / "m.nii.gz").max() == 3

    mesh = tmp_path / "patient_core.stl"
    mesh.write_text("mine")
    for agreed in (False, True):
        with patch("brats_viewer.ui.dialogs.confirm", return_value=agreed) as confirm:
            trigger(outlined, "export_stl", tmp_path)
        assert str(mesh) in confirm.call_args.args[1]
        assert (mesh.read_bytes() != b"mine") == agreed
    assert f"patient_whole.stl in {tmp_path}" in outlined.notices


def test_an_export_that_fails_while_quitting_keeps_the_window(outlined, tmp_path):
    quitting = threading.Event()

    def fail(_):
        quitting.wait()
        raise bv.InputError("The disk is full.")

    outlined.window.exporter.save(tmp_path / "a.csv", False, fail)
    quitting.set()
    with patch("brats_viewer.ui.dialogs.confirm", return_value=False) as confirm:
        assert not outlined.window.close()
    assert "a.csv was not saved. The disk is full." in confirm.call_args.args[1]
    outlined.window.close_patient()
    assert "The disk is full" in outlined.notices


def test_quitting_waits_for_the_model_and_the_export(driver, patient, tmp_path):
    driver.drop(patient)
    driver.wait(lambda: driver.workspace.case)
    driver.export("Ctrl+E", tmp_path / "a.pdf", wait=False)
    driver.close()
    assert "Automatic, not reviewed" in pdf_pages(tmp_path / "a.pdf")[0]


@pytest.fixture
def cohort(tmp_path):
    for seed in range(4):
        write_patient(tmp_path / "cohort" / f"P{seed}", seed=seed)
    (tmp_path / "cohort" / "P2" / "case_t2.nii.gz").write_bytes(b"\x1f\x8b")
    return tmp_path / "cohort"


def test_the_worklist(driver, cohort, monkeypatch):
    worklist, workspace, read_on_opening = driver.window.worklist, driver.workspace, []

    def load(path, *given, **options):
        read_on_opening.append(path.name)
        return bv.load_study(path, *given, **options)

    def segment(study, *_):
        segmentation = bv.load_label_map(study.folder / "case_seg.nii.gz", study)
        return replace(segmentation, name=f"for {study.patient_id}")

    def states():
        return [worklist.table.topLevelItem(row).text(1) for row in range(worklist.table.topLevelItemCount())]

    def go_on(name):
        driver.keys("Ctrl+N")
        driver.wait(lambda: workspace.case and workspace.case.study.patient_id == name)
        driver.settle()

    monkeypatch.setattr("brats_viewer.ui.workspace.load_study", load)
    monkeypatch.setattr(prefetch, "segment", segment)
    with patch.object(QFileDialog, "getExistingDirectory", return_value=str(cohort)):
        driver.press_button("Open a cohort…")
    driver.wait(lambda: states() == ["analysed", "new", "new", "new"])
    go_on("P0")
    paint(driver)
    driver.wait(lambda: states() == ["corrected", "analysed", "new", "new"])
    assert driver.mask.segmentation.name == "for P0"
    workspace.case.sign("A. Reader")
    write_patient(cohort / "P1", seed=7)
    go_on("P1")
    assert read_on_opening == ["P1"], "its files were replaced after they were read ahead"
    assert driver.mask.segmentation.name != "for P1"
    driver.wait(lambda: states()[0] == "signed off")
    driver.keys("Ctrl+N")
    driver.wait(lambda: "cannot be read" in driver.notices)
    go_on("P3")
    assert worklist.next_place().name == "P1"
