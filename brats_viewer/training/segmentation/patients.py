"""Patients with a reference outline: from a cohort's folder, or the cases that were signed off here."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.cohort import patient_folders, patient_ids
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.store.catalogue import StoredCase, stored_cases
from brats_viewer.store.journal import stored_case
from brats_viewer.training.segmentation.pack import read_packed
from brats_viewer.workflows.opening import load_stored_study, load_study

T = TypeVar("T")
Tell = Callable[[str], None]
"""Passes a line on to the user."""


@dataclass(frozen=True)
class LabelledPatient:
    """`read` gives the scans and the reference labels on their grid, or raises `InputError`."""

    name: str
    read: Callable[[], tuple[Study, np.ndarray]]


def cohort_patients(cohort: Path, scheme: str | None = None) -> list[LabelledPatient]:
    """`scheme` names the label maps' numbering, where it cannot be told."""
    if packed := sorted(cohort.expanduser().glob("*.npz")):
        return [LabelledPatient(path.stem, partial(read_packed, path)) for path in packed]
    folders = patient_folders(cohort)
    names = patient_ids(cohort, folders)
    return [
        LabelledPatient(name, partial(_read_folder, folder, scheme))
        for name, folder in zip(names, folders, strict=True)
    ]


def signed_off_patients() -> list[LabelledPatient]:
    cases = sorted((case for case in stored_cases() if case.signed_off), key=lambda case: case.key)
    if not cases:
        raise InputError("No stored case is signed off. Correct the outlines in the window, and sign each off.")
    return [
        LabelledPatient(f"{case.folder.name} ({case.fingerprint[:6]})", partial(_read_case, case))
        for case in cases
        if case.folder
    ]


def usable(
    patients: Iterable[LabelledPatient], use: Callable[[LabelledPatient], T], tell: Tell
) -> Iterator[tuple[LabelledPatient, T]]:
    """One patient that cannot be used does not stop the rest."""
    for patient in patients:
        try:
            yield patient, use(patient)
        except InputError as error:
            tell(f"{patient.name} is left out. {error}")


def _read_folder(folder: Path, scheme: str | None) -> tuple[Study, np.ndarray]:
    study = load_study(folder, needs_t1c=True)
    if len(study.label_maps) != 1:
        found = ", ".join(path.name for path in study.label_maps) or "none"
        raise InputError(f"Its folder needs exactly one label map, such as seg.nii.gz, and has {found}.")
    return study, load_label_map(study.label_maps[0], study, scheme).labels.full(study.grid.shape)


def _read_case(stored: StoredCase) -> tuple[Study, np.ndarray]:
    study = load_stored_study(stored)
    if Sequence.T1C not in study.scans:
        raise InputError("It has no T1c, so its outline cannot show the core.")
    case = stored_case(study)
    if case.sign_off is None:
        raise InputError("Its sign-off has been withdrawn.")
    return study, case.mask.labels
