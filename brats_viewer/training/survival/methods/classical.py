"""The feature-based methods of Suter et al.: linear kernels, one-versus-rest, and forests of 50 trees."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVR, LinearSVC

from brats_viewer.survival.curves import CLASSES
from brats_viewer.survival.predictor import Fit, Weights
from brats_viewer.training.survival.methods.targets import class_targets, day_targets, dense_weights
from brats_viewer.training.survival.patients import Patients

_TREES = 50
_MEMBERS, _MEMBER_SHARE = 100, 0.8


def fit_linear(patients: Patients, seed: int) -> Fit:
    return _line(LinearRegression(), patients)


def fit_svr(patients: Patients, seed: int) -> Fit:
    return _line(SVR(kernel="linear"), patients)


def fit_logistic(patients: Patients, seed: int) -> Fit:
    x, classes = class_targets(patients)
    each = [LogisticRegression(solver="liblinear").fit(x, classes == index) for index in range(len(CLASSES))]
    return _voters([np.vstack([one.coef_ for one in each])], [np.hstack([one.intercept_ for one in each])])


def fit_svc(patients: Patients, seed: int) -> Fit:
    svc = LinearSVC(dual=False).fit(*class_targets(patients))
    return _voters([svc.coef_], [svc.intercept_])


def fit_svc_ensemble(patients: Patients, seed: int) -> Fit:
    """Each member gets 80% of every class, so that none lacks one."""
    x, classes = class_targets(patients)
    random, groups = np.random.default_rng(seed), [np.flatnonzero(classes == index) for index in range(len(CLASSES))]
    members = []
    for _ in range(_MEMBERS):
        rows = np.hstack([random.choice(group, round(_MEMBER_SHARE * len(group)), replace=False) for group in groups])
        members.append(LinearSVC(dual=False).fit(x[rows], classes[rows]))
    return _voters([member.coef_ for member in members], [member.intercept_ for member in members])


def fit_regression_forest(patients: Patients, seed: int) -> Fit:
    x, days, scale = day_targets(patients)
    return Fit("forest", _trees(RandomForestRegressor(_TREES, random_state=seed).fit(x, days)) | scale)


def fit_class_forest(patients: Patients, seed: int) -> Fit:
    return Fit("forest", _trees(RandomForestClassifier(_TREES, random_state=seed).fit(*class_targets(patients))))


def _line(regressor: Any, patients: Patients) -> Fit:
    x, days, scale = day_targets(patients)
    regressor.fit(x, days)
    return Fit("dense", dense_weights([regressor.coef_.reshape(-1, 1)], [regressor.intercept_]) | scale)


def _voters(coefficients: list[np.ndarray], intercepts: list[np.ndarray]) -> Fit:
    return Fit("vote", {"coefficients": np.array(coefficients), "intercepts": np.array(intercepts)})


def _trees(forest: Any) -> Weights:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *counts[:-1]])

    def joined(part: str) -> np.ndarray:
        return np.concatenate([getattr(tree, part) for tree in trees])

    def children(side: str) -> np.ndarray:
        local = joined(f"children_{side}")
        return np.where(local < 0, np.arange(len(local)), local + roots.repeat(counts))

    return {
        "roots": roots,
        "depth": np.array([max(tree.max_depth for tree in trees)]),
        "input": joined("feature").clip(0),
        "threshold": joined("threshold"),
        "left": children("left"),
        "right": children("right"),
        "value": joined("value")[:, 0],
    }
