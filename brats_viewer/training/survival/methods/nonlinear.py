"""The network of Islam et al., and the RBF SVM that they compare it with. Both are tuned on training patients only."""

import numpy as np
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from brats_viewer.survival.predictor import Fit
from brats_viewer.training.survival.methods.targets import day_targets, dense_weights
from brats_viewer.training.survival.patients import Patients


def fit_network(patients: Patients, seed: int) -> Fit:
    """Adam on the squared error, in batches of 10. Of up to 900 epochs, the best on a fifth that is kept aside."""
    x, days, scale = day_targets(patients)
    network = MLPRegressor(
        hidden_layer_sizes=(100,),
        batch_size=10,
        max_iter=900,
        early_stopping=True,
        validation_fraction=0.2,
        n_iter_no_change=30,
        random_state=seed,
    ).fit(x, days)
    return Fit("dense", dense_weights(network.coefs_, network.intercepts_) | scale)


def fit_rbf_svm(patients: Patients, seed: int) -> Fit:
    x, days, scale = day_targets(patients)
    gamma, folds = 1 / x.shape[1], KFold(3, shuffle=True, random_state=seed)
    search = GridSearchCV(SVR(gamma=gamma), {"C": [0.1, 1, 10]}, scoring="neg_mean_squared_error", cv=folds)
    svm = search.fit(x, days).best_estimator_
    weights = {"support": svm.support_vectors_, "dual": svm.dual_coef_[0], "intercept": svm.intercept_}
    return Fit("kernel", weights | {"gamma": np.array([gamma])} | scale)
