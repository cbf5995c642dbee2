"""The three ways in which Suter et al. choose features. Each returns at most `keep` columns, the best first."""

import numpy as np
from sklearn.feature_selection import f_classif
from sklearn.svm import LinearSVC

from brats_viewer.training.survival.methods.targets import class_targets, day_targets
from brats_viewer.training.survival.patients import Patients

_F_TO_ENTER, _F_TO_STAY = 4.0, 3.9  # about p = 0.05; the gap keeps a feature from going in and out for ever


def select(how: str, patients: Patients, keep: int, seed: int) -> list[int]:
    """The patients' values are standardised."""
    if how == "stepwise":
        return _stepwise(*day_targets(patients)[:2], keep)
    x, classes = class_targets(patients)
    merit = np.nan_to_num(f_classif(x, classes)[0]) if how == "univariate" else _sparse_weights(x, classes, keep, seed)
    return np.argsort(-merit, kind="stable")[: np.clip(np.count_nonzero(merit), 1, keep)].tolist()


def _sparse_weights(x: np.ndarray, classes: np.ndarray, keep: int, seed: int) -> np.ndarray:
    """The weights of an SVC whose L1 penalty is eased until it uses enough features."""
    for strength in 2 * 1.3 ** np.arange(20) / len(x):
        svc = LinearSVC(penalty="l1", dual=False, C=strength, random_state=seed).fit(x, classes)
        weights = np.abs(svc.coef_).sum(axis=0)
        if np.count_nonzero(weights) >= keep:
            break
    return weights


def _stepwise(x: np.ndarray, days: np.ndarray, keep: int) -> list[int]:
    """Forward and backward with a linear model. The first feature enters however weak it is."""
    x, chosen = x - x.mean(axis=0), list[int]()
    for _ in range(4 * keep):
        freedom = len(x) - len(chosen) - 2
        if len(chosen) == keep or freedom < 2:
            break
        basis = np.linalg.qr(x[:, chosen]).Q
        rest, residual = x - basis @ (basis.T @ x), days - basis @ (basis.T @ days)
        lengths = np.square(rest).sum(axis=0)
        gains = np.square(residual @ rest) / np.where(lengths > 1e-6, lengths, np.inf)
        error = (residual @ residual - gains.max()) / freedom
        if not gains.any() or (chosen and gains.max() <= _F_TO_ENTER * error):
            break
        chosen.append(int(gains.argmax()))
        inverse = np.linalg.inv(x[:, chosen].T @ x[:, chosen])
        losses = np.square(inverse @ x[:, chosen].T @ days) / np.diag(inverse)
        if len(chosen) > 1 and losses.min() < _F_TO_STAY * error:
            del chosen[losses.argmin()]
    return chosen or [0]
