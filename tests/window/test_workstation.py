import os
import sys
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from scipy import ndimage

from brats_viewer import Plane
from brats_viewer.render.camera import Camera
from brats_viewer.ui.menus.help import shortcut_sheet
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.volume_pane import NO_OPENGL
from brats_viewer.ui.view import Layout
from tests.window.driver import LEFT, MIDDLE, PLAIN, RIGHT, is_amber

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def axial(outlined):
    return outlined.panes.planes[Plane.AXIAL]


def test_the_views_are_linked_and_follow_wheel_keys_and_drags(outlined, axial):
    z = outlined.view.crosshair[2]
    outlined.drag(axial, (20, 30, z))
    assert [pane.index for pane in outlined.panes.planes.values()] == [z, 30, 20]
    assert axial.readout().startswith("Not outlined\nValue ")
    outlined.wheel(axial, 120)
    outlined.wheel(axial, 60)
    outlined.wheel(axial, 60)
    outlined.keys("Up", "PgUp", "Left")
    assert axial.index == z + 3
    outlined.wheel(axial, 120 * 99)
    assert axial.index == 39
    outlined.keys("T")
    assert outlined.mask.labels[outlined.view.crosshair] in (1, 4)

    before = axial.position_of((20, 30, z))
    middle = axial.pointer(QPointF(axial.rect().center())).point
    outlined.wheel(axial, 240, Qt.KeyboardModifier.ControlModifier)
    assert outlined.view.zoom > 1.2
    assert (axial.position_of(middle) - QPointF(axial.rect().center())).manhattanLength() < 2
    for how in ({"button": MIDDLE}, {"modifier": SHIFT}):
        goal = axial.position_of((25, 33, z))
        outlined.drag(axial, (20, 30, z), (25, 33, z), **how)
        assert (axial.position_of((20, 30, z)) - goal).manhattanLength() < 2.5
    outlined.keys("F")
    assert axial.position_of((20, 30, z)) == before


def test_window_level_ruler_and_subtraction(outlined, axial):
    z = outlined.view.crosshair[2]
    brightness = outlined.pixels(axial).mean()
    outlined.keys("W")
    outlined.drag(axial, (20, 30, z), (20, 20, z))
    assert outlined.pixels(axial).mean() > brightness + 5
    outlined.keys("Shift+W", "0")
    outlined.drag(axial, (10, 20, z), (22, 36, z))
    assert np.linalg.norm(np.subtract(*outlined.view.rulers[0].points)) == pytest.approx(20, abs=0.3)
    outlined.keys("]", "]", "]")
    uptake = outlined.workspace.channels[outlined.view.channel].read(lambda array: array)
    assert np.median(uptake[outlined.mask.labels == 4]) > 500
    assert abs(np.median(uptake[10:20, 20:40, 15:25])) < 20


def test_layouts(outlined, axial):
    def shown():
        panes = [*outlined.panes.planes.values(), *outlined.panes.sequences.values()]
        return [f"{pane.plane.title} {pane.channel}" for pane in panes if pane.isVisible()]

    coronal = outlined.panes.planes[Plane.CORONAL]
    QTest.mouseDClick(outlined.native, LEFT, PLAIN, outlined.at(coronal))
    outlined.flush()
    assert shown() == ["Coronal T1c"]
    assert coronal.width() > 900
    outlined.keys("F4", "P")
    assert shown() == ["Sagittal T1", "Sagittal T1c", "Sagittal T2", "Sagittal FLAIR"]
    outlined.keys("F2")
    assert (len(shown()), outlined.view.layout) == (3, Layout.GRID)


def test_overlay_switches_and_the_corrections_view(outlined, axial):
    assert is_amber(outlined.pixels(axial)).any()
    outlined.click(outlined.panel.volumes.visible[4], QPointF(8, 8))
    assert not is_amber(outlined.pixels(axial)).any()
    outlined.keys("3", "O")
    outlined.drag(axial, (15, 30, axial.index))
    assert is_amber(outlined.pixels(axial)).any(), "an edit shows what was hidden"
    outlined.keys("C")
    spot = axial.position_of((15, 29, axial.index)).toPoint()
    red, green, _ = outlined.pixels(axial)[spot.y(), spot.x()]
    assert green > red + 50
    assert outlined.panel.volumes.changes["Oedema"].text() == ""
    outlined.keys("B")
    outlined.drag(axial, (15, 30, axial.index))
    assert outlined.panel.volumes.changes["Oedema"].text() == "+0.2"


@pytest.mark.parametrize(("tool", "start"), [("3", (15, 30)), ("5", (29, 19))])
def test_the_cursors_outline_is_what_gets_painted(outlined, axial, tool, start):
    outlined.keys(tool, "X", "N")
    position = axial.position_of((*start, axial.index))
    plain, before = outlined.pixels(axial), outlined.mask.copy()
    QTest.mouseMove(outlined.native, outlined.at(axial, position))
    hovering = outlined.pixels(axial)
    enclosed = ndimage.binary_fill_holes((hovering == 255).all(axis=-1) & (hovering != plain).any(axis=-1))
    outlined.click(axial, position)
    painted = outlined.mask.labels != before
    assert painted.sum() > 5
    for voxel in np.ndindex(*painted.shape[:2]):
        at = axial.position_of((*voxel, axial.index))
        if axial.rect().contains(at.toPoint()):
            assert enclosed[int(at.y()), int(at.x())] == painted[*voxel, axial.index]


