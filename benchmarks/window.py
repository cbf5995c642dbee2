"""Every wait in the window, beside napari where it is installed: python -m benchmarks.window PATIENTS [RAW...]

Needs a display of at least 1366x768; Xvfb will do. A step is timed from the input event to the end of painting.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.common import in_fresh_process, patient_folders, resampled_copy, seconds, start_cold, three_sizes

if TYPE_CHECKING:
    from tests.window.driver import Driver

STEPS = 200
# The real command, ended as soon as a pane has painted a patient.
OUR_LAUNCH = """
import os, sys
from brats_viewer import cli
from brats_viewer.ui.panes.slice_pane import SlicePane
paint = SlicePane.paintEvent
def paint_and_stop(pane, event):
    paint(pane, event)
    if pane.picture.grey.image is not None:
        print(flush=True)
        os._exit(0)
SlicePane.paintEvent = paint_and_stop
cli.main(sys.argv[1:])
"""
NAPARI_LAUNCH = """
import os, pathlib, sys, napari, nibabel, numpy
viewer = napari.Viewer()
viewer.add_image(numpy.asarray(nibabel.load(next(pathlib.Path(sys.argv[1]).glob("*t1c*"))).dataobj).T)
viewer.screenshot(flash=False)
print(flush=True)
os._exit(0)
"""


def launch_seconds(script: str, patient: Path) -> float:
    def launch() -> float:
        time.sleep(2)  # the last launch's helper process is still ending
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", script, patient], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            return time.perf_counter() - began

    return float(np.median([launch() for _ in range(5)]))


def p95_ms(step: Callable[[int], object]) -> float:
    return 1000 * float(np.percentile([seconds(partial(step, number)) for number in range(STEPS)], 95))


def new_window() -> "Driver":
    from brats_viewer.ui.application import tune_interpreter
    from tests.window.driver import Driver

    os.environ["BRATS_VIEWER_HOME"] = mkdtemp(dir=os.environ["BRATS_VIEWER_HOME"])
    tune_interpreter()
    return Driver()


def show(driver: "Driver", patient: Path) -> None:
    driver.open(patient)
    driver.wait(lambda: driver.panes.volume.is_current)


def our_steps(patient: Path) -> dict[str, float]:
    """In three planes and 3D, on the axial pane, whose slices are the slowest to gather from memory."""
    from PySide6.QtTest import QTest

    from brats_viewer import Plane

    driver = new_window()
    show(driver, patient)
    pane, (x, y, z) = driver.panes.planes[Plane.AXIAL], driver.view.crosshair

    def paint(number: int) -> None:
        point = (x + (5 + number / 6) * np.cos(number / 8), y + (5 + number / 6) * np.sin(number / 8), z)
        QTest.mouseMove(driver.native, driver.at(pane, pane.position_of(point)))
        driver.flush()

    times = {"slice step": p95_ms(lambda number: driver.wheel(pane, 120 if number // 20 % 2 else -120))}
    for title, keys in (
        ("brush step", ["3"]),
        ("3D brush step, 20 mm", ["B", *["+"] * 9]),
        ("adaptive 3D step", ["5"]),
    ):
        driver.keys(*keys)
        driver.drag(pane, (x, y, z), release=False)
        times[title] = p95_ms(paint)
        driver.release()
        driver.keys("Ctrl+Z")
        driver.settle()
        driver.wait(lambda: driver.panes.volume.is_current)
    driver.close()
    return times


def napari_steps(patient: Path) -> dict[str, float]:
    """One plane only, with the same image and a label layer."""
    import napari
    from PySide6.QtWidgets import QApplication

    from brats_viewer import load_label_map, load_study
    from brats_viewer.core.study import Sequence
    from brats_viewer.render.slices import tumour_focus

    study = load_study(patient)
    labels = load_label_map(study.label_maps[0], study).labels.full(study.grid.shape)
    x, y, z = tumour_focus(study, labels)
    viewer = napari.Viewer()
    viewer.window.resize(1366, 730)
    viewer.add_image(study.scans[Sequence.T1C].array.T.copy())
    layer = viewer.add_labels(labels.T.copy())
    layer.brush_size = 7

    def painted(_: object) -> None:
        viewer.window._qt_viewer.canvas.native.repaint()
        QApplication.processEvents()

    def paint(number: int) -> None:
        painted(
            layer.paint((z, y + (5 + number / 6) * np.sin(number / 8), x + (5 + number / 6) * np.cos(number / 8)), 4)
        )

    times = {"slice step": p95_ms(lambda number: painted(viewer.dims.set_current_step(0, z + number % 20 - 10)))}
    viewer.dims.set_current_step(0, z)
    times["brush step"] = p95_ms(paint)
    viewer.close()
    return times


def resident_mb() -> list[float]:
    """Of the window and of each helper process."""
    import multiprocessing

    pids = [os.getpid(), *sorted(child.pid for child in multiprocessing.active_children())]
    return [int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6 for pid in pids]


def watch_for_stalls(driver: "Driver") -> list[float]:
    """The times at which a 1 ms timer fired; a gap between them is how long the window was held up."""
    from PySide6.QtCore import Qt, QTimer

    ticks: list[float] = []
    timer = QTimer(driver.window, interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    return ticks


def one_patient(title: str, place: Path) -> None:
    """Cold is a window's first patient after installing; warm is the same patient, afresh, in the running window."""
    from brats_viewer import Plane
    from brats_viewer.store.catalogue import delete_case

    start_cold()
    driver, report = new_window(), Path(os.environ["BRATS_VIEWER_HOME"], "report.pdf")
    ticks = watch_for_stalls(driver)

    def stroke() -> None:
        x, y, z = driver.view.crosshair
        driver.drag(driver.panes.planes[Plane.AXIAL], (x - 20, y, z), (x + 20, y, z))
        driver.settle()

    for state in ("cold", "warm"):
        ticks.clear()
        waits = {"to all results": seconds(partial(driver.open, place))}
        waits["3D after that"] = seconds(partial(driver.wait, lambda: driver.panes.volume.is_current))
        driver.keys("3")
        waits["stroke to all results"] = seconds(stroke)
        waits["PDF"] = seconds(partial(driver.export, "Ctrl+E", report))
        fingerprint = driver.workspace.case.study.fingerprint
        driver.keys("1", "Ctrl+W")
        waits["reopening"] = seconds(partial(driver.open, place))
        stall, gb = 1000 * np.diff(ticks).max(), sum(resident_mb()) / 1000
        times = ", ".join(f"{wait} {spent:.2f} s" for wait, spent in waits.items())
        print(f"{title}, {state}: {times}; longest stall {stall:.0f} ms; {gb:.1f} GB resident", flush=True)
        driver.keys("Ctrl+W")
        delete_case(fingerprint)
    driver.close()


