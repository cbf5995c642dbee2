import shutil
from dataclasses import replace
from pathlib import Path
from threading import Event

import brats_viewer as bv
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.ui import workspace as workspace_module
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.worklist import prefetch
from tests.patients import write_patient


def from_label_map(study, *_):
    return replace(bv.load_label_map(study.folder / "case_seg.nii.gz", study), name="the model")


def test_a_bad_folder_does_not_cost_the_open_patient_its_outline(driver, patient, tmp_path, monkeypatch):
    may_finish = Event()
    monkeypatch.setattr(workspace_module, "segment", lambda study, *_: may_finish.wait(30) and from_label_map(study))
    driver.drop(patient)
    driver.wait(lambda: driver.workspace.case)
    (tmp_path / "empty").mkdir()
    driver.drop(tmp_path / "empty")
    driver.wait(lambda: "not opened" in driver.notices)
    may_finish.set()
    driver.settle()
    assert driver.mask.segmentation.name == "the model"
    assert "not opened" in driver.notices


def test_a_patient_read_ahead_is_neither_recent_nor_restored(driver, tmp_path, monkeypatch):
    monkeypatch.setattr(prefetch, "segment", from_label_map)
    place, worklist, told = write_patient(tmp_path / "cohort" / "P1"), driver.window.worklist, []
    driver.workspace.notices.told.connect(told.append)
    worklist.open_cohort(place.parent)
    driver.wait(lambda: worklist.states.get(place) == "analysed")
    assert stored_cases() == []
    worklist.go_to_next()
    driver.wait(lambda: driver.workspace.case)
    assert bv.stored_case(driver.workspace.case.study).mask.segmentation.name == "the model"
    assert not [message for message in told if "restored" in message]

    driver.window.close_patient()
    driver.window.opener.open_stored(*stored_cases())
    driver.wait(lambda: "The stored case was restored." in told)


def test_the_settings_of_0_2_0(open_window, home):
    shutil.copytree(Path(__file__).parents[1] / "stored_formats" / "0.2.0", home)
    view = open_window().desk.view.now
    assert (view.brush_mm, view.opacity, view.outline_only, view.layout.value) == (9, 0.7, True, "volume")
    assert Settings().text("reader") == "Old Reader"
