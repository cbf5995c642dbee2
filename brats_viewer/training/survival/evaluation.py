"""Score recipes on patients that their fits have not seen."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from brats_viewer.runtime.pool import in_processes
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.survival.curves import class_index, class_shares
from brats_viewer.training.survival.fitting import Candidates, Chosen, SurvivalRecipe, choose_inputs, fit_predictor
from brats_viewer.training.survival.folds import stratified_folds
from brats_viewer.training.survival.metrics import METRICS, scores
from brats_viewer.training.survival.observed import curves_by_class
from brats_viewer.training.survival.patients import Patients

FOLDS = 5
_BOOTSTRAPS = 200


class Protocol(NamedTuple):
    """`parts` is (repeats, patients): the fold or cohort, named in `cohorts` if it is one, that each is held out in."""

    title: str
    parts: np.ndarray
    cohorts: tuple[str, ...] = ()

    def held_out(self, repeat: int) -> list[np.ndarray]:
        return [np.flatnonzero(self.parts[repeat] == part) for part in range(self.parts.max() + 1)]


class Figure(NamedTuple):
    """The mean and deviation over folds or cohorts, and the mean's 95% interval."""

    mean: float
    deviation: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    """`days`, `risk` and `classes` are (repeats, patients), and `probabilities` has the classes as a third axis."""

    recipe: SurvivalRecipe
    protocol: Protocol
    patients: Patients
    days: np.ndarray
    risk: np.ndarray
    classes: np.ndarray
    probabilities: np.ndarray

    @cached_property
    def by_part(self) -> dict[str, np.ndarray]:
        """Each metric in every fold or cohort."""
        table = [self._scores(r, rows) for r in range(len(self.days)) for rows in self.protocol.held_out(r)]
        return dict(zip(METRICS, np.transpose(table), strict=True))

    def mean(self, metric: str) -> float:
        return float(_mean(self.by_part[metric]))

    def figure(self, metric: str, less: "Evaluation | None" = None) -> Figure:
        """With `less`, of the difference between the two on the same patients."""
        parts, draws = self.by_part[metric], self._draws[metric]
        if less:
            parts, draws = parts - less.by_part[metric], draws - less._draws[metric]
        with warnings.catch_warnings(action="ignore"):
            return Figure(*map(float, (np.nanmean(parts), np.nanstd(parts), *np.nanpercentile(draws, [2.5, 97.5]))))

    @cached_property
    def _draws(self) -> dict[str, np.ndarray]:
        """A bootstrap of patients within their parts; the folds of repeats are no independent samples."""
        random, repeats = np.random.default_rng(0), [draw % len(self.days) for draw in range(_BOOTSTRAPS)]
        draws = [
            _mean([self._scores(repeat, random.choice(rows, len(rows))) for rows in self.protocol.held_out(repeat)])
            for repeat in repeats
        ]
        return dict(zip(METRICS, np.transpose(draws), strict=True))

    def _scores(self, repeat: int, rows: np.ndarray) -> np.ndarray:
        predicted = (each[repeat, rows] for each in (self.days, self.risk, self.classes, self.probabilities))
        return scores(self.patients.rows(rows), *predicted)


def cross_validation(patients: Patients, repeats: int, seed: int) -> Protocol:
    seeds = np.random.SeedSequence(seed).generate_state(repeats).tolist()
    parts = np.array([stratified_folds(patients, FOLDS, each) for each in seeds])
    return Protocol(f"{repeats} × stratified five-fold cross-validation", parts)


def cohorts_left_out(patients: Patients) -> Protocol | None:
    """None for a single cohort."""
    names, parts = np.unique(patients.cohorts, return_inverse=True)
    return Protocol("Each cohort left out in turn", parts[None], tuple(names.tolist())) if len(names) > 1 else None


def evaluate(
    recipes: Sequence[SurvivalRecipe],
    patients: Patients,
    protocol: Protocol,
    seed: int = 0,
    jobs: int = 1,
    progress: Progress = no_progress,
) -> list[Evaluation]:
    """All recipes meet the same folds. `jobs` is the number of processes."""
    early = {r.candidates for r in recipes if r.candidates.first}
    chosen_first = {candidates: choose_inputs(candidates, patients, seed) for candidates in early}
    splits = [(repeat, rows) for repeat in range(len(protocol.parts)) for rows in protocol.held_out(repeat)]
    tasks = [(recipes, patients, rows, chosen_first, seed + number) for number, (_, rows) in enumerate(splits)]
    columns = np.empty((len(recipes), *protocol.parts.shape, 5))
    for done, ((repeat, rows), predicted) in enumerate(
        zip(splits, in_processes(_predict_held_out, tasks, jobs), strict=True), 1
    ):
        columns[:, repeat, rows] = predicted
        progress(protocol.title, done / len(splits))
    outcomes = Patients(patients.ids, (), patients.values[:, :0], patients.days, patients.died, patients.cohorts)
    return [_evaluation(recipe, protocol, outcomes, own) for recipe, own in zip(recipes, columns, strict=True)]


def _predict_held_out(
    recipes: Sequence[SurvivalRecipe],
    patients: Patients,
    rows: np.ndarray,
    chosen_first: dict[Candidates, Chosen],
    seed: int,
) -> np.ndarray:
    """(recipes, rows, 5): days, risk, and the three probabilities or NaN for a method that has none."""
    training, held_out = patients.rows(np.setdiff1d(np.arange(len(patients)), rows)), patients.rows(rows)
    chosen, predictions = dict(chosen_first), []
    for method, candidates, _ in recipes:
        if candidates not in chosen:
            chosen[candidates] = choose_inputs(candidates, training, seed)
        predictor = fit_predictor(method, chosen[candidates], training, seed)
        days, risk, curves = predictor.predict(
            held_out.columns(predictor.inputs).values, predictor.convolved(held_out.images)
        )
        shares = np.full((len(rows), 3), np.nan) if curves is None else class_shares(curves)
        predictions.append(np.column_stack([days, risk, shares]))
    return np.array(predictions)


def _evaluation(recipe: SurvivalRecipe, protocol: Protocol, patients: Patients, columns: np.ndarray) -> Evaluation:
    """The class is the most probable one.

    A method without probabilities is scored by its own class, as in the papers. It gets them from how those fared
    whom it gave that class in the other parts.
    """
    days, risk, probabilities = columns[..., 0], columns[..., 1], columns[..., 2:]
    if not np.isnan(probabilities).any():
        return Evaluation(recipe, protocol, patients, days, risk, probabilities.argmax(axis=-1), probabilities)
    for repeat in range(len(days)):
        for rows in protocol.held_out(repeat):
            others = np.setdiff1d(np.arange(len(patients)), rows)
            curves = curves_by_class(days[repeat, others], patients.days[others], patients.died[others])
            probabilities[repeat, rows] = class_shares(curves)[class_index(days[repeat, rows])]
    return Evaluation(recipe, protocol, patients, days, risk, class_index(days), probabilities)


def _mean(rows: Sequence | np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # a metric that no part could score stays NaN
        return np.nanmean(rows, axis=0)
