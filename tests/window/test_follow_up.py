"""A patient's visits in the window, from linking them to the signed comparison."""

import datetime
from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QToolButton

from brats_viewer import brush, load_label_map, load_study
from brats_viewer.case.patient import ResponseClass
from brats_viewer.core.segmentation import Source
from brats_viewer.intake.identify.assign import Choice
from brats_viewer.render.slices import rgb
from brats_viewer.response.overlay import CHANGE_COLOURS
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.journal import Journal, stored_case
from brats_viewer.store.patients import patient_of
from brats_viewer.ui import theme
from brats_viewer.ui.view import Layout
from brats_viewer.workflows.visits import link_visits, outline_visit
from tests.patients import pdf_pages
from tests.visit_files import write_visit
from tests.window.driver import LEFT, PLAIN, is_amber

DATES = ("2025-01-10", "2025-04-02", "2025-07-01")


def outlined(folder, number=None):
    study = load_study(folder, Choice(number))
    outline_visit(study, partial(load_label_map, study.label_maps[0], study, "brats2021"))
    return study


def linked_pair(parent, radii_mm, dates):
    earlier, later = (outlined(write_visit(parent / date, mm)) for date, mm in zip(dates, radii_mm, strict=True))
    first, second = map(datetime.date.fromisoformat, dates)
    link_visits(later, second, earlier, first)
    return earlier, later


def compared(driver):
    """The open visit, once everything has been read and measured."""
    visits = driver.window.visits
    follow_up, prior = visits.follow_up, visits.prior
    driver.wait(
        lambda: (
            not (visits.linker.is_busy or follow_up.measuring or driver.workspace.activity.running)
            and follow_up.compared
            and (prior.problem or (prior.pictures and not prior.pictures.missing))
        )
    )
    return follow_up.compared


def form(driver, action=None):
    if action:
        driver.window.menus.actions[action].trigger()
    driver.wait(QApplication.activeModalWidget)
    return QApplication.activeModalWidget()


def submit(driver, dialog):
    dialog.confirm.click()
    assert not dialog.isVisible(), dialog.problem.text()
    driver.activate()


def refusal(dialog):
    dialog.confirm.click()
    assert dialog.isVisible()
    return dialog.problem.text()


