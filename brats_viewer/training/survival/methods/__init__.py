"""Every method by name. Their modules import scikit-learn or torch, so they are loaded only to fit.

Each `fit` is called with `Patients` whose values are standardised, and a seed; it returns a `predictor.Fit`.
"""

from typing import NamedTuple


class SurvivalMethod(NamedTuple):
    """`fit` is 'module.function'. `features` names the set that it takes unless told otherwise."""

    title: str
    fit: str
    features: str

    @property
    def needs_images(self) -> bool:
        return self.fit.startswith("cnn.")


BASELINE = "age"
METHODS = {
    "cox": SurvivalMethod("Cox model", "cox.fit_cox", "default"),
    BASELINE: SurvivalMethod("Age alone", "classical.fit_logistic", "age"),
    "linear": SurvivalMethod("Linear regression", "classical.fit_linear", "suter-all"),
    "svr": SurvivalMethod("SVR", "classical.fit_svr", "suter-all"),
    "rf-regression": SurvivalMethod("Random forest regression", "classical.fit_regression_forest", "suter-all"),
    "logistic": SurvivalMethod("Logistic regression", "classical.fit_logistic", "suter-all"),
    "svc": SurvivalMethod("SVC", "classical.fit_svc", "suter-all"),
    "rf": SurvivalMethod("Random forest", "classical.fit_class_forest", "suter-all"),
    "svc-ensemble": SurvivalMethod("SVC ensemble", "classical.fit_svc_ensemble", "suter-all"),
    "cnn1": SurvivalMethod("CNN1", "cnn.fit_cnn1", "none"),
    "cnn2": SurvivalMethod("CNN2", "cnn.fit_cnn2", "none"),
    "cnn2-age-rs": SurvivalMethod("CNN2+Age+RS", "cnn.fit_cnn2", "clinical"),
    "ann": SurvivalMethod("Network with one hidden layer", "nonlinear.fit_network", "islam-50"),
    "rbf-svm": SurvivalMethod("RBF SVM", "nonlinear.fit_rbf_svm", "islam-50"),
}
SELECTIONS = ("sparse-svc", "univariate", "stepwise", "none")
FEATURE_SETS = ("default", "age", "clinical", "suter-30", "suter-all", "islam-50", "islam-all", "all", "none")
