"""The three classes of survival, and curves of the share of patients alive."""

import numpy as np

CLASSES = ("short", "mid", "long")
SHORT_UNDER_DAYS, LONG_OVER_DAYS = 300, 450
CLASS_DAYS = np.array([147, 376, 626])
"""Suter et al. turn a class into days by its mean in BraTS 2018."""

MONTH_DAYS = 365.25 / 12
MILESTONE_MONTHS = (12, 24)

_STEP_DAYS = 10
DAYS = np.arange(0, 3651, _STEP_DAYS)
"""Where curves are tabulated."""


def class_index(days: np.ndarray) -> np.ndarray:
    return (days >= SHORT_UNDER_DAYS).astype(int) + (days > LONG_OVER_DAYS)


def known_days(days: np.ndarray) -> list[int | None]:
    """Predicted `days` as they may be reported: None for those beyond the follow-up."""
    return [None if each >= DAYS[-1] else int(each) for each in days.tolist()]


def class_shares(curves: np.ndarray) -> np.ndarray:
    """(..., DAYS) to (..., classes)."""
    past_short, past_mid = curves[..., SHORT_UNDER_DAYS // _STEP_DAYS], curves[..., LONG_OVER_DAYS // _STEP_DAYS]
    return np.stack([1 - past_short, past_short - past_mid, past_mid], axis=-1)


def share_alive(curves: np.ndarray, days: float) -> np.ndarray:
    """Where each of (patients, DAYS) stands after `days`."""
    step, part = divmod(days / _STEP_DAYS, 1)
    return (1 - part) * curves[:, int(step)] + part * curves[:, int(step) + 1]


def days_until(curves: np.ndarray, share: float) -> np.ndarray:
    """When each of (patients, DAYS) falls to `share`; NaN where it never does."""
    rows, after = np.arange(len(curves)), (curves <= share).argmax(axis=1)
    above, below = curves[rows, after - 1], curves[rows, after]
    reached = below <= share
    return np.where(reached, DAYS[after] - _STEP_DAYS * (share - below) / np.where(reached, above - below, 1), np.nan)
