"""The waits of a follow-up in the window: python -m benchmarks.follow_up PATIENTS

The visits are the last BraTS patient, each lying differently in the scanner, and a patient's are all in one folder.
"""

import datetime
import os
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.common import in_fresh_process, patient_folders, seconds
from benchmarks.window import p95_ms, resident_mb

if TYPE_CHECKING:
    from tests.window.driver import Driver

VISITS = (2, 20)
REPEATS = 3


def store_patient(patient: Path, folder: Path, visits: int) -> None:
    """Outlined, linked and measured, as a reader would have left it."""
    from brats_viewer import load_label_map, load_study
    from brats_viewer.core.adjustment import Adjustment
    from brats_viewer.core.geometry.volume import Volume
    from brats_viewer.export.nifti import nifti_bytes
    from brats_viewer.intake.identify.assign import Choice
    from brats_viewer.workflows.visits import link_visits, outline_visit, refresh_summary

    original, random = load_study(patient), np.random.default_rng(visits)
    labels = load_label_map(original.label_maps[0], original).labels.full(original.grid.shape)
    dates = [datetime.date(2020, 1, 6) + datetime.timedelta(weeks=8 * number) for number in range(visits)]
    for number, date in enumerate(dates):
        pose = Adjustment(*map(tuple, random.uniform(-6, 6, (2, 3)).tolist()))
        affine = pose.applied_to(None, np.zeros(3)) @ original.grid.affine
        arrays = {each.value: scan.array + (visits + number) * original.brain for each, scan in original.scans.items()}
        (folder / str(date)).mkdir(parents=True)
        for name, array in ({name: array.astype(np.int16) for name, array in arrays.items()} | {"seg": labels}).items():
            (folder / str(date) / f"{name}.nii.gz").write_bytes(nifti_bytes(Volume(array, affine), ""))
    latest = load_study(folder, Choice(visits))
    for number, date in enumerate(dates, 1):
        study = load_study(folder, Choice(number))
        outline_visit(study, partial(load_label_map, folder / str(date) / "seg.nii.gz", study, "brats2021"))
        if number < visits:
            link_visits(latest, dates[-1], study, date)
        refresh_summary(study)


def until_compared(driver: "Driver") -> None:
    """The prior is in its pane, and the response is proposed."""
    follow_up, prior = driver.window.visits.follow_up, driver.window.visits.prior
    driver.wait(lambda: prior.pictures and follow_up.compared and not follow_up.measuring)


def until_quiet(driver: "Driver") -> None:
    visits = driver.window.visits
    driver.wait(lambda: not (visits.linker.is_busy or (visits.prior.pictures and visits.prior.pictures.missing)))


def opening(driver: "Driver", folder: Path) -> float:
    def open_it() -> None:
        driver.drop(folder)
        until_compared(driver)

    driver.window.close_patient()
    spent = seconds(open_it)
    until_quiet(driver)
    return spent


def adding(driver: "Driver", folder: Path) -> float:
    """From confirming the link. Nothing is kept of the prior but its stored case."""
    from brats_viewer.store.patients import patient_of
    from brats_viewer.workflows.visits import unlink_visit

    patient, linker = patient_of(driver.workspace.case_key), driver.window.visits.linker
    unlink_visit(patient.id, patient.keys[0])
    driver.window.close_patient()
    driver.drop(folder)
    driver.wait(lambda: linker.dialog and driver.workspace.results.is_current)
    spent = seconds(lambda: (linker.dialog.accept(), until_compared(driver)))
    until_quiet(driver)
    return spent


def measure(few: Path, many: Path) -> None:
    from brats_viewer.ui.application import tune_interpreter
    from tests.window.driver import Driver

    tune_interpreter()
    driver = Driver()
    opening(driver, few)  # the helper processes start
    print(f"adding a stored prior: {np.median([adding(driver, few) for _ in range(REPEATS)]):.2f} s", flush=True)
    driver.activate()
    pane = driver.window.visits.panes.current
    for title, keys in (("both visits", []), ("with the prior's outline and the change map", ["Shift+S", "Shift+C"])):
        driver.keys(*keys)
        step_ms = p95_ms(lambda number: driver.wheel(pane, 120 if number // 20 % 2 else -120))
        print(f"slice step, {title}: {step_ms:.1f} ms", flush=True)
    opening(driver, many)
    # In turn, so that nothing is left in memory of the patient who is being opened.
    in_turn = [[opening(driver, folder) for folder in (few, many)] for _ in range(REPEATS)]
    for visits, spent in zip(VISITS, np.median(in_turn, axis=0), strict=True):
        print(f"opening {visits} visits: {spent:.2f} s", flush=True)

    def go_to(key: str) -> None:
        driver.window.visits.open_visit(key)
        driver.wait(lambda: driver.workspace.case_key == key)
        until_compared(driver)

    times, memory = [], []
    for key in driver.window.visits.follow_up.patient.keys[-2::-1]:
        times.append(seconds(partial(go_to, key)))
        until_quiet(driver)
        memory.append(sum(resident_mb()) / 1000)
    print(f"going to each earlier visit: median {np.median(times):.2f} s, at most {max(memory):.1f} GB resident")
    driver.close()


def main(patients: str) -> None:
    with TemporaryDirectory() as scratch:
        os.environ["BRATS_VIEWER_HOME"] = str(Path(scratch, "home"))
        folders = [Path(scratch, f"patient of {visits} visits") for visits in VISITS]
        for visits, folder in zip(VISITS, folders, strict=True):
            in_fresh_process(store_patient, patient_folders(patients)[-1], folder, visits)
        in_fresh_process(measure, *folders)


if __name__ == "__main__":
    main(*sys.argv[1:])
