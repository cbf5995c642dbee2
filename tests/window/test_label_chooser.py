import numpy as np
from PySide6.QtWidgets import QDialogButtonBox

from brats_viewer.ui.label_chooser import LabelChooser
from tests.patients import make_patient, save


def asked(driver):
    def shown():
        return [each for each in driver.window.findChildren(LabelChooser) if each.isVisible()]

    driver.wait(shown)
    return shown()[0], shown()[0].buttons.button(QDialogButtonBox.StandardButton.Ok)


def test_values_are_asked_about_and_can_be_assigned_again(outlined, tmp_path):
    labels = make_patient()[1]
    outlined.workspace.use_label_map(save(tmp_path / "whole.nii.gz", np.minimum(labels, 1)))
    chooser, use = asked(outlined)
    assert not use.isEnabled()
    chooser.reject()

    outlined.workspace.use_label_map(save(tmp_path / "odd.nii.gz", labels * 10))
    chooser, use = asked(outlined)
    assert chooser.meanings() == {10: "necrosis", 20: "oedema", 40: "enhancing"}
    chooser.boxes[10].setCurrentText("Ignore")
    use.click()
    outlined.settle()
    np.testing.assert_array_equal(outlined.mask.labels, np.where(labels == 1, 0, labels))

    outlined.window.menus.actions["label_values"].trigger()
    chooser, use = asked(outlined)
    assert chooser.meanings()[10] == "ignore"
    chooser.boxes[10].setCurrentIndex(1)
    use.click()
    outlined.settle()
    np.testing.assert_array_equal(outlined.mask.labels, labels)
