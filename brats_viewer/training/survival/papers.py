"""The experiments of the two papers, and the figures that they published for them."""

from typing import NamedTuple

from brats_viewer.training.survival.fitting import SurvivalRecipe
from brats_viewer.training.survival.methods import BASELINE, METHODS
from brats_viewer.training.survival.patients import Patients
from brats_viewer.training.survival.recipes import Experiment, has_set, recipe_for
from brats_viewer.training.survival.sources import Tell

SUTER_REPEATS = 50


class Published(NamedTuple):
    accuracy: float
    mse: int
    spearman: float


# Table 2: cross-validation after selecting on all patients; the CNNs on 33 patients who were held out.
_SUTER = {
    BASELINE: Published(0.489, 136323, 0.300),
    "linear": Published(0.552, 260706, 0.573),
    "svr": Published(0.554, 257542, 0.574),
    "rf-regression": Published(0.444, 117320, 0.332),
    "logistic": Published(0.721, 93158, 0.617),
    "svc": Published(0.722, 93571, 0.612),
    "rf": Published(0.512, 136334, 0.324),
    "svc-ensemble": Published(0.720, 93485, 0.617),
    "cnn1": Published(0.515, 50598, 0.298),
    "cnn2": Published(0.424, 56496, 0.235),
    "cnn2-age-rs": Published(0.394, 61798, -0.194),
}
# Tables 5 and 6, with all features and with 50: the 33 validation patients of BraTS 2017.
_ISLAM = {
    "linear": (Published(0.505, 252353, 0.263), Published(0.505, 237149, 0.221)),
    "rbf-svm": (Published(0.333, 242147, 0.142), Published(0.424, 233368, 0.218)),
    "rf-regression": (Published(0.424, 208661, 0.213), Published(0.394, 262225, 0.324)),
    "logistic": (Published(0.394, 286470, 0.479), Published(0.364, 181509, 0.130)),
    "ann": (Published(0.545, 211968, 0.206), Published(0.606, 214207, 0.293)),
}

Experiments = dict[SurvivalRecipe, Published | None]


def suter(patients: Patients, request: Experiment, tell: Tell) -> Experiments:
    """Every row of Table 2, with the features selected inside the folds and, as in the paper, before them."""
    experiments: Experiments = {}
    for first in (False, True):
        for method, published in _SUTER.items():
            if patients.images is not None or not METHODS[method].needs_images:
                asked = Experiment(
                    method, request.features, request.selection or "sparse-svc", request.keep, request.deep, first
                )
                recipe = recipe_for(asked, patients, tell)
                experiments[recipe] = published if first else None
    if patients.images is None:
        tell("The CNNs are left out: they need the cohort's folder.")
    return experiments


def islam(patients: Patients, request: Experiment, tell: Tell) -> Experiments:
    """Tables 5 and 6. Without the paper's features, the 50 are chosen from the table's, inside the folds."""
    choices = [("islam-all", "none"), ("islam-50", "none")]
    if request.features or not has_set(patients, "islam-all"):
        choices = [(request.features or "all", how) for how in ("none", request.selection or "univariate")]
    experiments: Experiments = {}
    for table, ((features, selection), title) in enumerate(zip(choices, ("all", "50"), strict=True)):
        for method, published in _ISLAM.items():
            recipe = recipe_for(Experiment(method, features, selection, keep=50), patients, tell)
            experiments[recipe._replace(label=f"{recipe.label}, {title}")] = published[table]
    return experiments


PAPERS = {"suter": suter, "islam": islam}
