"""A fitted survival model with what is known about it, and what it says about a patient."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from brats_viewer.survival.curves import DAYS
from brats_viewer.survival.inputs import OPTIONAL_INPUTS, Definition
from brats_viewer.survival.predictor import DEEP_FEATURES, Predictor

FULL_COHORT = 100
"""A model that learnt from fewer patients only demonstrates its method."""


@dataclass(frozen=True)
class Validation:
    """How it scored in left-out cohorts, or else in cross-validation; each pair is the model's and age alone's.

    `optimistic` is set when a paper chose its features on some of the same patients. `accuracy` is None for a
    Cox model of the first format, whose accuracy was of the median's class and not of the most probable one.
    """

    other_cohorts: bool
    optimistic: bool
    accuracy: tuple[float, float] | None
    concordance: tuple[float, float]


@dataclass(frozen=True, eq=False)
class SurvivalCard:
    """`ranges` are the least and greatest age and volumes among the training patients."""

    title: str
    method: str
    patients: int
    validation: Validation
    definitions: dict[str, Definition]
    ranges: dict[str, tuple[float, float]]

    @property
    def demonstration(self) -> bool:
        return self.patients < FULL_COHORT


@dataclass(frozen=True, eq=False)
class Model:
    """A method without curves of its own gets `class_curves`: how the patients fared whom it gave each class."""

    card: SurvivalCard
    predictor: Predictor
    cohort_curve: np.ndarray
    class_curves: np.ndarray
    name: str = ""

    @cached_property
    def follow_up_days(self) -> float:
        """Its curves say nothing after its patients' last death, unless nobody was left by then."""
        return DAYS[-1] if self.cohort_curve[-1] == 0 else DAYS[self.cohort_curve.argmin()]

    @cached_property
    def shrunk_inputs(self) -> list[str]:
        """Those whose effect was cut down, because only one of its cohorts could show it."""
        return [
            self.predictor.inputs[column] for column in np.flatnonzero(self.predictor.fit.weights.get("shrunk", ()))
        ]

    @cached_property
    def measured_inputs(self) -> list[str]:
        """Those that a patient is expected to have."""
        return [name for name in self.predictor.inputs if name not in (*OPTIONAL_INPUTS, *DEEP_FEATURES)]


@dataclass(frozen=True)
class Driver:
    """`days` is how far the median lies from that with a typical value; None where only the direction is known."""

    cause: str
    lengthens: bool
    days: int | None


@dataclass(frozen=True)
class SurvivalEstimate:
    """The class is the most probable one. `alive` is the chance of being alive after each of `MILESTONE_MONTHS`.

    Half of such patients die between the two `quartile_days`; whatever lies beyond the follow-up is None.
    `curve` is the probability of being alive at `curves.DAYS`. `diagnosed` is whether the user said that this is a
    glioblastoma, and `untested` has this patient's findings whose effect the model holds back.
    """

    survival_class: str
    median_days: int | None
    quartile_days: tuple[int | None, int | None]
    probabilities: dict[str, float]
    alive: dict[int, float | None]
    diagnosed: bool
    untested: tuple[str, ...]
    curve: np.ndarray = field(compare=False, repr=False)
    source: Model = field(compare=False, repr=False)
    drivers: tuple[Driver, ...] = ()

    @property
    def class_probability(self) -> float:
        return self.probabilities[self.survival_class]

    @property
    def model(self) -> str:
        return self.source.name

    @property
    def demonstration(self) -> bool:
        return self.source.card.demonstration
