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
from brats_viewer.training.segmentation.patients import LabelledPatient, Tell, usable
from brats_viewer.training.segmentation.people import by_person, person_in, read_people
from brats_viewer.training.segmentation.recipe import Recipe

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 20


@dataclass(frozen=True)
class Split:
    """`training` holds the `short_fingerprint`s that name the prepared files.

    `held_out` holds, for each person who was set aside, the `_key`s of their scans. `people` numbers the person of each
    of `training`. `start_data` and `start_seen` are what the starting weights were trained on.
    """

    training: list[str]
    people: list[int]
    held_out: list[list[str]]
    start_data: str
    start_seen: list[str]

    def files(self, folder: Path) -> list[Path]:
        return [folder / f"{study}.npy" for study in self.training]

    def set_aside(self, patients: list[LabelledPatient]) -> list[list[LabelledPatient]]:
        """By person."""
        by_key = {_key(patient): patient for patient in patients}
        return [[by_key[key] for key in person if key in by_key] for person in self.held_out]

    def description(self, seen: list[str]) -> str:
        """For the card of a model that has learnt from `seen`, which are some of `training`."""
        people = len({person for study, person in zip(self.training, self.people, strict=True) if study in seen})
        scans = f", in {len(seen)} scans" if len(seen) > people else ""
        return f"{people} of a site's patients{scans}. {self.start_data}".strip()

    def check(self, patients: list[LabelledPatient], folder: Path) -> None:
        if not all(file.exists() for file in self.files(folder)):
            raise InputError(f"Prepared patients are missing from {folder}, so the run cannot go on.")
        if sum(map(len, self.set_aside(patients))) < sum(map(len, self.held_out)):
            raise InputError("The run began with other patients. Name the same cohort to resume it.")


def prepare(patients: list[LabelledPatient], folder: Path, recipe: Recipe, progress: Progress, tell: Tell) -> Split:
    """Write `patients` to `folder`, one in memory at a time, and split them by person as `recipe` says."""
    names: dict[str, str] = {}
    clues: dict[str, set[str]] = {}
    listed = read_people(Path(recipe.people), (patient.name for patient in patients)) if recipe.people else {}

    def write(patient: LabelledPatient) -> str:
        progress("Preparing the patients", patients.index(patient) / len(patients))
        study, labels = patient.read()
        # The same scans under two names could otherwise be both trained and scored on.
        if (fingerprint := short_fingerprint(study.fingerprint)) in names:
            raise InputError(f"Its scans are those of {names[fingerprint]}.")
        np.save(folder / fingerprint, as_example(study, labels))
        names[fingerprint] = patient.name
        clues[fingerprint] = (
            {f"listed as {listed[patient.name]}"}
            if patient.name in listed
            else {person_in(patient.name), person_in(study.patient_id)}
        )
        return fingerprint

    start = installed_card(recipe.start) if recipe.start else None
    seen = start.studies_seen if start else frozenset()
    studies = {study: _key(patient) for patient, study in usable(patients, write, tell)}
    if not studies:
        raise InputError("None of the patients can be trained on.")
    people = by_person(clues)
    held_out = _chosen([person for person in people if seen.isdisjoint(person)], len(people), recipe)
    kept = {study: number for number, person in enumerate(people) if person not in held_out for study in person}
    return Split(
        training=list(kept),
        people=list(kept.values()),
        held_out=[[studies[study] for study in person] for person in held_out],
        start_data=f"It began from {start.name}, whose training data was: {start.training_data}" if start else "",
        start_seen=sorted(seen),
    )


def _chosen(new: list[list[str]], total: int, recipe: Recipe) -> list[list[str]]:
    """Those to set aside of the people who are `new` to the starting weights, out of `total` people."""
    shuffled = Random(recipe.seed).sample(new, len(new))
    if recipe.fold:
        number, folds = recipe.fold
        if folds > len(new):
            raise InputError(f"{folds} folds need as many people who are new to the model, and there are {len(new)}.")
        return shuffled[number - 1 :: folds]
    count = min(int(total * _HELD_OUT_SHARE), _MOST_HELD_OUT) if recipe.hold_out is None else recipe.hold_out
    if count >= total:
        raise InputError(f"--hold-out {count} leaves none of the {total} usable people to train on.")
    return shuffled[:count]


def _key(patient: LabelledPatient) -> str:
    """Not the name itself, which may be a person's."""
    return hashlib.sha256(patient.name.encode(errors="surrogatepass")).hexdigest()[:12]
