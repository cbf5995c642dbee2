from unittest.mock import patch

import numpy as np
import pydicom
from PySide6.QtWidgets import QFileDialog, QInputDialog

from tests.dicom_files import write_study
from tests.patients import make_patient, save
from tests.window.test_reporting import trigger


def test_contours_and_slices_are_exported_and_the_contours_open_again(driver, tmp_path):
    def use(path):
        with patch.object(QFileDialog, "getOpenFileName", return_value=(str(path), "")):
            driver.window.menus.actions["label_map"].trigger()
        driver.wait(lambda: driver.mask.segmentation.name == path.name)
        driver.settle()

    write_study(tmp_path / "in", enhanced=True)
    labels = make_patient()[1]
    driver.open(tmp_path / "in")
    use(save(tmp_path / "m.nii", labels))
    with patch.object(QInputDialog, "getInt", return_value=(10, True)) as asked:
        trigger(driver, "export_rtstruct", tmp_path / "contours")
    assert "crosses the falx" in asked.call_args.args[2]
    assert pydicom.dcmread(tmp_path / "contours.dcm").StructureSetROISequence[-1].ROIName == "GTV+10mm"
    trigger(driver, "export_slices", tmp_path / "slices")
    assert f"Saved {len(list((tmp_path / 'slices').iterdir()))} files" in driver.notices
    use(tmp_path / "contours.dcm")
    np.testing.assert_array_equal(driver.mask.labels, labels)
