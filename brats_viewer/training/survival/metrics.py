"""How predictions compare with what happened."""

import numpy as np
from scipy import stats

from brats_viewer.survival.curves import CLASSES, class_shares
from brats_viewer.training.survival.observed import kaplan_meier
from brats_viewer.training.survival.patients import Patients

GAPS = tuple(f"gap_{name}" for name in CLASSES)
METRICS = ("accuracy", "mse", "median_se", "std_se", "spearman", "concordance", *GAPS)


def scores(
    patients: Patients, days: np.ndarray, risk: np.ndarray, classes: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """`METRICS` of what was predicted for `patients`; NaN where nobody can be scored.

    Accuracy counts those whose class is known, and errors in days those who died. Concordance and the gaps, which
    are a class's mean probability less its Kaplan–Meier share, count everybody.
    """
    known, died = patients.class_is_known, patients.died
    accuracy = (classes == patients.classes)[known].mean() if known.any() else np.nan
    errors = np.square(days - patients.days)[died]
    in_days = [np.nan] * 4
    if died.any():
        in_days = [errors.mean(), np.median(errors), errors.std(), spearman(days[died], patients.days[died])]
    gaps = probabilities.mean(axis=0) - class_shares(kaplan_meier(patients.days, died))
    return np.array([accuracy, *in_days, concordance(risk, patients.days, died), *gaps])


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """0 when either is constant."""
    if not (np.ptp(first) and np.ptp(second)):
        return 0.0
    return float(np.corrcoef(stats.rankdata([first, second], axis=1))[0, 1])  # spearmanr spends longer on a p-value


def concordance(risk: np.ndarray, days: np.ndarray, died: np.ndarray) -> float:
    """Harrell's: of the pairs in which one is known to have died first, the share where that one's risk is higher."""
    times, risks = (np.unique(values, return_inverse=True)[1] for values in (days, risk))
    pairs = balance = 0
    # Each pair is counted at the highest bit in which the ranks of its times differ, which takes n log² n.
    for bit in range(int(times.max()).bit_length()):
        blocks, is_later = (times >> bit + 1) * len(days), (times >> bit) % 2 == 1
        later, first = np.sort((blocks + risks)[is_later]), died & ~is_later
        bounds = blocks[first] + np.stack([0 * risks, risks, risks + 1, 0 * risks + len(days)])[:, first]
        start, lower, higher, end = np.searchsorted(later, bounds).sum(axis=1).tolist()
        pairs, balance = pairs + end - start, balance + (lower - start) - (end - higher)
    return float(balance / pairs + 1) / 2 if pairs else np.nan


def reliability(patients: Patients, probabilities: np.ndarray, groups: int = 5) -> np.ndarray:
    """(classes, groups, 2): the mean probability and the Kaplan–Meier share, in equal groups of rising probability."""
    # The order of the table must not decide the groups among equal probabilities: it may be that of the outcomes.
    ties = np.random.default_rng(0).random(len(patients))
    return np.array(
        [
            [
                (column[rows].mean(), class_shares(kaplan_meier(patients.days[rows], patients.died[rows]))[index])
                for rows in np.array_split(np.lexsort((ties, column)), groups)
            ]
            for index, column in enumerate(probabilities.T)
        ]
    )
