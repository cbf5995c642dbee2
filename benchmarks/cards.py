"""Measure the built-in models and write their cards: python -m benchmarks.cards PATIENTS CASCADE_FILES [MACHINE]

PATIENTS are the seven of docs/models.md. The times are written only if MACHINE describes this computer.
"""

import json
import os
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from brats_viewer import SegmentationOptions
from brats_viewer.runtime.paths import HOME_VARIABLE
from brats_viewer.segmentation import inference
from brats_viewer.segmentation.models.cards import CARDS_FILE, built_in_texts
from brats_viewer.segmentation.models.installing import import_model
from brats_viewer.training.segmentation.evaluation import Scored, by_model, evaluate
from brats_viewer.training.segmentation.patients import Patient, cohort_patients

NEW_TO_THE_CASCADE = ("BraTS-GLI-00300-000", "BraTS2021_00002", "BraTS2021_00005", "BraTS2021_00008")


def measure(model: str, patients: list[Patient]) -> list[Scored]:
    options = SegmentationOptions(model, "cpu")
    inference.warm_up(options, print)
    scored = list(evaluate(patients, by_model(options), print))
    print(
        f"{model}: {np.mean([one.dice for one in scored], axis=0).round(3)}, {mean_seconds(scored):.1f} s", flush=True
    )
    return scored


def mean_seconds(scored: list[Scored]) -> float:
    return round(statistics.mean(one.seconds for one in scored), 1)


def main(folder: str, cascade_files: str, machine: str | None = None) -> None:
    patients = cohort_patients(Path(folder))
    unseen = [patient for patient in patients if patient.name in NEW_TO_THE_CASCADE]
    with TemporaryDirectory() as home:
        os.environ[HOME_VARIABLE] = home
        measured = {model: measure(model, patients) for model in ("unet", "pixelnet", "accurate")}
        import_model(Path(cascade_files))
        measured["cascade"] = measure("cascade", unseen)
        print("With the cascade, on the patients that are new to it:")
        measure("accurate", unseen)
    cards = built_in_texts()
    for model, scored in measured.items():
        cards[model]["dice"] = {one.name: one.dice for one in scored}
        if machine:
            cards[model] |= {"seconds": mean_seconds(scored), "timed_on": machine}
    CARDS_FILE.write_text(json.dumps(cards, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
