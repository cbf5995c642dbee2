"""A simulated reader corrects the model's outlines in the real window: python -m benchmarks.correcting PATIENT...

Needs a display of at least 1366x768; Xvfb will do. The reader sees the reference mask and decides from it where to
scribble, whether to undo and when to stop, but changes the outline only with mouse and key events.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import Qt

from benchmarks.simulated_scribbles import Stroke, next_stroke
from brats_viewer import load_label_map
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import BACKGROUND, Compartment
from tests.patients import dice_by_region
from tests.window.driver import LEFT, RIGHT, Driver

TARGET, MOST_ACTIONS = 0.90, 15
_CLEARLY_WORSE = 0.005
_LABEL_KEYS = {Compartment.ENHANCING: "E", Compartment.NECROSIS: "N", Compartment.OEDEMA: "O", Compartment.CAVITY: "V"}


class Reader:
    """An action is a scribble or an undo. The keys that choose a tool or a label are counted apart."""

    def __init__(self, driver: Driver, truth: np.ndarray) -> None:
        self.driver, self.truth = driver, truth
        self.actions = self.choices = 0
        self.dice = dice_by_region(driver.mask.labels, truth)

    def correct(self) -> None:
        tried: list[Stroke] = []
        self._note("the model's outline")
        self._choose("Y")
        while np.mean(self.dice) < TARGET and self.actions < MOST_ACTIONS:
            if (stroke := next_stroke(self.driver.mask.labels, self.truth, tried)) is None:
                break
            tried.append(stroke)
            before = np.mean(self.dice)
            self._scribble(stroke)
            if np.mean(self.dice) < before - _CLEARLY_WORSE and self.actions < MOST_ACTIONS:
                self.driver.keys("Ctrl+Z")
                self._count("undo")
        print(f"Besides: {self.choices} keys for the tool and labels, and a Ctrl+click to reach each scribble's slice.")

    def _scribble(self, stroke: Stroke) -> None:
        driver, points = self.driver, [tuple(point) for point in stroke.points.tolist()]
        plane = next(plane for plane in Plane if plane.axis == stroke.axis)
        across = next(other for other in Plane if other is not plane)
        driver.drag(driver.panes.planes[across], points[1], modifier=Qt.KeyboardModifier.ControlModifier)
        if stroke.right not in (BACKGROUND, driver.view.label):
            self._choose(_LABEL_KEYS[Compartment(stroke.right)])
        began = time.perf_counter()
        driver.drag(driver.panes.planes[plane], *points, button=LEFT if stroke.right else RIGHT)
        driver.wait(lambda: driver.workspace.can_edit)
        length_mm = np.linalg.norm(np.diff(stroke.points, axis=0), axis=1).sum()
        label = Compartment(stroke.right).short_title.lower() if stroke.right else "outside"
        self._count(f"{label}, {length_mm:.0f} mm, {plane.title.lower()} ({time.perf_counter() - began:.1f} s)")

    def _choose(self, key: str) -> None:
        self.driver.keys(key)
        self.choices += 1

    def _count(self, action: str) -> None:
        self.actions += 1
        self.dice = dice_by_region(self.driver.mask.labels, self.truth)
        self._note(action)

    def _note(self, action: str) -> None:
        scores = " | ".join(f"{score:.3f}" for score in (*self.dice, np.mean(self.dice)))
        print(f"| {self.actions} | {action} | {scores} |", flush=True)


def main(patients: list[str]) -> None:
    with TemporaryDirectory() as home:
        os.environ["BRATS_VIEWER_HOME"] = home
        driver = Driver()
        for folder in map(Path, patients):
            driver.open(folder)
            study = driver.workspace.case.study
            print(f"\n{folder.name}\n| action | | whole | core | enhancing | mean |")
            Reader(driver, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)).correct()
        driver.close()


if __name__ == "__main__":
    main(sys.argv[1:])
