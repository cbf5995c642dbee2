"""Reading as on a PACS: the right button, the scrollbar, the corners and the measurements' figures."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QToolButton

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.study import Scan
from brats_viewer.text.slices import grey_value, reformat_note
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.view import Layout
from tests.patients import make_patient
from tests.window.driver import RIGHT


def test_values_and_thickness_in_words():
    values = (17970.2, 812.34, 0.00081234, -0.0, -2500.4)
    assert list(map(grey_value, values)) == ["17970", "812.3", "0.0008123", "0", "-2500"]
    assert reformat_note((1.0, 1.0, 1.0), Plane.CORONAL) == ""
    assert reformat_note((0.4, 0.4, 6.5), Plane.AXIAL) == "Interpolated from 6.5 mm slices"
    assert reformat_note((0.4, 0.4, 6.5), Plane.CORONAL) == "Reformat of 6.5 mm axial slices"
    assert reformat_note((5.0, 0.5, 0.5), None) == "Reformat of 5 mm sagittal slices"


def test_the_right_button_windows_unless_it_erases(outlined):
    axial, (x, y, z), start = outlined.panes.planes[Plane.AXIAL], outlined.view.crosshair, outlined.mask.copy()
    outlined.keys("0")
    outlined.drag(axial, (10, 20, z), (22, 36, z))
    for tool in ("0", "1", "R"):
        outlined.keys(tool, "Shift+W")
        outlined.drag(axial, (20, 30, z), (20, 20, z), button=RIGHT)
        assert sum(axial.grey_window) < sum(outlined.workspace.channels["T1c"].window)
        assert (len(outlined.view.rulers), outlined.view.crosshair, outlined.view.zoom) == (1, (x, y, z), 1)
    outlined.keys("0")
    outlined.drag(axial, (20, 30, z), button=RIGHT)
    assert outlined.view.rulers == ()

    outlined.keys("3", "Shift+W")
    outlined.drag(axial, (x + 1, y, z), button=RIGHT, modifier=Qt.KeyboardModifier.MetaModifier)
    assert outlined.view.crosshair == (x + 1, y, z), "macOS's Ctrl+click"
    np.testing.assert_array_equal(outlined.mask.labels, start)
    outlined.drag(axial, (x, y, z), (x, y + 3, z), button=RIGHT)
    assert (outlined.mask.labels[x, y, z], outlined.view.windows) == (0, {})


def test_the_scrollbar_the_figures_and_the_options_bar(outlined, monkeypatch):
    for plane, pane in outlined.panes.planes.items():
        assert [index for run in pane.scrollbar.marked for index in run] == sorted(
            set(np.nonzero(outlined.mask.labels)[plane.axis])
        )
    axial, (x, y, z) = outlined.panes.planes[Plane.AXIAL], outlined.view.crosshair
    outlined.click(axial.scrollbar, QPointF(5, axial.scrollbar.height_of(7)))
    assert outlined.view.crosshair == (x, y, 7)

    outlined.keys("Shift+T", "0")
    z = axial.index
    for offset in (0, 0.5, 1):
        outlined.drag(axial, (x - 15, y + offset, z), (x, y + offset, z))
    places = []
    monkeypatch.setattr(annotations, "figure", lambda _, place, *rest: places.append(place))
    outlined.pixels(axial)
    assert len(places) == 3 + len(axial.source.diameters("T1c", axial.section))
    lesion = [axial.position_of((*voxel, z)) for voxel in np.argwhere(outlined.mask.labels[:, :, z])]
    for place in places:
        assert sum(map(place.intersects, places)) == 1
        assert not any(map(place.contains, lesion))

    outlined.window.menus.actions["over_0"].trigger()
    outlined.flush()
    bar = outlined.window.options_bar
    assert bar.sizeHint().width() < 1366 - 20
    assert not bar.findChild(QToolButton, "qt_toolbar_ext_button").isVisible()


def test_the_automatic_window_keeps_the_brightest_tumour_off_white():
    images, labels = make_patient()
    for name, label in (("t1ce", 4), ("flair", 2)):
        low, high = Scan.of(images[name], images[name] != 0).window
        assert 0.6 < (np.percentile(images[name][labels == label], 99) - low) / (high - low) < 0.92


def test_layout_plane_and_sequence_come_back(open_window, patient):
    first = open_window()
    first.open(patient, label_map=True)
    first.keys("F4", "[", "Ctrl+B")
    assert first.workspace.case.remarks.key_images[0].channel == first.view.tiles[0] == "T1c − T1"
    first.keys("F3", "P", "]")
    first.close()
    second = open_window()
    second.open(patient)
    assert (second.view.layout, second.view.plane, second.view.channel) == (Layout.SINGLE, Plane.CORONAL, "T2")
    assert second.view.tiles[0] == "T1c − T1"
