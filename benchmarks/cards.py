"""Measure built-in models and write their cards: python -m benchmarks.cards PATIENTS MODEL... [--machine TEXT]

PATIENTS are the seven of docs/validation.md. The times are written only if TEXT describes this computer.
"""

import argparse
import json
import statistics
from pathlib import Path

import numpy as np

from brats_viewer import SegmentationOptions
from brats_viewer.segmentation import inference
from brats_viewer.segmentation.models.cards import CARDS_FILE, built_in_texts
from brats_viewer.training.segmentation.evaluation import Scored, by_model, evaluate
from brats_viewer.training.segmentation.patients import LabelledPatient, cohort_patients

NEW_TO_THE_CASCADE = ("BraTS-GLI-00300-000", "BraTS2021_00002", "BraTS2021_00005", "BraTS2021_00008")


def measure(model: str, patients: list[LabelledPatient]) -> list[Scored]:
    options = SegmentationOptions(model, "cpu")
    inference.warm_up(options, print)
    scored = list(evaluate(patients, by_model(options), print))
    print(
        f"{model}: {np.mean([one.dice for one in scored], axis=0).round(3)}, {mean_seconds(scored):.1f} s", flush=True
    )
    return scored


def mean_seconds(scored: list[Scored]) -> float:
    return round(statistics.mean(one.seconds for one in scored), 1)


def main(folder: Path, models: list[str], machine: str | None) -> None:
    patients = cohort_patients(folder)
    unseen = [patient for patient in patients if patient.name in NEW_TO_THE_CASCADE]
    measured = {model: measure(model, unseen if model == "cascade" else patients) for model in models}
    cards = built_in_texts()
    for model, scored in measured.items():
        cards[model]["dice"] = {one.name: one.dice for one in scored}
        if machine:
            cards[model] |= {"seconds": mean_seconds(scored), "timed_on": machine}
    CARDS_FILE.write_text(json.dumps(cards, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--machine")
    main(**vars(parser.parse_args()))
