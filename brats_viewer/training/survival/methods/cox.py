"""Cox's proportional hazards model, which learns from censored follow-up too."""

import numpy as np

from brats_viewer.survival.curves import hazard_steps
from brats_viewer.survival.predictor import Fit
from brats_viewer.training.survival.patients import Patients

_RIDGE = 1.0  # keeps an input that a fold lacks at zero


def fit_cox(patients: Patients, seed: int) -> Fit:
    """Patients are compared within their cohort only, so that a hospital's outcomes do not pass for a feature's."""
    ordered = patients.rows(np.argsort(patients.days))
    cohorts = [ordered.rows(ordered.cohorts == name) for name in np.unique(ordered.cohorts)]
    coefficients = np.zeros(len(patients.names))
    for _ in range(100):
        gradients, informations = zip(*(_derivatives(cohort, coefficients) for cohort in cohorts), strict=True)
        information = sum(informations) + _RIDGE * np.eye(len(coefficients))
        step = np.linalg.solve(information, sum(gradients) - _RIDGE * coefficients)
        # Newton's full step overshoots when there are many inputs for few deaths.
        coefficients += step / max(1, np.abs(patients.values @ step).max() / 3)
        if np.abs(step).max() < 1e-9:
            break
    hazards, passed = hazard_steps(patients.days, patients.died, np.exp(patients.values @ coefficients))
    return Fit("cox", {"coefficients": coefficients, "baseline_hazard": np.append(0, hazards.cumsum())[passed]})


def _derivatives(cohort: Patients, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The partial likelihood's gradient and information, for patients in order of their days. Ties are Breslow's."""
    x, weights = cohort.values, np.exp(cohort.values @ coefficients)
    first_followed = np.searchsorted(cohort.days, cohort.days[cohort.died])
    followed = weights[::-1].cumsum()[::-1][first_followed]
    expected = (weights[:, None] * x)[::-1].cumsum(axis=0)[::-1][first_followed] / followed[:, None]
    exposure = weights * np.bincount(first_followed, 1 / followed, len(x)).cumsum()
    return (x[cohort.died] - expected).sum(axis=0), (x.T * exposure) @ x - expected.T @ expected
