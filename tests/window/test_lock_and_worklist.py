from dataclasses import replace
from unittest.mock import patch

from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QFileDialog

import brats_viewer as bv
from brats_viewer.core.clinical import Clinical
from brats_viewer.editing import tidy
from brats_viewer.store.journal import Journal, stored_case
from brats_viewer.ui.worklist import prefetch
from tests.patients import write_patient


def test_a_signed_case_is_locked_and_undo_restores_the_sign_off_after_reopening(outlined, patient):
    workspace = outlined.workspace
    workspace.case.sign("A. Reader", workspace.results.latest)
    signed, revision = workspace.case.sign_off, outlined.mask.revision
    outlined.keys("G", "M", "Ctrl+Z", "Ctrl+R", "Ctrl+B")
    workspace.enter(clinical=Clinical(age_years=50))
    workspace.use_label_map(patient / "case_seg.nii.gz")
    workspace.run_model()
    assert not workspace.activity.running
    assert (workspace.case.sign_off, outlined.mask.revision) == (signed, revision)
    assert not outlined.panel.patient.age.isEnabled()

    outlined.press_button("Unlock")
    assert workspace.case.sign_off == signed
    assert outlined.panel.patient.age.isEnabled()
    outlined.keys("3", "G")
    outlined.wait(lambda: workspace.case.sign_off is None)
    outlined.keys("Ctrl+W")
    outlined.open(patient)
    assert outlined.view.tool == "navigate"
    assert workspace.case.sign_off_withdrawn
    outlined.keys("Ctrl+Z", "Ctrl+Z")
    assert workspace.case.sign_off == signed
    assert workspace.is_locked


def test_the_signed_entries_are_remembered_through_several_openings(patient):
    study = bv.load_study(patient)

    def change(how):
        journal = Journal(study)
        journal.restore()
        journal.begin()
        how(journal.case)
        journal.close()
        return stored_case(study).sign_off

    change(lambda case: case.use(bv.load_label_map(patient / "case_seg.nii.gz", study)))
    signed = change(lambda case: case.sign("A. Reader"))
    assert signed
    assert not change(lambda case: setattr(case, "clinical", replace(case.clinical, age_years=50)))
    assert not change(lambda case: case.mask.apply(tidy.grow(case.mask.labels, 2)))
    assert not change(lambda case: case.mask.undo())
    assert change(lambda case: setattr(case, "clinical", study.clinical)) == signed


def test_the_worklist_comes_back_with_its_table_and_is_searched_and_sorted(open_window, tmp_path, monkeypatch):
    monkeypatch.setattr(prefetch.Prefetcher, "prepare", lambda *_: None)
    cohort, table, long_id = tmp_path / "cohort", tmp_path / "clinical.csv", "UPENN-GBM-00463_11_preop"
    for seed, name in enumerate(["P2", "P10", long_id]):
        write_patient(cohort / name, seed=seed)
    table.write_text(f"id,age,MGMT\nP2,71,methylated\nP10,9,unmethylated\n{long_id},,methylated\n")
    first = open_window()
    first.window.worklist.open_cohort(cohort)
    first.wait(first.window.worklist.isVisible)
    with patch.object(QFileDialog, "getOpenFileName", return_value=(str(table), "")):
        first.press_button("Table…")
    first.wait(lambda: not first.window.worklist.table.isColumnHidden(2))
    first.close()

    driver = open_window()
    worklist, rows = driver.window.worklist, driver.window.worklist.table
    driver.wait(worklist.isVisible)
    assert [place.name for place in rows.matches()] == ["P2", "P10", long_id]
    assert rows.fontMetrics().horizontalAdvance(long_id) < rows.columnWidth(0) < rows.viewport().width()
    driver.click(rows.header(), QPointF(rows.header().sectionPosition(2) + 12, 8))
    assert [place.name for place in rows.matches()] == ["P10", "P2", long_id]
    worklist.search.setText("methylated")
    assert [place.name for place in rows.matches()] == ["P2", long_id]

    monkeypatch.setattr(driver.workspace, "run_model", lambda: None)
    driver.keys("Ctrl+N")
    driver.wait(lambda: driver.workspace.case)
    assert driver.workspace.case.clinical == Clinical(age_years=71, mgmt="methylated")
    assert (driver.window.width(), worklist.width() < 330) == (1366, True)
    driver.type_into(driver.panel.patient.age, "72")
    worklist.use_table(table)
    driver.wait(lambda: "It has: Age 71" in driver.notices)
    assert driver.workspace.case.clinical.age_years == 72
    driver.press_button("Use the table's")
    assert driver.panel.patient.age.text() == "71"
