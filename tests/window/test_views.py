"""Every way of showing a slice, judged by screenshots: of tilted, thick slices whose files have mirrored axes."""

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import apply_affine
from PySide6.QtCore import QPointF
from scipy.spatial.transform import Rotation

from brats_viewer import Plane, Sequence
from brats_viewer.render.sections import as_tuples
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.view import Layout
from tests.patients import AXIS_ORDERS, LESION_RAS, centred_affine, write_patient
from tests.window.driver import is_amber

SHAPE, MAP = (80, 70, 20), "case_rcbv"
AFFINE = centred_affine(SHAPE, (0.7, 0.9, 2.5), Rotation.from_euler("xz", [12, -15], degrees=True).as_matrix())
SPOT_RAS = (9, -8, -6)  # on the right, behind and below


@pytest.fixture
def spotted(driver, tmp_path):
    """The T1 and a map, which is stored in yet another axis order, have one bright voxel. Returns its place."""
    folder = write_patient(tmp_path / "patient", SHAPE, AFFINE, AXIS_ORDERS[37])
    for source, name, order in (("t1", "case_t1", AXIS_ORDERS[37]), ("t2", MAP, AXIS_ORDERS[10])):
        image = nib.load(folder / f"case_{source}.nii.gz")
        array = np.asarray(image.dataobj).copy()
        array[*np.rint(apply_affine(np.linalg.inv(image.affine), SPOT_RAS)).astype(int)] = 30_000
        nib.save(nib.Nifti1Image(array, image.affine).as_reoriented(order), folder / f"{name}.nii.gz")
    driver.open(folder, label_map=True)
    shelf = driver.desk.shelf
    shelf.list_others(lambda offers: shelf.add(offers[0], lambda _: None))
    driver.wait(lambda: MAP in shelf.own)
    driver.keys("Q")
    driver.wait(lambda: driver.view.as_acquired)
    driver.keys("Home", "X")
    scan = driver.workspace.case.study.scans[Sequence.T1].array
    peaks = {title: float(driver.workspace.channels[title].read(np.asarray).max()) for title in ("T1", MAP)}
    windows = {title: (0.0, peak) for title, peak in (peaks | {"T2": peaks["T1"]}).items()}
    driver.desk.view.set(channel="T1", show_diameters=False, windows=windows, fusion_opacity=0.8)
    return tuple(map(int, np.unravel_index(scan.argmax(), scan.shape)))


def inside_the_captions(driver, pane):
    pixels = driver.pixels(pane)
    pixels[:90] = pixels[-55:] = pixels[:, :40] = pixels[:, -70:] = 0
    return pixels


def brightest(driver, pane):
    """In grey or in the fusion's colours, but not in the outline's."""
    red, green, _ = np.moveaxis(inside_the_captions(driver, pane), -1, 0)
    shade = np.where((red >= green) & (red - green < 60), green, 0)
    row, column = np.argwhere(shade >= shade.max() - 3).mean(axis=0) + 0.5
    return QPointF(column, row) / driver.window.devicePixelRatioF()


def test_no_view_is_mirrored_or_mislabelled(driver, spotted, monkeypatch):
    written, write = [], annotations.letters
    monkeypatch.setattr(annotations, "letters", lambda *call: written.append(call[2]) or write(*call))
    view, grid = driver.desk.view, driver.workspace.case.study.grid
    lesion = tuple(apply_affine(np.linalg.inv(grid.affine), LESION_RAS))
    apart = np.subtract(SPOT_RAS, LESION_RAS)
    towards = dict(zip("RASLPI", [*np.eye(3), *-np.eye(3)], strict=True))
    turns = [as_tuples(Rotation.from_rotvec(turn).as_matrix()) for turn in ((0.2, 0.1, -0.3), (0, 0, np.pi))]
    ways = [{}, {"as_acquired": True}, {"slab_mm": 5}, *({"turn": turn} for turn in turns)]
    for way in ways:
        for series in ({"channel": "T1"}, {"channel": MAP}, {"channel": "T2", "fused": MAP}):
            driver.keys("Home")
            view.set(**{"fused": None} | series | way)
            for pane in driver.panes.planes.values():
                driver.desk.navigator.move_crosshair(lesion)
                row, column = np.argwhere(is_amber(inside_the_captions(driver, pane))).mean(axis=0)
                driver.desk.navigator.move_crosshair(spotted)
                spot = brightest(driver, pane)
                assert (spot - pane.position_of(spotted)).manhattanLength() < 3 * pane.placement.scale, (way, series)
                seen = (spot.x() - column, row - spot.y())
                for shift, letters in zip(seen, (written[-1].right, written[-1].top), strict=True):
                    assert np.sign(shift) == np.sign(towards[letters[0]] @ apart), (way, series, pane.plane)


def test_the_voxel_under_the_cursor_is_painted_in_every_view_that_paints(driver, spotted):
    view, planes = driver.desk.view, list(driver.panes.planes.values())
    driver.keys("3", *["-"] * 8)
    view.set(turn=as_tuples(Rotation.from_rotvec((0.2, 0.1, -0.3)).as_matrix()))
    driver.flush()
    driver.keys("Home")
    ways = (
        ({"channel": MAP}, planes),
        ({"channel": "T1", "fused": MAP}, planes),
        ({"fused": None, "as_acquired": True}, planes[1:]),
        ({"as_acquired": False, "zoom": 6.0, "centre": tuple(np.add(spotted, 1.3))}, planes),
        ({"layout": Layout.SEQUENCES, "plane": Plane.SAGITTAL}, [driver.panes.sequences[Sequence.T1]]),
        ({"layout": Layout.SINGLE, "plane": Plane.CORONAL}, [driver.panes.planes[Plane.CORONAL]]),
    )
    for way, panes in ways:
        view.set(**way, crosshair=spotted)
        for pane in panes:
            for nudge in (-0.25, 0.25):
                pane.hover(None)
                before, position = driver.mask.copy(), brightest(driver, pane)
                driver.click(pane, position + QPointF(nudge, nudge) * pane.placement.scale)
                assert np.argwhere(driver.mask.labels != before).tolist() == [list(spotted)], (way, pane.plane)
                driver.keys("Ctrl+Z")
