"""The patient above the visits: what the reader has linked, entered and signed."""

import datetime
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple, Self

import numpy as np

from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError

MOST_VISITS = 200
MOST_STEROIDS_MG = 100

Matrix = tuple[tuple[float, ...], ...]


def as_matrix(transform: np.ndarray) -> Matrix:
    return tuple(map(tuple, transform.tolist()))


_IDENTITY = as_matrix(np.eye(4))


class ResponseClass(StrEnum):
    """From the best to the worst."""

    CR = "CR"
    PR = "PR"
    MR = "MR"
    SD = "SD"
    PD = "PD"


class TreatmentKind(StrEnum):
    SURGERY = "surgery"
    BIOPSY = "biopsy"
    RADIOTHERAPY = "radiotherapy"
    DRUG = "drug"


@dataclass(frozen=True)
class Treatment:
    """`date` is the day of an operation, the last day of radiotherapy, or the first of a drug."""

    kind: TreatmentKind
    date: datetime.date
    name: str = ""

    def __post_init__(self) -> None:
        if len(self.name) > LONGEST_TEXT:
            raise InputError(f"A treatment's name can have at most {LONGEST_TEXT} characters.")


class Status(StrEnum):
    """The clinical status. `WORSE` is a clear decline with no cause but the tumour."""

    BETTER = "better"
    STABLE = "stable"
    WORSE = "worse"
    WORSE_OTHER_CAUSE = "worse-other-cause"


@dataclass(frozen=True)
class Condition:
    """What the outlines do not show of one visit. None was not entered.

    `steroids_mg` is dexamethasone, or its equivalent, a day. `progression_proved` says that growth lies outside the
    radiotherapy field or was shown by histology, so that it needs no confirmation.
    """

    steroids_mg: float | None = None
    status: Status | None = None
    leptomeningeal: bool = False
    progression_proved: bool = False

    def __post_init__(self) -> None:
        if self.steroids_mg is not None and not 0 <= self.steroids_mg <= MOST_STEROIDS_MG:
            raise InputError(
                f"A steroid dose of {self.steroids_mg:g} mg is not plausible. "
                f"Give dexamethasone in mg a day, 0 to {MOST_STEROIDS_MG}."
            )


class Method(StrEnum):
    """How the burden is measured."""

    PRODUCTS = "2d"
    VOLUME = "volume"


class Mode(StrEnum):
    """Which tumour is followed."""

    ENHANCING = "enhancing"
    NON_ENHANCING = "non-enhancing"
    MIXED = "mixed"


@dataclass(frozen=True)
class Criteria:
    """None leaves `mode` and `baseline`, a visit's key, to the program.

    With `always_confirm` progression needs confirmation at any time, as is advised under immunotherapy.
    """

    method: Method = Method.PRODUCTS
    mode: Mode | None = None
    baseline: str | None = None
    always_confirm: bool = False


@dataclass(frozen=True)
class SignedResponse:
    """The reader's class, which is None for "cannot be judged", and the proposal and `numbers` as they were then.

    `time` is ISO 8601 with the offset from UTC. `basis` changes with anything that the proposal rested on.
    """

    category: ResponseClass | None
    preliminary: bool
    reader: str
    time: str
    comment: str
    proposed: ResponseClass | None
    reasons: tuple[str, ...]
    numbers: Mapping[str, float | None]
    basis: str
    release: str


@dataclass(frozen=True)
class Visit:
    """`key` names its stored case. `to_patient` takes its RAS millimetres to the space that all visits share.

    `likeness` is how well its head matched when it was linked, and None for the visit that the others were linked to.
    """

    key: str
    date: datetime.date
    to_patient: Matrix = _IDENTITY
    likeness: float | None = None
    condition: Condition = Condition()
    signed: SignedResponse | None = None


class Sighting(NamedTuple):
    """A lesion at one visit, by the id that it has in that visit's case."""

    key: str
    lesion_id: int


@dataclass(frozen=True)
class Patient:
    """`visits` and `treatments` are kept oldest first.

    `matches` are the reader's corrections: each takes a lesion to the same one at an earlier visit, or to None if new.
    """

    visits: tuple[Visit, ...]
    treatments: tuple[Treatment, ...] = ()
    criteria: Criteria = Criteria()
    matches: Mapping[Sighting, Sighting | None] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        if len(self.visits) > MOST_VISITS:
            raise InputError(f"A patient can have at most {MOST_VISITS} visits.")
        if len({visit.date for visit in self.visits}) < len(self.visits):
            raise InputError("Two visits have the same date, so their order is unknown. Give each its own.")
        object.__setattr__(self, "visits", tuple(sorted(self.visits, key=lambda visit: visit.date)))
        treatments = sorted(dict.fromkeys(self.treatments), key=lambda treatment: treatment.date)
        object.__setattr__(self, "treatments", tuple(treatments))

    @property
    def keys(self) -> list[str]:
        return [visit.key for visit in self.visits]

    def visit(self, key: str) -> Visit:
        if key not in self.keys:
            raise InputError("That visit is no longer linked to this patient.")
        return self.visits[self.keys.index(key)]

    def transform(self, source: str, target: str) -> np.ndarray:
        """4x4, from the RAS millimetres of the visit with the key `source` to those of `target`."""
        return np.linalg.inv(self.visit(target).to_patient) @ np.array(self.visit(source).to_patient)

    def changing_visit(self, key: str, **changes: Any) -> Self:
        """With `changes` to the fields of that visit, such as its `date` or `condition`."""
        changed = replace(self.visit(key), **changes)
        return replace(self, visits=tuple(changed if visit.key == key else visit for visit in self.visits))

    def without_visit(self, key: str) -> Self:
        matches = {
            lesion: earlier
            for lesion, earlier in self.matches.items()
            if lesion.key != key and (earlier is None or earlier.key != key)
        }
        criteria = replace(self.criteria, baseline=None) if self.criteria.baseline == key else self.criteria
        visits = tuple(visit for visit in self.visits if visit.key != key)
        return replace(self, visits=visits, matches=matches, criteria=criteria)

    def matching(self, lesion: Sighting, earlier: Sighting | None) -> Self:
        """With the reader's word that `lesion` is the `earlier` one, or is new."""
        if earlier and self.visit(earlier.key).date >= self.visit(lesion.key).date:
            raise InputError("A lesion can only be matched with one of an earlier visit.")
        return replace(self, matches={**self.matches, lesion: earlier})

    def matching_automatically(self, lesion: Sighting) -> Self:
        return replace(self, matches={each: earlier for each, earlier in self.matches.items() if each != lesion})

    def joined_with(self, other: Self, other_to_own: np.ndarray) -> Self:
        """With all of `other`, whose shared space the 4x4 `other_to_own` takes to this one's."""
        added = [
            replace(visit, to_patient=as_matrix(other_to_own @ np.array(visit.to_patient)))
            for visit in other.visits
            if visit.key not in self.keys
        ]
        return replace(
            self,
            visits=(*self.visits, *added),
            treatments=self.treatments + other.treatments,
            criteria=other.criteria if self.criteria == Criteria() else self.criteria,
            matches={**other.matches, **self.matches},
        )
