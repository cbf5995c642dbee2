"""Renew docs/images: xvfb-run -s "-screen 0 1366x768x24" python -m scripts.make_screenshots STUDY

STUDY is the DICOM study of UPENN-GBM-00463, the one real patient that the docs show. No stored case is read or changed.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QWidget

from brats_viewer import Plane
from tests.window.driver import Driver

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_SMALL_WIDTH = 1000


def save(driver: Driver, widget: QWidget, name: str, width: int | None = None) -> None:
    picture = Image.fromarray(driver.pixels(widget).astype(np.uint8))
    if width:
        picture.thumbnail((width, width), Image.Resampling.LANCZOS)
    picture.save(IMAGES / f"{name}.png", optimize=True)


def photograph(driver: Driver, study: Path) -> None:
    window, axial = driver.window, driver.panes.planes[Plane.AXIAL]
    driver.open(study)
    driver.wait(lambda: driver.panes.volume.is_current)
    save(driver, window, "window")

    driver.keys("F4", "L", "X", "Q")
    driver.wait(lambda: driver.view.as_acquired)
    save(driver, driver.panes, "sequences")

    driver.keys("Home", "F3", "Shift+R", "3")
    driver.desk.view.set(zoom=2.5)
    driver.keys("T")
    axial.hover(axial.position_of(tuple(np.add(driver.view.crosshair, (-13, -8, 0)))))
    save(driver, window, "correcting", _SMALL_WIDTH)

    driver.keys("1")
    case = driver.workspace.case
    driver.workspace.enter(remarks=replace(case.remarks, impression="Your conclusion goes here."))
    driver.keys("Ctrl+P")
    driver.wait(lambda: window.reporting.dialog.is_current)
    save(driver, window.reporting.dialog, "report", _SMALL_WIDTH)
    window.reporting.dialog.reject()


def photograph_follow_up(driver: Driver) -> None:
    driver.activate()
    driver.keys("Ctrl+W")
    driver.press_button("Try the follow-up demo")
    visits = driver.window.visits
    driver.wait(lambda: visits.follow_up.compared and visits.prior.pictures and not visits.follow_up.measuring)
    driver.desk.view.set(outline_only=False, show_diameters=True, show_crosshair=True, channel="T1c")
    save(driver, driver.window, "follow-up")


def main(study: str) -> None:
    with TemporaryDirectory() as home:
        os.environ["BRATS_VIEWER_HOME"] = home
        driver = Driver()
        try:
            photograph(driver, Path(study))
            photograph_follow_up(driver)
        finally:
            driver.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
