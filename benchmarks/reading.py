"""The steps of reading, with a fused series and off the working grid: python -m benchmarks.reading STUDY...

Needs a display of at least 1366x768; Xvfb will do. A step is timed from the input event to the end of painting.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from benchmarks.window import new_window, p95_ms, show
from brats_viewer import Plane, Sequence
from brats_viewer.intake.acquired import Offer
from brats_viewer.intake.identify.series import Part
from brats_viewer.intake.image import Image
from tests.window.driver import Driver


def fuse_a_map(driver: Driver) -> None:
    """The T2 in voxels of 2 x 2 x 4 mm stands in for one."""
    study = driver.workspace.case.study
    values = study.scans[Sequence.T2].array[::2, ::2, ::4].astype(np.float32)
    image = Image("Map", values, study.grid.affine @ np.diag([2, 2, 4, 1]))
    driver.desk.shelf.add(Offer("Map", "", Part("", lambda: image)), lambda title: driver.desk.view.set(fused=title))
    driver.wait(lambda: driver.view.fused)


def steps(driver: Driver) -> dict[str, float]:
    """On the axial pane, through the tumour."""
    pane = driver.panes.planes[Plane.AXIAL]

    def scrolling(slices: int = 20) -> float:
        driver.keys("T")
        driver.wheel(pane, 120 * (slices // 2))
        return p95_ms(lambda number: driver.wheel(pane, 120 if number // slices % 2 else -120))

    def circling(turn_a_step: float) -> float:
        driver.keys("T")
        centre = pane.position_of(driver.view.point)

        def move(number: int) -> None:
            radius, angle = (20 + number / 10) * pane.placement.scale, number * turn_a_step
            offset = QPointF(radius * np.cos(angle), radius * np.sin(angle))
            QTest.mouseMove(driver.native, driver.at(pane, centre + offset))
            driver.flush()

        driver.drag(pane, tuple(np.add(driver.view.point, (20, 0, 0))), release=False)
        spent = p95_ms(move)
        driver.release()
        return spent

    times = {"slice step": scrolling()}
    driver.keys("3")
    times["brush step"] = circling(1 / 8)
    driver.keys("Ctrl+Z", "1", "Q")
    driver.settle()
    driver.wait(lambda: driver.view.as_acquired and driver.panes.volume.is_current)
    times["slice step as acquired"] = scrolling(6)
    driver.keys("Shift+H")
    driver.wait(lambda: driver.view.turn)
    times["oblique step"] = scrolling()
    driver.keys("Shift+P")
    times["turning the planes"] = circling(1 / 20)
    driver.keys("Home", "1")
    driver.window.menus.actions["slab_11"].trigger()
    times["step of an 11 mm slab"] = scrolling()
    driver.keys("Home", "F3")
    times["slice step, one plane large"] = scrolling()
    driver.desk.view.set(zoom=3.0)
    times["the same, zoomed 3 times"] = scrolling()
    return times


def main(*studies: str) -> None:
    with TemporaryDirectory() as scratch:
        os.environ["BRATS_VIEWER_HOME"] = scratch
        for study in map(Path, studies):
            driver = new_window()
            show(driver, study)
            fuse_a_map(driver)
            print(f"{study.name}, with a fused series, 95th percentile:")
            for step, ms in steps(driver).items():
                print(f"  {step} {ms:.1f} ms", flush=True)
            driver.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
