"""The marker is on the patient's left, anterior and superior, however the files order their axes."""

import os
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pypdfium2
import pytest
from PySide6.QtCore import QPointF, Qt
from scipy.spatial.transform import Rotation

from brats_viewer import Plane
from brats_viewer.ui.panes import annotations
from tests.patients import AXIS_ORDERS, LESION_RAS, centre_in_world, centred_affine, read, save, write_patient
from tests.window.driver import is_amber

# Which way from a picture's middle the marker must be, as (rightwards, downwards), and the letters at those edges.
EXPECTED = {Plane.AXIAL: ((1, -1), "LA"), Plane.CORONAL: ((1, -1), "LS"), Plane.SAGITTAL: ((-1, -1), "AS")}


def side_of(found):
    return tuple(np.sign(np.argwhere(found).mean(axis=0) - np.divide(found.shape, 2))[::-1])


def assert_in_pdf(path):
    with pypdfium2.PdfDocument(path) as document:
        page, scale = document[0], 3
        text = page.get_textpage()
        pixels = page.render(scale=scale, rev_byteorder=True).to_numpy()[..., :3].astype(int)
        dark = pixels.max(axis=-1) < 10
        rows = np.flatnonzero(dark.mean(axis=1) > 0.3)
        columns = np.flatnonzero(dark[rows[0] + 1])
        top, side = rows[0], (columns[-1] - columns[0]) // 3
        for place, ((across, down), letters) in enumerate(EXPECTED.values()):
            left = columns[0] + place * side
            picture = pixels[top : top + side, left : left + side]
            assert side_of(is_amber(picture)) == (across, down)
            for letter, (x, y) in zip(letters, [(across, 0), (0, down)], strict=True):
                x, y = (
                    (left + side * (0.5 + 0.45 * x)) / scale,
                    page.get_height() - (top + side * (0.5 + 0.45 * y)) / scale,
                )
                assert text.get_text_bounded(x - 8, y - 8, x + 8, y + 8).strip() == letter


def test_left_is_left_in_all_48_axis_orders(driver, tmp_path, monkeypatch):
    written, write = {}, annotations.text
    monkeypatch.setattr(annotations, "text", lambda *call: written.update({call[3]: call[2]}) or write(*call))
    assert len({order.tobytes() for order in AXIS_ORDERS}) == 48
    for number, order in enumerate(AXIS_ORDERS):
        folder = write_patient(tmp_path / str(number), order=order, seed=number)
        driver.open(folder, label_map=True)
        for plane, ((across, down), letters) in EXPECTED.items():
            pane = driver.panes.planes[plane]
            written.clear()
            assert side_of(is_amber(driver.pixels(pane))) == (across, down)
            assert written[letters[0]] & (Qt.AlignmentFlag.AlignRight if across > 0 else Qt.AlignmentFlag.AlignLeft)
            assert written[letters[1]] & Qt.AlignmentFlag.AlignTop
            driver.keys("S")
            pixels = driver.pixels(pane)
            assert side_of((pixels[..., 0] > 205) & (np.ptp(pixels, axis=-1) == 0)) == (across, down), "the scan itself"
            driver.keys("S")
        assert_in_pdf(driver.export("Ctrl+E", tmp_path / "report.pdf"))
        mask = driver.export("Ctrl+M", tmp_path / "mask.nii.gz")
        np.testing.assert_allclose(centre_in_world(mask, 4), LESION_RAS, atol=0.01)
        np.testing.assert_array_equal(nib.load(mask).affine, nib.load(folder / "case_t1ce.nii.gz").affine)
        np.testing.assert_array_equal(read(mask), read(folder / "case_seg.nii.gz"))


@pytest.mark.parametrize("oblique", [False, True])
def test_the_voxel_under_the_cursor_is_painted(driver, tmp_path, oblique):
    """The cursor goes to a bright spot that is found in a screenshot, not by the product's own mapping."""
    shape = (80, 70, 20) if oblique else (48, 56, 40)
    turn = Rotation.from_euler("xz", [15, -20], degrees=True).as_matrix()
    affine = centred_affine(shape, (0.7, 0.9, 2.5), turn) if oblique else centred_affine(shape)
    folder, spot = (
        write_patient(tmp_path / "patient", shape, affine),
        (shape[0] // 3, shape[1] // 2 + 5, shape[2] // 2 - 2),
    )
    t1 = read(folder / "case_t1.nii.gz")
    t1[spot] = 30_000
    save(folder / "case_t1.nii.gz", t1, affine)
    driver.open(folder, label_map=True)
    study = driver.workspace.case.study
    scan = next(iter(study.scans.values())).array
    target = tuple(map(int, np.unravel_index(scan.argmax(), scan.shape)))
    assert np.linalg.norm((study.grid.affine @ [*target, 1]) - affine @ [*spot, 1]) < 0.9
    driver.keys("3", "X", "[", *["-"] * 8)
    driver.desk.view.set(crosshair=target, windows={"T1": (0.0, float(scan.max()))})
    ratio = driver.window.devicePixelRatioF()
    assert ratio == float(os.environ.get("QT_SCALE_FACTOR", ratio))
    for pane in driver.panes.planes.values():
        for nudge in (-0.3, 0.3):
            pixels, before = driver.pixels(pane), driver.mask.copy()
            grey = np.where(np.ptp(pixels, axis=-1) == 0, pixels[..., 0], 0)
            row, column = np.argwhere(grey >= grey.max() - 3).mean(axis=0) + 0.5
            position = QPointF(column, row) / ratio + QPointF(nudge, nudge) * pane.placement.scale
            driver.click(pane, position)
            assert np.argwhere(driver.mask.labels != before).tolist() == [list(target)]
            pane.hover(None)
            drawn = np.argwhere(abs(driver.pixels(pane) - pixels).max(axis=-1) > 0)
            near = drawn[abs(drawn - (row, column)).max(axis=1) < 40]
            np.testing.assert_allclose(near.mean(axis=0) + 0.5, (row, column), atol=1.5 * ratio)
            driver.keys("Ctrl+Z")


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_the_same_at_other_display_scales(scale):
    test = f"{__file__}::{test_the_voxel_under_the_cursor_is_painted.__name__}"
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-p", "no:xvfb", test],
        env=os.environ | {"QT_SCALE_FACTOR": scale},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "2 passed" in run.stdout, run.stdout
