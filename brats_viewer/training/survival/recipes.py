"""Turn what the user asks for into recipes, and the patients that they can all be run on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.features.catalogue import CATALOGUE
from brats_viewer.features.paper_sets import ISLAM_50, SUTER_30, SUTER_ALL
from brats_viewer.survival.inputs import (
    DEFAULT_INPUTS,
    DEFINITIONS,
    FROM_VOLUMES,
    OPTIONAL_INPUTS,
    RESECTION_INPUTS,
    VOLUME_INPUTS,
    Definition,
    input_values,
    stacked_images,
)
from brats_viewer.survival.limits import reason_ineligible
from brats_viewer.survival.predictor import DEEP_FEATURES
from brats_viewer.training.survival.evaluation import FOLDS
from brats_viewer.training.survival.fitting import FEWEST_DEATHS, Candidates, SurvivalRecipe
from brats_viewer.training.survival.methods import BASELINE, METHODS
from brats_viewer.training.survival.metrics import spearman
from brats_viewer.training.survival.patients import Patients
from brats_viewer.training.survival.sources import Tell, left_out
from brats_viewer.workflows.survival_records import Record

_CLINICAL = ("age", *RESECTION_INPUTS)
_SETS = {
    "default": DEFAULT_INPUTS,
    "age": ("age",),
    "clinical": _CLINICAL,
    "suter-30": SUTER_30,
    "suter-all": (*_CLINICAL, *SUTER_ALL),
    "islam-50": ISLAM_50,
    "islam-all": ("age", *(name for name in CATALOGUE if re.search("_(geometry|fractal|histogram)_", name))),
    "none": (),
}
_MOST_UNSELECTED = 50
_MOST_FEATURES = 10_000
_COPY_OF_OUTCOME = 0.95
_LEAST_MEDIAN_DAYS = 40


@dataclass(frozen=True)
class Experiment:
    """None leaves `features` and `selection` to the method. `features` is a set's name, or columns with commas."""

    method: str = "cox"
    features: str | None = None
    selection: str | None = None
    keep: int = 30
    deep: bool = False
    select_first: bool = False

    @property
    def needs_images(self) -> bool:
        return self.deep or METHODS[self.method].needs_images


def all_patients(records: Sequence[Record], tell: Tell) -> Patients:
    """Those who could be given an estimate and have an outcome, with every input that any of them has."""
    usable, excluded = [], defaultdict(list)
    for record in records:
        if None in (record.days, record.subject.clinical.age_years):
            excluded["for want of an age or a survival"].append(record.id)
        elif record.died is None:
            excluded["because no table says whether they died"].append(record.id)
        elif reason := reason_ineligible(record.subject):
            excluded[f"because {reason[0].lower()}{re.split(r'[.] |, and the model', reason[1:])[0]}"].append(record.id)
        else:
            usable.append(record)
    for reason, excluded_ids in excluded.items():
        left_out(tell, reason, excluded_ids)
    if not usable:
        raise InputError("No eligible patient has an age and a survival. The columns 'age' and 'days' give them.")
    subjects, cohorts = [record.subject for record in usable], np.array([record.cohort for record in usable])
    names = tuple(dict.fromkeys([*DEFINITIONS, *(name for subject in subjects for name in subject.features)]))
    if len(names) > _MOST_FEATURES:
        raise InputError(f"There are more than {_MOST_FEATURES:,} features, which is too many to choose among.")
    days, died = np.array([record.days for record in usable]), np.array([record.died for record in usable])
    if np.median(days) < _LEAST_MEDIAN_DAYS:
        raise InputError(f"The median survival is {np.median(days):g}, which looks like months. Give it in days.")
    if cohorts.any() and not cohorts.all():
        raise InputError(f"{usable[cohorts.argmin()].id} has no cohort, though others have. Give one for everybody.")
    ids = np.array([record.id for record in usable])
    return Patients(ids, names, input_values(subjects, names), days, died, cohorts, stacked_images(subjects))


def has_set(patients: Patients, name: str) -> bool:
    return set(_SETS[name]) <= set(patients.names)


