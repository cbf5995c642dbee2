"""Every method by name. Their modules import scikit-learn or torch, so they are loaded only to fit.

Each `fit` is called with `Patients` whose values are standardised, and a seed; it returns a `predictor.Fit`.
"""

from typing import NamedTuple


class Method(NamedTuple):
    """`fit` is 'module.function'. `features` names the set that it takes unless told otherwise."""

    title: str
    fit: str
    features: str

    @property
    def needs_images(self) -> bool:
        return self.fit.startswith("cnn.")


BASELINE = "age"
METHODS = {
    "cox": Method("Cox model", "cox.fit_cox", "default"),
    BASELINE: Method("Age alone", "classical.fit_logistic", "age"),
    "linear": Method("Linear regression", "classical.fit_linear", "suter-all"),
    "svr": Method("SVR", "classical.fit_svr", "suter-all"),
    "rf-regression": Method("Random forest regression", "classical.fit_regression_forest", "suter-all"),
    "logistic": Method("Logistic regression", "classical.fit_logistic", "suter-all"),
    "svc": Method("SVC", "classical.fit_svc", "suter-all"),
    "rf": Method("Random forest", "classical.fit_class_forest", "suter-all"),
    "svc-ensemble": Method("SVC ensemble", "classical.fit_svc_ensemble", "suter-all"),
    "cnn1": Method("CNN1", "cnn.fit_cnn1", "none"),
    "cnn2": Method("CNN2", "cnn.fit_cnn2", "none"),
    "cnn2-age-rs": Method("CNN2+Age+RS", "cnn.fit_cnn2", "clinical"),
    "ann": Method("Network with one hidden layer", "nonlinear.fit_network", "islam-50"),
    "rbf-svm": Method("RBF SVM", "nonlinear.fit_rbf_svm", "islam-50"),
}
SELECTIONS = ("sparse-svc", "univariate", "stepwise", "none")
FEATURE_SETS = ("default", "age", "clinical", "suter-30", "suter-all", "islam-50", "islam-all", "all", "none")