@pytest.mark.parametrize("plane", Plane)
def test_each_tool_makes_one_undo_step_in_any_plane(outlined, plane):
    pane, lesion = outlined.panes.planes[plane], outlined.view.crosshair
    start = outlined.mask.copy()

    def point(across, up):
        return tuple(np.add(lesion, np.insert([across, up], plane.axis, 0)))

    def corners():
        for corner in ((-8, -8), (8, -8), (0, 8)):
            outlined.drag(pane, point(*corner))
        outlined.keys("Return")

    uses = [
        ("3", lambda: outlined.drag(pane, point(-9, 0), point(9, 0))),
        ("3", lambda: outlined.drag(pane, point(-9, 0), point(9, 0), button=RIGHT)),
        ("4", lambda: outlined.drag(pane, point(0, 0))),
        ("5", lambda: outlined.drag(pane, point(-4, 0), point(0, 4))),
        ("6", lambda: outlined.drag(pane, point(-8, -8), point(8, -8), point(8, 8), point(0, 8))),
        ("6", corners),
        ("7", lambda: outlined.drag(pane, point(0, 0))),
        ("8", lambda: outlined.drag(pane, point(0, 0), button=RIGHT)),
        ("9", lambda: outlined.drag(pane, point(0, 0))),
        ("1", lambda: outlined.keys("G")),
        ("1", lambda: outlined.keys("Shift+G")),
        ("1", lambda: outlined.keys("M")),
    ]
    outlined.keys("O")
    for key, use in uses:
        outlined.keys(key)
        use()
        outlined.wait(lambda: not outlined.workspace.activity.running)
        changed = np.argwhere(outlined.mask.labels != start)
        assert len(changed), key
        assert (set(changed[:, plane.axis]) == {pane.index}) == (key in "34567"), key
        outlined.keys("Ctrl+Z")
        np.testing.assert_array_equal(outlined.mask.labels, start)


def test_every_pane_is_repainted_within_one_step_of_a_3d_brush(outlined, axial, monkeypatch):
    outlined.keys("3", "B", "O")
    outlined.drag(axial, (10, 30, axial.index), release=False)
    painted, letters = [], annotations.letters
    monkeypatch.setattr(annotations, "letters", lambda *call: painted.append(call[2]) or letters(*call))
    QTest.mouseMove(outlined.native, outlined.at(axial, axial.position_of(outlined.view.crosshair)))
    outlined.flush()
    assert set(painted) == {plane.letters for plane in Plane}
    outlined.release()


def test_paint_over_limits_brushes_and_operations(outlined, axial):
    start = outlined.mask.copy()
    for label in (0, 1, 4):
        outlined.window.menus.actions[f"over_{label}"].trigger()
    outlined.keys("3", "N")
    outlined.drag(axial, (10, 19, axial.index), (45, 19, axial.index))
    outlined.keys("E", "G")
    outlined.settle()
    assert set(start[outlined.mask.labels != start]) == {2}
    assert set(outlined.mask.labels[outlined.mask.labels != start]) == {1, 4}


def test_interpolation_and_scrolling_in_mid_stroke(outlined, axial):
    outlined.keys("3", "O")
    z = axial.index
    outlined.drag(axial, (12, 30, z), release=False)
    outlined.wheel(axial, -4 * 120)
    QTest.mouseMove(outlined.native, outlined.at(axial, axial.position_of((13, 30, z))))
    outlined.release()
    assert outlined.mask.labels[12, 30, z - 5 : z + 2].tolist() == [0, 2, 0, 0, 0, 2, 0]
    outlined.keys("I")
    outlined.settle()
    assert outlined.mask.labels[12, 30, z - 5 : z + 2].tolist() == [0, 2, 2, 2, 2, 2, 0]


def test_the_shortcut_sheet_has_every_key_and_none_is_taken_twice(driver):
    keys = [key for action in driver.window.menus.actions.values() for key in action.shortcuts()]
    sheet = shortcut_sheet(driver.window.menus.shortcuts())
    assert Counter(key.toString() for key in keys).most_common(1)[0][1] == 1
    assert all(key.toString(key.SequenceFormat.NativeText) in sheet for key in keys)


def test_the_3d_view_is_not_mirrored_and_follows_edits(outlined):
    volume = outlined.panes.volume
    volume._camera = Camera()
    volume._request()

    def warm_pixels():
        outlined.wait(lambda: volume.is_current)
        if volume.message == NO_OPENGL and not os.environ.get("CI"):
            pytest.skip("there is no OpenGL")
        pixels = outlined.pixels(volume)
        return np.argwhere(pixels[..., 0] > pixels[..., 2] + 25)

    row, column = warm_pixels().mean(axis=0)
    assert column > volume.width() / 2 + 20, "facing the patient, their left is on the right"
    assert row < volume.height() / 2 - 10
    outlined.keys("3", "B")
    outlined.drag(outlined.panes.planes[Plane.AXIAL], (12, 28, outlined.view.crosshair[2]))
    assert warm_pixels()[:, 1].min() < volume.width() / 2 - 20


@pytest.mark.skipif(sys.platform != "linux", reason="takes OpenGL away by Linux's variables")
def test_without_opengl_the_pane_says_so_and_the_rest_works(driver, patient, tmp_path, monkeypatch):
    for name in ("DISPLAY", "__EGL_VENDOR_LIBRARY_FILENAMES"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("VTK_DEFAULT_OPENGL_WINDOW", "vtkXOpenGLRenderWindow")
    driver.open(patient, label_map=True)
    driver.wait(lambda: driver.panes.volume.is_current)
    assert driver.panes.volume.message == NO_OPENGL
    assert driver.export("Ctrl+E", tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
