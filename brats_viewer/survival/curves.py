"""The three classes of survival, and curves of the share of patients alive."""

import numpy as np

CLASSES = ("short", "mid", "long")
SHORT_UNDER_DAYS, LONG_OVER_DAYS = 300, 450
CLASS_DAYS = np.array([147, 376, 626])
"""Suter et al. turn a class into days by its mean in BraTS 2018."""

_STEP_DAYS = 10
DAYS = np.arange(0, 3651, _STEP_DAYS)
"""Where curves are tabulated."""

_FEWEST_FOR_A_CURVE = 10


def class_index(days: np.ndarray) -> np.ndarray:
    return (days >= SHORT_UNDER_DAYS).astype(int) + (days > LONG_OVER_DAYS)


def hazard_steps(days: np.ndarray, died: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each time that somebody left: deaths over the weight still followed. And how many such times DAYS cover."""
    times, at = np.unique(days, return_inverse=True)
    followed = np.bincount(at, weights)[::-1].cumsum()[::-1]
    return np.bincount(at, died) / followed, np.searchsorted(times, DAYS, side="right")


def kaplan_meier(days: np.ndarray, died: np.ndarray) -> np.ndarray:
    hazards, passed = hazard_steps(days, died, np.ones(len(days)))
    return np.append(1, np.cumprod(1 - hazards))[passed]


def curves_by_class(predicted_days: np.ndarray, days: np.ndarray, died: np.ndarray) -> np.ndarray:
    """(classes, DAYS): how those who were given each class fared; everybody, for a class that few were given."""
    given = [class_index(predicted_days) == index for index in range(len(CLASSES))]
    groups = [rows if rows.sum() >= _FEWEST_FOR_A_CURVE else slice(None) for rows in given]
    return np.array([kaplan_meier(days[rows], died[rows]) for rows in groups])


def class_shares(curves: np.ndarray) -> np.ndarray:
    """(..., DAYS) to (..., classes)."""
    past_short, past_mid = curves[..., SHORT_UNDER_DAYS // _STEP_DAYS], curves[..., LONG_OVER_DAYS // _STEP_DAYS]
    return np.stack([1 - past_short, past_short - past_mid, past_mid], axis=-1)


def days_until(curves: np.ndarray, share_alive: float) -> np.ndarray:
    """When each of (patients, DAYS) falls to `share_alive`; NaN where it never does."""
    rows, after = np.arange(len(curves)), (curves <= share_alive).argmax(axis=1)
    above, below = curves[rows, after - 1], curves[rows, after]
    reached = below <= share_alive
    return np.where(
        reached, DAYS[after] - _STEP_DAYS * (share_alive - below) / np.where(reached, above - below, 1), np.nan
    )