def a_days_list(folders: list[Path]) -> None:
    """Thirty patients: open, segment, smart click, export."""
    from brats_viewer import Plane
    from brats_viewer.store.catalogue import delete_case

    driver, opening, clicking, exporting, memory, stalls = new_window(), [], [], [], [], []
    ticks = watch_for_stalls(driver)

    def smart_click() -> None:
        driver.drag(driver.panes.planes[Plane.AXIAL], driver.view.crosshair)
        driver.wait(lambda: not driver.workspace.activity.running)

    for folder in islice(cycle(folders), 30):
        last = driver.workspace.case and driver.workspace.case.study.fingerprint
        ticks.clear()
        opening.append(seconds(partial(driver.open, folder)))
        driver.wait(lambda: driver.panes.volume.is_current)
        driver.keys("9", "N" if driver.mask.labels[driver.view.crosshair] == 2 else "O")
        clicking.append(seconds(smart_click))
        exporting.append(seconds(partial(driver.export, "Ctrl+E", Path(os.environ["BRATS_VIEWER_HOME"], "report.pdf"))))
        driver.wait(lambda: driver.panes.volume.is_current and driver.workspace.results.is_current)
        stalls.append(1000 * np.diff(ticks).max())
        memory.append(resident_mb())
        if last:
            delete_case(last)  # so that the model runs again when its turn comes round
    driver.close()
    for title, times in (
        ("folder to all results", opening),
        ("smart click", clicking),
        ("export after an edit", exporting),
    ):
        print(f"{title}: first {times[0]:.2f} s, then median {np.median(times[1:]):.2f} s, most {max(times[1:]):.2f} s")
    print(f"longest stall of each patient, ms: {np.round(stalls).astype(int).tolist()}")
    totals = np.sum(memory, axis=1).reshape(-1, 5).mean(axis=1)
    print(f"memory of the window and its helpers, mean of each five patients, MB: {totals.round()}")


def main(patients: str, *raw_studies: str) -> None:
    folders, has_peer = patient_folders(patients), find_spec("napari") is not None
    with TemporaryDirectory() as scratch:
        os.environ["BRATS_VIEWER_HOME"] = os.environ["TMPDIR"] = scratch
        for name, script in [("ours", OUR_LAUNCH), ("napari", NAPARI_LAUNCH)][: 1 + has_peer]:
            print(f"launch to first image, {name}: {launch_seconds(script, folders[0]):.2f} s")
        sizes = three_sizes(folders[-1], Path(scratch))
        for title, place in (sizes | {Path(raw).name: Path(raw) for raw in raw_studies}).items():
            in_fresh_process(one_patient, title, place)
        wide = resampled_copy(folders[-1], Path(scratch, "wide"), (517, 517, 334), keep_size=False)
        inputs = {"usual": folders[-1], "large, at 1 mm": wide}
        for title, patient in inputs.items():
            for name, steps in [("ours", our_steps), ("napari", napari_steps)][: 1 + has_peer]:
                times = in_fresh_process(steps, patient)
                print(
                    f"{title}, {name}, 95th percentile:", ", ".join(f"{step} {ms:.1f} ms" for step, ms in times.items())
                )
        in_fresh_process(a_days_list, folders)


if __name__ == "__main__":
    main(*sys.argv[1:])
