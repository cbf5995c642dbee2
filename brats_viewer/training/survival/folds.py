"""Folds for cross-validation."""

import re
import warnings

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from brats_viewer.training.survival.patients import Patients

_SCAN_NUMBER = re.compile(r"^(brats-[a-z]+-\d+)-\d{3}$")


def stratified_folds(patients: Patients, count: int, seed: int) -> np.ndarray:
    """Each of `patients`' fold, out of `count` that are alike in classes and censoring. `seed` shuffles them.

    Scans that BraTS numbers as one person's stay in one fold.
    """
    strata = 2 * patients.classes + patients.class_is_known
    if np.bincount(strata).max() < count:
        strata = np.zeros_like(strata)
    people = [_SCAN_NUMBER.sub(r"\1", id.casefold()) for id in patients.ids]
    # Grouping is far slower, and changes nothing where each person has one scan.
    splitter = StratifiedKFold if len(set(people)) == len(people) else StratifiedGroupKFold
    folds = np.empty(len(patients), int)
    with warnings.catch_warnings(action="ignore"):  # of a stratum with fewer patients than there are folds
        for fold, (_, rows) in enumerate(
            splitter(count, shuffle=True, random_state=seed).split(strata, strata, people)
        ):
            folds[rows] = fold
    return folds
