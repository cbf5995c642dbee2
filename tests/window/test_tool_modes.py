import numpy as np
from PySide6.QtCore import QPointF

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.editing.brush import brush
from tests.window.driver import RIGHT


def test_the_threshold_brush_paints_what_it_previews_and_scribbles_follow_undo(outlined):
    strip, pane, (x, y, z) = outlined.window.mode_strip, outlined.panes.planes[Plane.AXIAL], outlined.view.crosshair
    assert not strip.isVisible()
    outlined.keys("5", "V")
    outlined.click(strip.other)
    assert outlined.window.menus.actions["adaptive"].isChecked()
    picture = outlined.pixels(pane)
    for _ in range(12):
        outlined.click(strip.low, QPointF(3, 8))
    assert (outlined.pixels(pane) != picture).any()
    for _ in range(12):
        outlined.click(strip.low, QPointF(strip.low.width() - 3, 8))
    outlined.desk.view.set(brush_mm=30)
    low = outlined.desk.tool.ranges[pane.channel].low
    in_range = outlined.workspace.channels[pane.channel].read(lambda values: values) >= low
    dab, expected = brush(in_range.shape, (x, y, z), (x, y, z), 15, 5, Plane.AXIAL), np.zeros_like(in_range)
    expected[dab.box] = dab.where & in_range[dab.box]
    outlined.drag(pane, (x, y, z))
    assert 0 < expected.sum() < dab.where.sum()
    np.testing.assert_array_equal(outlined.mask.labels == 5, expected)

    outlined.keys("Ctrl+Z", "Y", "O")
    states, tool = [outlined.mask.copy()], outlined.desk.tool
    outlined.drag(pane, (x - 2, y, z), (x + 2, y, z))
    outlined.wait(lambda: outlined.workspace.can_edit)
    states.append(outlined.mask.copy())
    assert "relabelled" in outlined.window.status.currentMessage()
    outlined.drag(pane, (x - 2, y + 4, z), (x + 2, y + 4, z), button=RIGHT)
    outlined.wait(lambda: outlined.workspace.can_edit)
    assert (outlined.mask.labels[x, y, z], outlined.mask.labels[x, y + 4, z]) == (2, 0)
    for left in (1, 0):
        outlined.keys("Ctrl+Z")
        assert len(tool.scribbles) == left
        np.testing.assert_array_equal(outlined.mask.labels, states[left])
