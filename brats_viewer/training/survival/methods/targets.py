"""What the papers' methods learn. They cannot use a follow-up that ended before it told the answer."""

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.survival.curves import CLASSES
from brats_viewer.survival.predictor import Weights
from brats_viewer.training.survival.patients import Patients

_FEWEST_IN_A_CLASS = 2


def class_targets(patients: Patients) -> tuple[np.ndarray, np.ndarray]:
    known = patients.rows(patients.class_is_known)
    counts = np.bincount(known.classes, minlength=len(CLASSES))
    if counts.min() < _FEWEST_IN_A_CLASS:
        raise InputError(
            f"Too few patients are in the class '{CLASSES[counts.argmin()]}' to learn it: a training fold has "
            f"{counts.min()}. Is survival given in days?"
        )
    return known.values, known.classes


def day_targets(patients: Patients) -> tuple[np.ndarray, np.ndarray, Weights]:
    """For those who died: their values, their standardised days, and the weights that undo the standardising."""
    days = patients.days[patients.died]
    mean, deviation = days.mean(), days.std() or 1
    return patients.values[patients.died], (days - mean) / deviation, {"days_scale": np.array([mean, deviation])}


def dense_weights(matrices: list[np.ndarray], biases: list[np.ndarray]) -> Weights:
    named = {f"dense{number}": matrix for number, matrix in enumerate(matrices)}
    return named | {f"dense{number}_bias": np.atleast_1d(bias) for number, bias in enumerate(biases)}
