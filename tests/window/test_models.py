"""The Model menu's dialog."""

from functools import partial
from unittest.mock import patch

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from brats_viewer.segmentation.models import installing, library
from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.ui.models.dialog import ModelDialog
from brats_viewer.ui.window import MainWindow
from tests.model_files import SHIPPED_UNET, serving, write_random_cascade


def open_dialog(driver, title):
    driver.window.menus.actions["choose_model"].trigger()
    driver.flush()
    dialog = driver.window.findChild(ModelDialog)
    (item,) = dialog.models.findItems(title, Qt.MatchFlag.MatchStartsWith)
    QTest.mouseClick(
        dialog.models.viewport(), Qt.MouseButton.LeftButton, pos=dialog.models.visualItemRect(item).center()
    )
    return dialog


def press(driver, dialog, button):
    assert button.isVisible()
    assert button.isEnabled()
    activity = dialog.activity
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    driver.wait(lambda: not activity.running)


def test_a_model_is_chosen_by_its_card_and_remembered_unless_another_is_named(outlined, open_window):
    dialog = open_dialog(outlined, "PixelNet")
    assert all(text in dialog.card.toPlainText() for text in ("Islam", "Licence", "BraTS2021_00008"))
    press(outlined, dialog, dialog.use_now)
    outlined.settle()
    assert outlined.mask.segmentation.name == "PixelNet"
    outlined.close()
    assert open_window().workspace.options.model == "pixelnet"
    with patch("tests.window.driver.MainWindow", partial(MainWindow, SegmentationOptions("unet"))):
        assert open_window().workspace.options.model == "unet"


def test_the_cascade_is_downloaded_with_progress_and_removed(driver, tmp_path, monkeypatch):
    dialog, shown = open_dialog(driver, "Wang cascade"), set()
    assert not dialog.use.isEnabled()
    dialog.progress.valueChanged.connect(shown.add)
    with serving(tmp_path) as address:
        monkeypatch.setattr(installing, "fetch_cascade", partial(installing.fetch_cascade, f"{address}/model17"))
        press(driver, dialog, dialog.download)
        assert "could not be downloaded" in dialog.problem.text()
        write_random_cascade(tmp_path / "model17", monkeypatch)
        press(driver, dialog, dialog.download)
    assert len(shown) > 9
    assert "is installed" in dialog.message.text()
    press(driver, dialog, dialog.use)
    assert driver.workspace.options.model == "cascade"
    dialog = open_dialog(driver, "Wang cascade")
    with patch("brats_viewer.ui.dialogs.confirm", return_value=True):
        press(driver, dialog, dialog.remove)
    assert driver.workspace.options.model == "auto"


def test_an_imported_model_that_has_gone_gives_way_to_the_default(driver, open_window):
    dialog = open_dialog(driver, "PixelNet")
    with patch.object(QFileDialog, "getOpenFileName", return_value=(str(SHIPPED_UNET), "")):
        press(driver, dialog, dialog.import_)
    assert "has not been shown to work" in dialog.card.toPlainText()
    press(driver, dialog, dialog.use)
    driver.close()
    library.remove_model("unet-2")
    again = open_window()
    assert again.workspace.options.model == "auto"
    assert "'unet-2' is no longer installed" in again.notices