def middle_of_picture(driver, pane):
    """Without the corners' texts."""
    pixels = driver.pixels(pane)
    return pixels[len(pixels) // 4 : -len(pixels) // 4, 20:-30]


def holds(pixels, colour):
    return (abs(pixels - list(rgb(colour))).max(axis=-1) < 25).any()


def test_a_folder_of_dates_is_linked_compared_and_signed(driver, tmp_path):
    folder, visits = tmp_path / "patient", driver.window.visits
    for date, radius_mm, shift_mm in zip(DATES, (9, 6, 10), ((0, 0, 0), (7, -5, 4), (-3, 2, 0)), strict=True):
        write_visit(folder / date, radius_mm, shift_mm=shift_mm)
    keys = [find_case(outlined(folder, number)).key for number in (1, 2, 3)]
    panel, panes, timeline = visits.panel, visits.panes, visits.timeline

    driver.drop(folder)
    dialog = form(driver)
    assert [dialog.own_date.text(), *(date.text() for *_, date in dialog.rows)] == [DATES[2], *DATES[:2]]
    assert patient_of(keys[2]) is None, "nothing is linked until the reader says so"
    submit(driver, dialog)
    compared(driver)
    driver.press_button("Undo the link")
    assert not any(map(patient_of, keys))
    assert driver.view.layout is Layout.GRID
    assert not timeline.isVisible()
    submit(driver, form(driver, "find_visits"))
    assert compared(driver).response.category is ResponseClass.PD
    assert [button.text().split("\n")[1] for button in timeline.buttons.values()] == [
        "Baseline",
        "Prelim. PR proposed",
        "PD proposed",
    ]
    assert "not entered" in panel.reasons.text().lower()

    # The prior lay 13 mm away, and its smaller ball is shown at the same place, at any zoom.
    assert panes.left.banner.text().startswith(f"PRIOR  {DATES[1]}")
    assert panes.right.banner.text() == f"CURRENT  {DATES[2]}"
    driver.wheel(panes.prior, 120, Qt.KeyboardModifier.ControlModifier)
    driver.wheel(panes.prior, 120)
    then, now = (np.argwhere(is_amber(middle_of_picture(driver, pane))) for pane in (panes.prior, panes.current))
    np.testing.assert_allclose(then.mean(axis=0), now.mean(axis=0), atol=panes.current.placement.scale / 2)
    assert np.ptp(then[:, 0]) / np.ptp(now[:, 0]) == pytest.approx(0.6, abs=0.08)
    assert panes.prior.grey_window == panes.current.grey_window
    assert np.median(panes.prior.picture.grey.image[30:50, 30:50]) == pytest.approx(
        np.median(panes.current.picture.grey.image[30:50, 30:50]), abs=6
    )
    for key, colour in (("Shift+S", theme.PRIOR), ("Shift+C", CHANGE_COLOURS["new"])):
        assert not holds(middle_of_picture(driver, panes.current), colour)
        driver.keys(key)
        assert holds(middle_of_picture(driver, panes.current), colour)
        driver.keys(key)
    for pane, layouts in ((panes.prior, [Layout.PRIOR]), (panes.current, [Layout.SINGLE, Layout.PRIOR])):
        for layout in layouts:
            QTest.mouseDClick(driver.native, LEFT, PLAIN, driver.at(pane))
            driver.flush()
            assert driver.view.layout is layout

    # Neither the prior's pane nor the flickered one takes a stroke.
    driver.keys("T", "3", "Z")
    x, y, z = driver.view.crosshair
    revision, stroke = driver.mask.revision, ((x - 16, y, z), (x + 16, y, z))
    assert panes.right.banner.text() == panes.left.banner.text()
    for pane in (panes.prior, panes.current):
        driver.drag(pane, *stroke)
    assert driver.mask.revision == revision
    driver.keys("Z")

    dialog = form(driver, "visit_record")
    dialog.visits[keys[2]].steroids.setText("some")
    assert "number of mg" in refusal(dialog)
    for row in dialog.visits.values():
        row.steroids.setText("0")
        row.status.setCurrentText("Stable")
    treatment = dialog.add_treatment()
    treatment.kind.setCurrentText("End of radiotherapy")
    treatment.date.setText("2024-12-13")
    submit(driver, dialog)
    compared(driver)
    assert "first MRI after radiotherapy" in panel.baseline.text()

    dialog = form(driver, "sign_response")
    dialog.category.setCurrentText("Stable disease (SD)")
    dialog.reader.setText("A. Reader")
    assert "comment" in refusal(dialog)
    dialog.comment.setText("Radiation change")
    submit(driver, dialog)
    assert compared(driver).signed.category is ResponseClass.SD
    assert panel.headline.text() == "Stable disease (SD)"
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(tmp_path / "comparison.pdf"), "")):
        driver.press_button("Export PDF…")
    driver.wait(lambda: "Saving" not in driver.notices)
    assert all(
        each in pdf_pages(tmp_path / "comparison.pdf")[0] for each in ("A. Reader", "Radiation change", DATES[2])
    )

    # From the first touch of the brush no class is shown, and afterwards the signature no longer counts.
    driver.drag(panes.current, *stroke, release=False)
    assert panel.headline.text() == "Measuring…"
    assert not any("SD" in button.text() for button in timeline.buttons.values())
    assert not any(driver.window.menus.actions[name].isEnabled() for name in ("sign_response", "export_comparison"))
    driver.release()
    assert compared(driver).signed is None
    assert panel.standing.text().startswith("Proposed anew")

    # The visit that was left shows its stroke when it stands beside an earlier one.
    edited_ml = compared(driver).summary.volumes.enhancing_ml
    driver.click(timeline.buttons[keys[1]])
    driver.wait(lambda: driver.workspace.case_key == keys[1])
    assert compared(driver).response.category is ResponseClass.PR
    assert driver.mask.labels[driver.view.crosshair] == 4, "the crosshair keeps its place in the head"
    assert "Not the latest visit" in [caption.words for caption in panes.current.source.identity()]
    assert visits.follow_up.comparison.at(keys[2]).summary.volumes.enhancing_ml == edited_ml
    driver.keys("Alt+Shift+Right")
    assert panes.left.banner.text().startswith(f"LATER VISIT  {DATES[2]}")

    driver.keys("Ctrl+W")
    recent = driver.window.welcome.recent
    driver.wait(lambda: recent.count() == 1 and "the latest of 3 visits" in recent.item(0).text())
    driver.press_button("Open")
    assert compared(driver).visit.key == keys[2]
    driver.keys("Ctrl+Z")
    assert compared(driver).signed, "the outline is again the one that was signed"


