"""Two simulated readers correct the model's outlines in the real window: python -m benchmarks.correcting PATIENT...

Needs a display of at least 1366x768; Xvfb will do. Both see the reference mask, and decide from it where to act and
when to stop. One only scribbles, and undoes what turns out badly. The other foresees what each tool would do, and takes
the best. Every stroke, click and undo enters the window as mouse and key events.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PySide6.QtCore import Qt

from benchmarks.simulated_choices import Limit, Move, best_move
from benchmarks.simulated_scribbles import Stroke, strokes_through_mistakes
from brats_viewer import load_label_map
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import BACKGROUND, Compartment
from brats_viewer.ui.tools.mode_strip import SLIDER_STEPS
from tests.patients import dice_by_region
from tests.window.driver import LEFT, RIGHT, Driver

TARGET, MOST_ACTIONS = 0.90, 15
_CLEARLY_WORSE = 0.005
_LABEL_KEYS = {Compartment.ENHANCING: "E", Compartment.NECROSIS: "N", Compartment.OEDEMA: "O", Compartment.CAVITY: "V"}
_TOOL_KEYS = {"scribbles": "Y", "smart": "9", "brush": "3", "threshold": "H"}


class Reader:
    """An action is a stroke, a click or an undo. `choices` of a tool, a label or a setting are counted apart."""

    def __init__(self, driver: Driver, truth: np.ndarray) -> None:
        self.driver, self.truth = driver, truth
        self.actions = self.choices = 0
        self.tried: list[Stroke] = []
        self._note("the model's outline")

    @property
    def goes_on(self) -> bool:
        return self.mean_dice < TARGET and self.actions < MOST_ACTIONS

    def scribble(self) -> None:
        while self.goes_on and (worst := strokes_through_mistakes(self.driver.mask.labels, self.truth, self.tried)):
            before = self.mean_dice
            self.tried.append(worst[0])
            self._make(Move("scribbles", worst[0], is_dragged=True))
            if self.mean_dice < before - _CLEARLY_WORSE and self.actions < MOST_ACTIONS:
                self.driver.keys("Ctrl+Z")
                self.actions += 1
                self._note("undo")

    def choose_tools(self) -> None:
        workspace = self.driver.workspace
        self._set(in_3d=True)
        while self.goes_on and (move := best_move(workspace.case.snapshot(), workspace.channels, self.truth)):
            self._set(paint_over=frozenset([move.stroke.given]))
            self._make(move)
            if move.tool == "scribbles":
                self._press("Return")

    def _make(self, move: Move) -> None:
        driver, stroke = self.driver, move.stroke
        self._prepare(move)
        across = next(other for other in Plane if other is not stroke.plane)
        driver.drag(driver.panes.planes[across], move.path[0], modifier=Qt.KeyboardModifier.ControlModifier)
        began = time.perf_counter()
        driver.drag(driver.panes.planes[stroke.plane], *move.path, button=LEFT if stroke.right else RIGHT)
        driver.wait(lambda: driver.workspace.can_edit)
        spent, words = time.perf_counter() - began, [driver.desk.tool.title]
        words += [f"{move.brush_mm} mm"] * bool(move.brush_mm) + ([move.limit.channel] if move.limit else [])
        self.actions += 1
        self._note(f"{', '.join(words)}: {_title(stroke.given)} to {_title(stroke.right)} ({spent:.1f} s)")

    def _prepare(self, move: Move) -> None:
        view = self.driver.view
        if view.tool != move.tool:
            self._press(_TOOL_KEYS[move.tool])
        if move.stroke.right not in (BACKGROUND, view.label):
            self._press(_LABEL_KEYS[Compartment(move.stroke.right)])
        if move.brush_mm:
            self._set(brush_mm=move.brush_mm)
        if move.limit:
            self._set(channel=move.limit.channel)
            self._slide(move.limit)

    def _slide(self, limit: Limit) -> None:
        strip = self.driver.window.mode_strip
        positions = (limit.position, SLIDER_STEPS) if limit.is_lower else (0, limit.position)
        for slider, position in zip((strip.low, strip.high), positions, strict=True):
            if slider.value() != position:
                slider.setSliderPosition(position)
                self.driver.flush()
                self.choices += 1

    def _press(self, key: str) -> None:
        self.driver.keys(key)
        self.choices += 1

    def _set(self, **setting: object) -> None:
        before = self.driver.view
        self.driver.desk.view.set(**setting)
        self.driver.flush()
        self.choices += any(getattr(before, name) != value for name, value in setting.items())

    def _note(self, action: str) -> None:
        dice = dice_by_region(self.driver.mask.labels, self.truth)
        self.mean_dice = np.mean(dice)
        scores = " | ".join(f"{score:.3f}" for score in (*dice, self.mean_dice))
        print(f"| {self.actions} | {action} | {scores} |", flush=True)


def _title(label: int) -> str:
    return Compartment(label).short_title.lower() if label else "outside"


def main(patients: list[str]) -> None:
    for correct in (Reader.choose_tools, Reader.scribble):
        with TemporaryDirectory() as home:
            os.environ["BRATS_VIEWER_HOME"] = home
            driver = Driver()
            for folder in map(Path, patients):
                driver.open(folder)
                study = driver.workspace.case.study
                print(f"\n{folder.name}, {correct.__name__}\n| action | | whole | core | enhancing | mean |")
                reader = Reader(driver, load_label_map(study.label_maps[0], study).labels.full(study.grid.shape))
                correct(reader)
                print(f"Besides: {reader.choices} choices, and a Ctrl+click to reach each action's slice.")
            driver.close()


if __name__ == "__main__":
    main(sys.argv[1:])
