"""Everything that is learnt from patients: scaling, deep features, selection and the method's own fit."""

import warnings
from dataclasses import dataclass, replace
from importlib import import_module
from typing import NamedTuple

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.survival.predictor import DEEP_FEATURES, Predictor, Scale, Weights, deep_features
from brats_viewer.training.survival.methods import BASELINE, METHODS
from brats_viewer.training.survival.patients import Patients

FEWEST_DEATHS = 12


@dataclass(frozen=True)
class Candidates:
    """The inputs to choose among, and how. `first` chooses them on all patients, before any is held out."""

    names: tuple[str, ...]
    selection: str = "none"
    keep: int = 30
    deep: bool = False
    first: bool = False


class SurvivalRecipe(NamedTuple):
    method: str
    candidates: Candidates
    label: str


class Chosen(NamedTuple):
    names: tuple[str, ...]
    extractor: Weights


AGE_ALONE = SurvivalRecipe(BASELINE, Candidates(("age",)), METHODS[BASELINE].title)


def choose_inputs(candidates: Candidates, patients: Patients, seed: int) -> Chosen:
    _check_deaths(patients)
    chosen = Chosen(candidates.names, {})
    if candidates.deep:
        from brats_viewer.training.survival.methods.cnn import fit_extractor

        chosen = Chosen((*chosen.names, *DEEP_FEATURES), fit_extractor(patients, seed))
    if candidates.selection == "none" or not chosen.names:
        return chosen
    from brats_viewer.training.survival.methods.selection import select

    standardised, _ = _standardised(patients, chosen)
    with warnings.catch_warnings(action="ignore"):  # of constant columns and of slow convergence, in every fold
        columns = select(candidates.selection, standardised, candidates.keep, seed)
    names = tuple(chosen.names[column] for column in columns)
    return Chosen(names, chosen.extractor if set(names) & set(DEEP_FEATURES) else {})


def fit_predictor(method: str, chosen: Chosen, patients: Patients, seed: int) -> Predictor:
    _check_deaths(patients)
    module, function = METHODS[method].fit.split(".")
    fit = getattr(import_module(f"brats_viewer.training.survival.methods.{module}"), function)
    standardised, scale = _standardised(patients, chosen)
    with warnings.catch_warnings(action="ignore"):
        return Predictor(chosen.names, scale, fit(standardised, seed), chosen.extractor)


def _standardised(patients: Patients, chosen: Chosen) -> tuple[Patients, Scale]:
    if chosen.extractor and patients.images is not None:
        from brats_viewer.survival.cnn import convolved

        seen = convolved(chosen.extractor, patients.images)
        values = np.column_stack([patients.values, deep_features(chosen.extractor, seen)])
        patients = replace(patients, names=(*patients.names, *DEEP_FEATURES), values=values)
    patients = patients.columns(chosen.names)
    scale = Scale.of(patients.values)
    return replace(patients, values=scale.standardised(patients.values)), scale


def _check_deaths(patients: Patients) -> None:
    if (deaths := patients.died.sum()) < FEWEST_DEATHS:
        raise InputError(
            f"Too few patients: a training fold has {deaths} deaths, and at least {FEWEST_DEATHS} are needed."
        )
