"""Other series, slices as acquired, turned planes and slabs, through the window."""

import numpy as np
from nibabel.affines import apply_affine
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QPushButton
from scipy import ndimage

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.ui.panes.corners import description
from brats_viewer.ui.series.chooser import SeriesChooser
from brats_viewer.ui.series.values import ValuesDialog
from tests.mapped_study import adc_pixels, assert_statistics, write_mapped_study
from tests.patients import pdf_pages
from tests.window.driver import RIGHT, is_amber


def corner(pane):
    return " | ".join(caption.words for caption in description(pane))


def choose_from_menu(driver, pane, title):
    driver.click(pane, button=RIGHT)
    menu = QApplication.activePopupWidget()
    (action,) = [action for action in menu.actions() if action.text() == title]
    menu.close()
    action.trigger()
    driver.wait(lambda: not driver.desk.shelf.is_busy)
    if not QApplication.activeModalWidget():
        driver.activate()


def test_a_map_is_fused_measured_and_reported(driver, tmp_path):
    folder = write_mapped_study(tmp_path / "study")
    driver.open(folder, label_map=True)
    axial, study = driver.panes.planes[Plane.AXIAL], driver.workspace.case.study
    assert "Reformat of 3 mm axial slices" in corner(driver.panes.planes[Plane.CORONAL])
    assert axial.source.identity()[1].words == "2024-03-05"
    grey = np.ptp(driver.pixels(axial), axis=-1).mean()
    choose_from_menu(driver, axial, "Other series…")
    chooser = driver.window.findChild(SeriesChooser)
    chooser.list.setCurrentItem(chooser.list.topLevelItem(2))
    next(button for button in chooser.findChildren(QPushButton) if button.text() == "Fuse in colour").click()
    driver.wait(lambda: driver.view.fused == "12 ADC")
    driver.activate()
    assert np.ptp(driver.pixels(axial), axis=-1).mean() > grey + 5
    driver.drag(
        axial, (20, 30, axial.index), (20, 20, axial.index), button=RIGHT, modifier=Qt.KeyboardModifier.ShiftModifier
    )
    assert list(driver.view.windows) == ["12 ADC"]

    choose_from_menu(driver, axial, "12 ADC")
    driver.keys("Q")
    driver.wait(lambda: driver.view.as_acquired)
    driver.wheel(axial, 120 * (6 - axial.index))
    assert "Image 5 / 11 · 4 mm" in corner(axial)
    assert is_amber(driver.pixels(axial)).any()
    x, y, z = driver.view.point
    driver.keys("Shift+O")
    driver.drag(axial, (x, y, z), (x + 5, y, z))
    (roi,) = driver.view.rois
    driver.window.menus.actions["series_values"].trigger()
    driver.wait(lambda: driver.window.findChild(ValuesDialog))
    dialog = driver.window.findChild(ValuesDialog)
    for name in ("Oedema", "ROI 1"):
        dialog.table.findItems(name, Qt.MatchFlag.MatchStartsWith)[0].setCheckState(0, Qt.CheckState.Checked)
    dialog.reject()
    driver.activate()
    oedema, in_roi = reported = driver.workspace.case.remarks.values
    values, centres, numbers = adc_pixels(folder)
    near = np.linalg.norm(centres - apply_affine(study.grid.affine, roi.centre), axis=1) <= roi.radius_mm
    assert_statistics(in_roi.statistics, values[near & (numbers == 5)])

    driver.keys("Ctrl+W")
    driver.open(folder)
    assert driver.workspace.case.remarks.values == reported
    assert (driver.view.fused, driver.view.is_plain, driver.view.channel) == (None, True, "T1c")
    driver.desk.navigator.move_crosshair(roi.centre)
    driver.drag(axial, roi.centre, np.add(roi.centre, (4, 0, 0)))
    driver.drag(axial, roi.centre, button=RIGHT)
    assert driver.view.rois == (roi,), "an ROI in the report comes back, and stays where it was measured"
    text = " ".join(pdf_pages(driver.export("Ctrl+E", tmp_path / "report.pdf")))
    assert "12 ADC (10^-6 mm2/s)" in text
    assert f"{oedema.statistics.voxels} {oedema.statistics.mean:.4g}" in text
    driver.keys("3", "O")
    driver.drag(axial, (12, 30, axial.index))
    text = " ".join(pdf_pages(driver.export("Ctrl+E", tmp_path / "report.pdf")))
    assert "Withheld: the outline or the alignment has changed" in text
    assert f"{oedema.statistics.voxels} {oedema.statistics.mean:.4g}" not in text
    assert f"{in_roi.statistics.voxels} {in_roi.statistics.mean:.4g}" in text

    driver.wait(lambda: "measured again" in driver.notices)
    driver.press_button("Measure again")
    driver.wait(lambda: "measured again" not in driver.notices)
    in_grid = apply_affine(np.linalg.inv(study.grid.affine), centres)
    under = ndimage.map_coordinates(driver.mask.labels, in_grid.T + 1e-6, order=0)
    assert_statistics(driver.workspace.case.remarks.values[0].statistics, values[under == 2])
    assert driver.workspace.case.remarks.values[1:] == (in_roi,)


def test_turned_planes_and_slabs_are_read_and_never_painted(outlined):
    axial, coronal = outlined.panes.planes[Plane.AXIAL], outlined.panes.planes[Plane.CORONAL]
    (x, y, z), start = outlined.view.crosshair, outlined.mask.copy()
    crosshair, goal = coronal.position_of((x, y, z)), coronal.position_of((x - 13, y, z - 7.5))
    outlined.keys("Shift+P")
    outlined.drag(coronal, (x - 15, y, z), (x - 13, y, z - 7.5))
    assert (coronal.position_of((x, y, z)) - crosshair).manhattanLength() < 0.01
    assert (coronal.position_of((x - 15, y, z)) - goal).manhattanLength() < 3, "what was gripped follows the cursor"
    assert corner(axial).startswith("Oblique axial")
    assert coronal.section.letters == ("RS", "LI", "SL", "IR")
    first, others = axial.index, coronal.section
    for step in range(1, 6):
        outlined.wheel(axial, -120)
        assert (axial.index, coronal.section) == (first - step, others)
    outlined.keys("T", "0")
    ends = [axial.section.to_volume(across, 30) for across in (25, 45)]
    outlined.drag(axial, *ends)
    np.testing.assert_allclose(outlined.view.rulers[0].points, ends, atol=0.2)

    def is_refused():
        outlined.drag(axial, outlined.view.point)
        return (outlined.mask.labels == start).all() and "press Home" in outlined.window.status.currentMessage()

    outlined.keys("3", "V")
    assert is_refused()
    outlined.keys("Home")
    outlined.wheel(axial, -120 * 8)
    outlined.keys("Q")
    outlined.wait(lambda: outlined.view.as_acquired)
    assert is_refused()
    outlined.keys("Home")
    outlined.window.menus.actions["slab_11"].trigger()
    assert is_refused()
    scan, (low, high), z = outlined.workspace.channels["T1c"].read(np.asarray), axial.grey_window, axial.index
    expected = (255 * (scan[:, :, z - 5 : z + 6].max(axis=2).T - low) / (high - low)).clip(0, 255)
    np.testing.assert_allclose(axial.picture.grey.image, expected, atol=1.01)
    outlined.keys("Home")
    outlined.drag(axial, outlined.view.crosshair)
    assert outlined.mask.labels[outlined.view.crosshair] == 5
