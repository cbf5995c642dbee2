"""How patients really fared."""

import numpy as np
from scipy import stats

from brats_viewer.survival.curves import CLASSES, DAYS, class_index

_FEWEST_FOR_A_CURVE = 10


def kaplan_meier(days: np.ndarray, died: np.ndarray) -> np.ndarray:
    """The share alive at each of `DAYS`, of patients who were followed for `days` and then `died` or not."""
    return stats.ecdf(stats.CensoredData(days[died], right=days[~died])).sf.evaluate(DAYS)


def curves_by_class(predicted_days: np.ndarray, days: np.ndarray, died: np.ndarray) -> np.ndarray:
    """(classes, DAYS): how those who were given each class fared; everybody, for a class that few were given."""
    given = [class_index(predicted_days) == index for index in range(len(CLASSES))]
    groups = [rows if rows.sum() >= _FEWEST_FOR_A_CURVE else slice(None) for rows in given]
    return np.array([kaplan_meier(days[rows], died[rows]) for rows in groups])
