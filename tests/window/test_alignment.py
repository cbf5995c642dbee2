from brats_viewer import Sequence
from brats_viewer.ui.alignment import AlignmentDialog
from brats_viewer.ui.chooser import SequenceChooser
from tests.patients import write_unalignable


def asked(driver, kind):
    driver.wait(lambda: any(each.isVisible() for each in driver.window.findChildren(kind)))
    return next(each for each in driver.window.findChildren(kind) if each.isVisible())


def test_a_failed_registration_can_be_replaced_or_nudged(driver, tmp_path):
    folder = write_unalignable(tmp_path / "patient")
    driver.window.opener.open(folder)
    asked(driver, AlignmentDialog).other_series.emit()
    asked(driver, SequenceChooser).reject()
    dialog = asked(driver, AlignmentDialog)
    dialog.start.setCurrentIndex(1)
    dialog.shifts[0].setValue(4)
    dialog.use.click()
    driver.wait(lambda: driver.workspace.case)
    assert driver.workspace.case.study.preparation == (
        "T2 moved by the reader from where its header has it (4 mm right)",
    )


def test_an_open_case_is_realigned_with_its_outline(outlined):
    before = outlined.workspace.case
    before.sign("A. Reader")
    outlined.window.opener.realign()
    dialog = asked(outlined, AlignmentDialog)
    assert not dialog.use.isEnabled()
    dialog.sequence.setCurrentText("FLAIR")
    picture = dialog.panes[0].picture
    dialog.shifts[1].setValue(-2)
    assert dialog.panes[0].picture != picture
    dialog.use.click()
    outlined.wait(lambda: outlined.workspace.case is not before)
    outlined.settle()
    after = outlined.workspace.case
    assert list(after.study.alignment.adjustments) == [Sequence.FLAIR]
    assert (after.mask.labels == before.mask.labels).all()
    assert "sign-off is withdrawn" in outlined.window.panel.volumes.alerts.text()
