"""RANO lines and the list of features."""

import math
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMenu

from brats_viewer import Plane
from brats_viewer.features.paper_sets import ISLAM_50
from tests.window.driver import RIGHT


@pytest.fixture
def opened(driver, patient):
    driver.open(patient, label_map=True)
    driver.keys("F3")
    driver.click(driver.panel.lesions.rows[0])
    return driver


def lesion(driver):
    driver.settle()
    return driver.workspace.results.latest.findings.lesions[0]


def test_the_reader_drags_replaces_and_restores_the_lines(opened, patient):
    driver, row = opened, opened.panel.lesions.rows[0]
    axial = next(pane for pane in driver.panes.findChildren(type(driver.panes.planes[Plane.AXIAL])) if pane.isVisible())
    automatic = lesion(driver).diameters
    z, (start, end) = automatic.slice_index, automatic.lines[0]
    assert (driver.view.crosshair[2], row.diameters.text()) == (z, automatic.text)
    with_lines = (driver.pixels(axial).min(axis=-1) > 235).sum()
    driver.keys("Shift+R")
    assert (driver.pixels(axial).min(axis=-1) > 235).sum() < with_lines - 100

    driver.keys("R")
    further = np.add(end, np.subtract(end, start) / 2)
    driver.drag(axial, (*end, z), (*further, z))
    assert "drawn by the reader" in row.measurable.text()
    assert row.rect().contains(row.details.geometry())
    assert lesion(driver).diameters.lengths_mm[0] == pytest.approx(math.dist(start, further), abs=0.2)

    x, y, _ = driver.view.crosshair
    driver.keys("Up")
    driver.drag(axial, (x - 4, y, z + 1), (x + 4, y, z + 1))
    assert lesion(driver).diameters.slice_index == z, "one line is no pair"
    driver.drag(axial, (x + 1, y - 3, z + 1), (x, y + 3, z + 1))
    drawn = lesion(driver).diameters
    assert (drawn.slice_index, *drawn.lengths_mm) == pytest.approx((z + 1, 8, 6), abs=0.2)
    driver.drag(axial, (x - 2, y - 2, z + 1), (x + 4, y + 4, z + 1))
    proposed = driver.view.lines_draft.pair
    driver.keys("Return")
    assert lesion(driver).diameters == proposed
    assert max(proposed.lengths_mm) == pytest.approx(10, abs=1)
    driver.keys("Ctrl+Z")
    assert lesion(driver).diameters == drawn
    driver.drag(axial, (5, 40, z + 1), (12, 45, z + 1))
    assert "no outlined lesion" in driver.window.status.currentMessage()

    driver.keys("Ctrl+W")
    driver.open(patient)
    assert lesion(driver).diameters == drawn
    driver.click(row)
    driver.keys("R")  # a patient opens with no editing tool armed
    driver.drag(axial, (x, y, z + 1), button=RIGHT)
    assert (lesion(driver).diameters, lesion(driver).by_reader) == (automatic, False)


def test_the_reader_splits_renames_and_merges_a_lesion(opened):
    driver, rows = opened, opened.panel.lesions.rows
    axial, whole_ml, (x, y, z) = driver.panes.planes[Plane.AXIAL], lesion(driver).volume_ml, driver.view.crosshair

    def choose(row, title):
        driver.click(row.more)
        menu = QApplication.activePopupWidget()
        actions = [action for each in (menu, *menu.findChildren(QMenu)) for action in each.actions()]
        menu.hide()
        next(action for action in actions if action.text().startswith(title)).trigger()
        driver.settle()
        driver.activate()

    choose(rows[0], "Split")
    driver.drag(axial, (x + 1.5, y - 9, z), (x + 1.5, y + 9, z))
    assert lesion(driver).volume_ml < whole_ml
    with patch.object(QInputDialog, "getText", return_value=("<b>Satellite", True)):
        choose(rows[1], "Rename")
    assert rows[1].place.text() == "2. <b>Satellite"
    choose(rows[0], "2. <b>Satellite")
    assert (lesion(driver).volume_ml, rows[1].isVisible()) == (whole_ml, False)


def test_lines_of_an_older_mask_are_not_shown(opened):
    driver = opened
    driver.keys("F2", "3")
    x, y, z = driver.view.crosshair
    driver.drag(driver.panes.planes[Plane.AXIAL], (x, y, z), (x - 15, y, z), release=False)
    assert driver.workspace.results.findings is None
    assert "out of date" in driver.panel.lesions.heading.text()
    driver.release()
    assert lesion(driver).diameters.lengths_mm[0] > 20


def test_search_filter_copy_and_export(opened, tmp_path):
    driver, features = opened, opened.panel.features
    driver.keys("Ctrl+F")
    driver.type_into(features.search, "enhancing voxelvolume")
    assert features.names == ["et_original_shape_VoxelVolume"]
    assert features.tree.topLevelItem(0).isExpanded()
    driver.press_button("Copy")
    voxels = float(np.count_nonzero(driver.mask.labels == 4))
    assert QGuiApplication.clipboard().text().splitlines()[1].split("\t")[:3] == [*features.names, str(voxels), "mm³"]
    features.search.clear()
    features.sets.setCurrentText("Islam’s 50")
    assert features.count.text() == "50 features"

    driver.keys("Ctrl+F")
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(tmp_path / "listed.csv"), "")):
        driver.press_button("Export CSV…")
    driver.wait(lambda: "Saved" in driver.notices)
    assert [line.split(",")[0] for line in (tmp_path / "listed.csv").read_text("utf-8-sig").splitlines()[1:]] == [
        *ISLAM_50
    ]


def test_a_parameter_file_is_run_by_pyradiomics(opened, tmp_path):
    pytest.importorskip("radiomics")
    driver, parameters, out = opened, tmp_path / "mine.yaml", tmp_path / "mine.csv"
    for text, notice in (("setting: {binWidht: 3}", "binWidht"), ("featureClass: {shape: [VoxelVolume]}", "Saved")):
        parameters.write_text(text)
        with (
            patch.object(QFileDialog, "getOpenFileName", return_value=(str(parameters), "")),
            patch.object(QFileDialog, "getSaveFileName", return_value=(str(out), "")),
        ):
            driver.window.menus.actions["pyradiomics"].trigger()
            driver.wait(lambda notice=notice: notice in driver.notices)
    assert f"et_original_shape_VoxelVolume,{np.count_nonzero(driver.mask.labels == 4)}" in out.read_text()
