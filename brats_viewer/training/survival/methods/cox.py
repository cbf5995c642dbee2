"""Cox's proportional hazards model, which learns from censored follow-up too."""

import numpy as np

from brats_viewer.survival.curves import DAYS
from brats_viewer.survival.predictor import Fit
from brats_viewer.training.survival.patients import Patients

_RIDGE = 1.0  # keeps an input that a fold lacks at zero
_MOST_UNTESTED_RATIO = 1.5  # about what the findings that several cohorts confirm are worth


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
    bounds = _bounds(patients, cohorts)
    shrunk, coefficients = np.abs(coefficients) > bounds, coefficients.clip(-bounds, bounds)
    baseline_hazard = _baseline_hazard(patients, coefficients)
    return Fit("cox", {"coefficients": coefficients, "baseline_hazard": baseline_hazard, "shrunk": shrunk})


def _bounds(patients: Patients, cohorts: list[Patients]) -> np.ndarray:
    """Leaving cohorts out cannot test an input that only one of them shows, so it may move the hazard but little."""
    bounds = np.full(len(patients.names), np.inf)
    for column in range(len(bounds)) if len(cohorts) > 1 else ():
        # A standardised value of exactly 0 is an unknown one.
        showing = sum(len(set(cohort.values[:, column].tolist()) - {0}) > 1 for cohort in cohorts)
        if showing == 1:
            bounds[column] = np.log(_MOST_UNTESTED_RATIO) / np.ptp(patients.values[:, column])
    return bounds


def _baseline_hazard(patients: Patients, coefficients: np.ndarray) -> np.ndarray:
    """Breslow's cumulative hazard at `DAYS`, over all cohorts."""
    times, at = np.unique(patients.days, return_inverse=True)
    followed = np.bincount(at, np.exp(patients.values @ coefficients))[::-1].cumsum()[::-1]
    cumulative = np.append(0, (np.bincount(at, patients.died) / followed).cumsum())
    return cumulative[np.searchsorted(times, DAYS, side="right")]


def _derivatives(cohort: Patients, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The partial likelihood's gradient and information, for patients in order of their days. Ties are Efron's."""
    x, died, weights = cohort.values, cohort.died, np.exp(cohort.values @ coefficients)
    death_days = cohort.days[died]
    first_followed = np.searchsorted(cohort.days, death_days)
    first_tied, after_tied = (np.searchsorted(death_days, death_days, side) for side in ("left", "right"))
    # Each death on a day meets those still followed, less this share of all who die on that day.
    gone = (np.arange(len(death_days)) - first_tied) / (after_tied - first_tied)

    weighted = weights[:, None] * np.column_stack([np.ones(len(x)), x])
    dying = np.vstack([np.zeros(weighted.shape[1]), weighted[died].cumsum(axis=0)])
    sums = weighted[::-1].cumsum(axis=0)[::-1][first_followed] - gone[:, None] * (dying[after_tied] - dying[first_tied])
    at_risk, expected = sums[:, 0], sums[:, 1:] / sums[:, :1]

    exposure = np.bincount(first_followed, 1 / at_risk, len(x)).astype(float).cumsum()
    exposure[died] -= np.bincount(first_tied, gone / at_risk)[first_tied]
    return (x[died] - expected).sum(axis=0), (x.T * weights * exposure) @ x - expected.T @ expected