def recipe_for(request: Experiment, patients: Patients, tell: Tell) -> SurvivalRecipe:
    method = METHODS[request.method]
    if request.method == BASELINE or method.needs_images:  # their inputs are part of the method
        return SurvivalRecipe(request.method, Candidates(_SETS[method.features]), method.title)
    features = request.features or (method.features if has_set(patients, method.features) else "all")
    names = _inputs(features, patients, tell)
    if chosen_by_a_paper(names, patients):
        tell(f"The paper chose its {len(names)} features on BraTS patients, so figures for those are optimistic.")
    count = len(names) + request.deep * len(DEEP_FEATURES)
    selection = request.selection or ("sparse-svc" if count > _MOST_UNSELECTED or request.select_first else "none")
    if not count:
        raise InputError(f"'{request.method}' needs at least one feature.")
    first = request.select_first and selection != "none"
    candidates = Candidates(names, selection, request.keep, request.deep, first)
    return SurvivalRecipe(request.method, candidates, method.title + (" (optimistic)" if first else ""))


def complete(patients: Patients, recipes: Sequence[SurvivalRecipe], tell: Tell) -> Patients:
    """Those who have the volumes, and half of the features, that any of the recipes takes."""
    names = {name for recipe in recipes for name in recipe.candidates.names}
    rows = np.ones(len(patients), bool)
    if names & FROM_VOLUMES:
        rows &= ~np.isnan(patients.columns(list(VOLUME_INPUTS.values())).values).any(axis=1)
        if not rows.any():
            raise InputError(
                f"No patient has the volumes {', '.join(VOLUME_INPUTS.values())}. Add them or the cohort's folder, "
                "or choose other --features or another --method, such as 'age'."
            )
    if features := sorted(names - DEFINITIONS.keys()):
        rows &= np.isnan(patients.columns(features).values).mean(axis=1) <= 0.5
    left_out(tell, "for want of volumes or features", patients.ids[~rows].tolist())
    if spare := [name for name in patients.names if not any(name in each for each in (names, DEFINITIONS, CATALOGUE))]:
        tell(f"Columns not used, since they are not among the --features: {', '.join(spare)}.")
    if (deaths := patients.died[rows].sum()) < (fewest := FEWEST_DEATHS * FOLDS // (FOLDS - 1) + 1):
        raise InputError(f"Too few patients: {deaths} with a known day of death, and at least {fewest} are needed.")
    return patients.rows(rows)


def chosen_by_a_paper(names: Sequence[str], patients: Patients) -> bool:
    """Whether these are a paper's selection, and the patients may be among those that it was made on."""
    return set(names) in (set(SUTER_30), set(ISLAM_50)) and any(
        id.casefold().startswith("brats") for id in patients.ids
    )


def definition_of(name: str) -> Definition:
    if entry := CATALOGUE.get(name):
        return Definition(entry.title, entry.feature.unit, entry.feature.meaning)
    if name in DEEP_FEATURES:
        return Definition(name, "", "An activation in a dense layer of the CNN that is stored with the model")
    return DEFINITIONS.get(name) or Definition(name, "", "A column of the training table")


def _inputs(features: str, patients: Patients, tell: Tell) -> tuple[str, ...]:
    if features == "all":
        plain = ["age", *OPTIONAL_INPUTS, *VOLUME_INPUTS.values(), *(n for n in patients.names if n not in DEFINITIONS)]
        known = ~np.isnan(patients.columns(plain).values)
        names = [name for name, some in zip(plain, known.any(axis=0), strict=True) if some]
        return tuple(name for name in names if not _copies_outcome(name, patients, tell))
    asked = [part.strip() for part in features.split(",")]
    names = list(dict.fromkeys(name for part in asked for name in _SETS.get(part, (part,))))
    if missing := sorted(set(names) - set(patients.names)):
        more = f" and {len(missing) - 1} more" if missing[1:] else ""
        raise InputError(
            f"The patients lack the feature '{missing[0]}'{more}. A cohort's folder gives all of the sets."
        )
    return tuple(names)


def _copies_outcome(name: str, patients: Patients, tell: Tell) -> bool:
    values = patients.values[:, patients.names.index(name)]
    known = ~np.isnan(values)
    if name in DEFINITIONS or known.sum() < FEWEST_DEATHS:
        return False
    copies = abs(spearman(values[known], patients.days[known])) > _COPY_OF_OUTCOME
    if copies:
        tell(f"The column '{name}' is not used: it repeats the survival.")
    return copies
