import numpy as np

from brats_viewer.core.geometry.orientation import Plane
from tests.window.driver import RIGHT


def said_after(driver, *keys):
    driver.keys(*keys)
    driver.wait(lambda: driver.workspace.can_edit)
    return driver.window.status.currentMessage()


def test_interpolation_after_a_smart_click_and_operations_on_one_lesion(outlined):
    pane, (x, y, z) = outlined.panes.planes[Plane.AXIAL], outlined.view.crosshair
    outlined.click_tool("smart")
    outlined.keys("E")
    outlined.drag(pane, (x, y, z))
    assert said_after(outlined).startswith("Smart click: ")
    assert (
        said_after(outlined, "I") == "Nothing to interpolate: no single axial slice was drawn with 'Enhancing tumour'."
    )

    outlined.click_tool("brush")
    outlined.desk.view.set(brush_mm=6)
    outlined.keys(*["Down"] * 7)
    first = outlined.view.crosshair[2]
    outlined.drag(pane, (16, 38, first))
    assert "only one axial slice" in said_after(outlined, "I")
    outlined.keys(*["Up"] * 5)
    last = outlined.view.crosshair[2]
    outlined.drag(pane, (16, 38, last))
    assert "on 4 axial slices" in said_after(outlined, "I")
    assert (outlined.mask.labels[16, 38, min(first, last) : max(first, last)] == 4).all()

    outlined.click_tool("navigate")
    outlined.drag(pane, (16, 38, last))
    for key in ("Ctrl+G", "Shift+M", "Ctrl+Shift+G"):
        before = outlined.mask.copy()
        assert "in the lesion at the crosshair" in said_after(outlined, key)
        assert np.nonzero(outlined.mask.labels != before)[1].min() > 30
    outlined.click_tool("piece")
    outlined.drag(pane, (16, 38, last), button=RIGHT)
    said_after(outlined)
    assert "No lesion" in said_after(outlined, "Ctrl+G")
