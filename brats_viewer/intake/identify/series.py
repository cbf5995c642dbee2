"""A volume that might be one of the four sequences, known by its headers alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.study import Sequence
from brats_viewer.intake.identify.examination_tags import ExaminationTags
from brats_viewer.intake.image import Image

_MOST_LISTED = 30
MOST_PARTS = 8
"""A series of more volumes is raw diffusion or perfusion data, which is read by its maps."""


class VisitIdentity(NamedTuple):
    """Whose scans, and of when. Empty strings are not known; `date` may be any label of a time point."""

    patient_id: str = ""
    name: str = ""
    date: str = ""

    @property
    def folded(self) -> tuple[str, ...]:
        return tuple(part.casefold() for part in self)

    def is_part_of(self, other: "VisitIdentity") -> bool:
        """Whether it says nothing that `other` does not."""
        return all(mine in ("", theirs) for mine, theirs in zip(self.folded, other.folded, strict=True))

    def conflicts_with(self, other: "VisitIdentity") -> bool:
        return any(mine and theirs and mine != theirs for mine, theirs in zip(self.folded, other.folded, strict=True))

    def is_of_another_patient(self, other: "VisitIdentity") -> bool:
        return self._replace(date="").conflicts_with(other)

    def __repr__(self) -> str:
        """Stored choices of sequences are found by a hash of this very text."""
        return f"Visit(patient_id={self.patient_id!r}, name={self.name!r}, date={self.date!r})"

    def __str__(self) -> str:
        return ", ".join(filter(None, dict.fromkeys(self))) or "unnamed"


class Clues(NamedTuple):
    """What ranks a series among others of its weighting.

    It `is_certain` when its name or its timing fits that weighting alone. `derivation` is 0 for an original, 1 for
    what is marked as derived and 2 for a reformat. `timing_ms` are its repetition and echo times, where known.
    """

    is_certain: bool = True
    is_of_other_part: bool = False
    derivation: int = 0
    timing_ms: tuple[int, int] | None = None


class Kind(NamedTuple):
    """What names and headers propose: the fields of `Series` with the same names."""

    guess: Sequence | None
    set_aside: str | None
    clues: Clues


class Part(NamedTuple):
    """One volume of a series; `name` tells it from any others. The rest is there where DICOM gives it.

    `numbers` are those of its slices, in their stored order.
    """

    name: str
    read: Callable[[], Image]
    unit: str = ""
    numbers: tuple[int, ...] = ()
    thickness_mm: float | None = None


@dataclass(frozen=True, eq=False)
class Series:
    """`key` is what `--t1c` and the like take: a file's path within the folder, or a DICOM series' number.

    `set_aside` says why it is none of the four. `grid` is None when `read` is bound to fail, saying why.
    `preview` gives one slice from the middle as (row, column). `stamp` changes when the content is replaced.
    `parts` lists its volumes, for showing it as it was acquired.
    """

    key: str
    title: str
    visit: VisitIdentity
    guess: Sequence | None
    set_aside: str | None
    grid: Grid | None
    read: Callable[[], Image]
    preview: Callable[[], np.ndarray]
    stamp: object
    location: str
    clinical: Clinical = field(default_factory=Clinical)
    tags: ExaminationTags = field(default_factory=ExaminationTags)
    dicom: DicomSource | None = None
    clues: Clues = field(default_factory=Clues)
    parts: Callable[[], list[Part]] = list

    @property
    def summary(self) -> str:
        if self.set_aside or self.grid is None:
            return self.set_aside or "unreadable"
        return " × ".join(f"{spacing:.2g}" for spacing in self.grid.spacing_mm) + " mm"


def list_series(series: list[Series]) -> str:
    return listing([f"{each.title}  ({each.summary})" for each in series])


def listing(lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return "".join(f"\n  {line}" for line in [*lines[:_MOST_LISTED], *more])
