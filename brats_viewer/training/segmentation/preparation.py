"""Read each patient once, set some aside, and write the others to the run's folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.runtime.progress import Progress
from brats_viewer.segmentation.models.cards import short_fingerprint
from brats_viewer.segmentation.models.library import installed_card
from brats_viewer.training.segmentation.examples import as_example
from brats_viewer.training.segmentation.patients import Patient, Tell, usable
from brats_viewer.training.segmentation.recipe import Recipe

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 20


@dataclass(frozen=True)
class Split:
    """`training` holds the `short_fingerprint`s that name the prepared files, `held_out` the patients' `_key`s.

    `description` and `studies_seen` also cover what the starting weights were trained on.
    """

    training: list[str]
    held_out: list[str]
    description: str
    studies_seen: list[str]

    def files(self, folder: Path) -> list[Path]:
        return [folder / f"{study}.npy" for study in self.training]

    def set_aside(self, patients: list[Patient]) -> list[Patient]:
        return [patient for patient in patients if _key(patient) in self.held_out]

    def check(self, patients: list[Patient], folder: Path) -> None:
        if not all(file.exists() for file in self.files(folder)):
            raise InputError(f"Prepared patients are missing from {folder}, so the run cannot go on.")
        if len(self.set_aside(patients)) < len(self.held_out):
            raise InputError("The run began with other patients. Name the same cohort to resume it.")


def prepare(patients: list[Patient], folder: Path, recipe: Recipe, progress: Progress, tell: Tell) -> Split:
    """One patient is in memory at a time."""
    names: dict[str, str] = {}

    def write(patient: Patient) -> str:
        progress("Preparing the patients", patients.index(patient) / len(patients))
        study, labels = patient.read()
        # The same scans under two names could otherwise be both trained and scored on.
        if (fingerprint := short_fingerprint(study.fingerprint)) in names:
            raise InputError(f"Its scans are those of {names[fingerprint]}.")
        np.save(folder / fingerprint, as_example(study, labels))
        names[fingerprint] = patient.name
        return fingerprint

    start = installed_card(recipe.start) if recipe.start else None
    seen = start.studies_seen if start else frozenset()
    studies = {study: _key(patient) for patient, study in usable(patients, write, tell)}
    if not studies:
        raise InputError("None of the patients can be trained on.")
    count = min(int(len(studies) * _HELD_OUT_SHARE), _MOST_HELD_OUT) if recipe.hold_out is None else recipe.hold_out
    if count >= len(studies):
        raise InputError(f"--hold-out {count} leaves none of the {len(studies)} usable patients to train on.")
    new = sorted(studies.keys() - seen)
    held_out = Random(recipe.seed).sample(new, min(count, len(new)))
    training = [study for study in studies if study not in held_out]
    description = f"{len(training)} of a site's patients."
    if start:
        description += f" It began from {start.name}, whose training data was: {start.training_data}"
    return Split(training, [studies[study] for study in held_out], description, sorted({*training, *seen}))


def _key(patient: Patient) -> str:
    """Not the name itself, which may be a person's."""
    return hashlib.sha256(patient.name.encode(errors="surrogatepass")).hexdigest()[:12]
