"""A case at one moment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from brats_viewer.case.signed_numbers import SignedNumbers
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.lesion_edits import Footprint, LesionEdits
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.survival.choice import SurvivalChoice


@dataclass(frozen=True)
class SignOff:
    """`time` is ISO 8601 with the offset from UTC; `corrected_ml` is how much the reader had changed by then.

    `numbers` is None for a sign-off stored by 0.2.0 or earlier, which kept none.
    """

    reader: str
    time: str
    corrected_ml: float
    numbers: SignedNumbers | None = None


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A case at one moment. It never changes, so other threads can work on it while editing goes on."""

    study: Study
    labels: np.ndarray
    revision: int
    segmentation: Segmentation
    clinical: Clinical
    sign_off: SignOff | None
    remarks: Remarks
    lesion_edits: LesionEdits
    known_lesions: tuple[Footprint, ...]
    survival_choice: SurvivalChoice
    sign_off_withdrawn: bool = False
    notes: tuple[str, ...] = ()

    def has_same_lesions_as(self, other: Self) -> bool:
        """Whether the two have one mask, divided alike."""
        same_mask = self.study is other.study and self.revision == other.revision
        return same_mask and self.lesion_edits.regrouping == other.lesion_edits.regrouping

    @property
    def input_files(self) -> tuple[Path, ...]:
        """What no export may replace."""
        return (*self.study.input_files, *filter(None, [self.segmentation.path]))


@dataclass(frozen=True)
class Corrections:
    """How the mask differs from the outline that it started as."""

    added_ml: float
    removed_ml: float
    relabelled_ml: float

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        old, new = snapshot.segmentation.labels.full(snapshot.labels.shape), snapshot.labels
        changed = old != new
        added, removed = np.count_nonzero(old[changed] == 0), np.count_nonzero(new[changed] == 0)
        return cls(*(int(count) / 1000 for count in (added, removed, np.count_nonzero(changed) - added - removed)))

    @property
    def by_kind_ml(self) -> dict[str, float]:
        return {"added": self.added_ml, "removed": self.removed_ml, "relabelled": self.relabelled_ml}

    @property
    def total_ml(self) -> float:
        return round(self.added_ml + self.removed_ml + self.relabelled_ml, 3)