def test_links_and_matches_are_refused_corrected_and_kept_fresh(driver, tmp_path):
    earlier, later = linked_pair(tmp_path, (8, 8.2), DATES[1:])
    visits, stranger = driver.window.visits, write_visit(tmp_path / "stranger", 8, person=1)
    driver.open(later.folder)
    assert compared(driver).response.category is ResponseClass.SD
    record = visits.follow_up.patient

    with patch.object(QFileDialog, "getExistingDirectory", return_value=str(stranger)):
        dialog = form(driver, "add_prior")
    assert "Enter the date" in refusal(dialog)
    dialog.rows[0][2].setText(DATES[1])
    assert "Two visits are dated" in refusal(dialog)
    dialog.rows[0][2].setText(DATES[0])
    submit(driver, dialog)
    driver.wait(lambda: "heads do not match" in driver.notices)
    assert patient_of(visits.follow_up.key) == record

    for title, new in (("It is a new lesion", True), ("Match it automatically again", False)):
        menus = [button.menu() for button in visits.panel.table.findChildren(QToolButton) if button.menu()]
        (action,) = [action for menu in menus for action in menu.actions() if action.text() == title]
        action.trigger()
        assert compared(driver).response.category is (ResponseClass.PD if new else ResponseClass.SD)
        assert any(row.role == "New" for row in visits.panel.table.rows) == new

    # As if the prior had been corrected in another window, and the reader had come back.
    journal, shown = Journal(earlier), visits.prior.pictures.labels
    journal.begin()
    centre = np.argwhere(journal.case.mask.labels == 4).mean(axis=0)
    journal.case.mask.apply(brush(earlier.grid.shape, centre, centre, 14, 4))
    journal.close()
    QApplication.instance().applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    driver.wait(lambda: compared(driver).response.category is ResponseClass.PR)
    assert (visits.prior.pictures.labels == 4).sum() > (shown == 4).sum()

    driver.keys("Ctrl+W")
    earlier.folder.rename(tmp_path / "elsewhere")
    driver.open(later.folder)
    assert compared(driver).response.category is ResponseClass.PR, "the numbers do not need the scans"
    assert "no longer there" in visits.prior.problem
    with patch("brats_viewer.ui.dialogs.confirm", return_value=True):
        visits.linker.unlink(record.keys[0])
    driver.flush()
    assert (patient_of(record.keys[0]), driver.view.layout, visits.tabs.count()) == (None, Layout.GRID, 1)
    assert stored_case(earlier).mask.revision == journal.case.mask.revision


def test_after_an_operation_and_with_outlines_that_are_not_alike(driver, tmp_path):
    earlier, later = linked_pair(tmp_path, (10, 5), ("2025-01-10", "2025-01-14"))
    visits = driver.window.visits
    driver.open(later.folder)
    compared(driver)
    dialog = form(driver, "visit_record")
    dialog.add_treatment().date.setText("2025-01-12")
    submit(driver, dialog)
    compared(driver)
    assert visits.panel.resection.isVisible()
    assert "class 2B" in visits.panel.resection.text()
    assert "Extent of resection: 8" in visits.panel.resection.text()

    dialog = form(driver, "visit_record")
    dialog.treatments.clear()
    submit(driver, dialog)
    driver.workspace.run_model()
    compared(driver)
    assert "from a label map" in visits.panel.cautions.text()
    with patch("brats_viewer.ui.dialogs.confirm", return_value=True):
        driver.press_button("Outline all visits with one model…")
    compared(driver)
    assert not visits.panel.alike.isVisible()
    mask = stored_case(earlier).mask
    assert mask.segmentation.source is Source.MODEL
    mask.undo()
    assert mask.segmentation.source is Source.FILE


def test_entering_an_operation_marks_the_visits_after_it(driver, tmp_path):
    earlier, later = linked_pair(tmp_path, (5, 6), DATES[1:])
    driver.open(later.folder)
    compared(driver)
    for date, marks in ((DATES[1], [None, True]), (DATES[0], [True, True])):
        dialog = form(driver, "visit_record")
        dialog.treatments.clear()
        dialog.add_treatment().date.setText(date)
        submit(driver, dialog)
        compared(driver)
        assert [each.summary.postoperative for each in driver.window.visits.follow_up.comparison.visits] == marks
    assert stored_case(earlier).clinical.postoperative


def test_the_demo_has_four_visits(driver):
    driver.press_button("Try the follow-up demo")
    assert "new" in compared(driver).response.reasons[0]
    classes = [each.response and each.response.category for each in driver.window.visits.follow_up.comparison.visits]
    assert classes == [None, "PR", "PR", "PD"]
    assert "SYNTHETIC" in driver.notices
    assert driver.window.minimumSizeHint().width() <= 1366
