"""Evaluate recipes beside the age-only baseline, and train a model that knows its own accuracy."""

from collections.abc import Sequence

import numpy as np

from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.survival.inputs import VOLUME_INPUTS
from brats_viewer.survival.model import Model, SurvivalCard, Validation
from brats_viewer.training.survival.evaluation import Evaluation, cohorts_left_out, cross_validation, evaluate
from brats_viewer.training.survival.fitting import (
    AGE_ALONE,
    FEWEST_DEATHS,
    SurvivalRecipe,
    choose_inputs,
    fit_predictor,
)
from brats_viewer.training.survival.methods import METHODS
from brats_viewer.training.survival.observed import curves_by_class, kaplan_meier
from brats_viewer.training.survival.patients import Patients
from brats_viewer.training.survival.recipes import chosen_by_a_paper, definition_of
from brats_viewer.training.survival.sources import Tell

REPEATS = 10

Comparison = list[Evaluation]
"""Under one protocol, with age alone first."""


def compare(
    recipes: Sequence[SurvivalRecipe],
    patients: Patients,
    tell: Tell,
    repeats: int = REPEATS,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> list[Comparison]:
    """By cross-validation, which recipes that train a CNN go through once; then by leaving out each cohort."""
    recipes = [recipe for recipe in recipes if recipe != AGE_ALONE]
    slow = [recipe for recipe in recipes if recipe.candidates.deep or METHODS[recipe.method].needs_images]
    quick = [recipe for recipe in recipes if recipe not in slow]
    plans = [(quick, cross_validation(patients, repeats, seed))] if quick or not slow else []
    if slow:
        plans.append((slow, cross_validation(patients, 1, seed)))
    if protocol := cohorts_left_out(patients):
        deaths = np.bincount(protocol.parts[0], patients.died)
        if deaths.min() >= FEWEST_DEATHS:
            plans.append((recipes, protocol))
        else:
            tell(f"No cohort is left out: {protocol.cohorts[deaths.argmin()]} has fewer than {FEWEST_DEATHS} deaths.")
    return [evaluate([AGE_ALONE, *some], patients, protocol, seed, jobs, progress) for some, protocol in plans]


def train(recipe: SurvivalRecipe, patients: Patients, comparison: Comparison, seed: int = 0) -> Model:
    """`comparison` is of this recipe alone, and gives the accuracy that is shown with every estimate."""
    predictor = fit_predictor(recipe.method, choose_inputs(recipe.candidates, patients, seed), patients, seed)
    baseline, own = comparison[0], comparison[-1]
    scores = ((own.mean(metric), baseline.mean(metric)) for metric in ("accuracy", "concordance"))
    validation = Validation(bool(own.protocol.cohorts), chosen_by_a_paper(recipe.candidates.names, patients), *scores)
    bounded = patients.columns(["age", *VOLUME_INPUTS.values()])
    ranges = {
        name: (float(np.nanmin(values)), float(np.nanmax(values)))
        for name, values in zip(bounded.names, bounded.values.T, strict=True)
        if not np.isnan(values).all()
    }
    definitions = {name: definition_of(name) for name in predictor.inputs}
    card = SurvivalCard(METHODS[recipe.method].title, recipe.method, len(patients), validation, definitions, ranges)
    class_curves = np.mean([curves_by_class(days, patients.days, patients.died) for days in own.days], axis=0)
    return Model(card, predictor, kaplan_meier(patients.days, patients.died), class_curves)
