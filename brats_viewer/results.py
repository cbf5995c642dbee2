"""Everything that is computed from a mask, bound to the state that it was computed from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.diameters import Diameters
from brats_viewer.core.labels import TumourVolumes, count_labels
from brats_viewer.core.outline import Outline
from brats_viewer.core.progress import Progress, no_progress
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.stopwatch import Stopwatch
from brats_viewer.core.study import Study
from brats_viewer.features.extract import Features, extract_features
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.survival.estimate import Withheld, estimate_for
from brats_viewer.survival.model import SurvivalEstimate


@dataclass(frozen=True)
class SignOff:
    """`time` is ISO 8601 with the offset from UTC; `corrected_ml` is how much the reader had changed by then."""

    reader: str
    time: str
    corrected_ml: float


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A case at one moment. It never changes, so other threads can work on it while editing goes on."""

    study: Study
    labels: np.ndarray
    revision: int
    outline: Outline
    clinical: Clinical
    sign_off: SignOff | None
    remarks: Remarks
    drawn_diameters: tuple[Diameters, ...]
    survival_choice: SurvivalChoice

    @property
    def input_files(self) -> tuple[Path, ...]:
        """What no export may replace."""
        return (*self.study.input_files, *filter(None, [self.outline.path]))


@dataclass(frozen=True)
class Corrections:
    """How the mask differs from the outline that it started as."""

    added_ml: float
    removed_ml: float
    relabelled_ml: float

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        old, new = snapshot.outline.labels.full(snapshot.labels.shape), snapshot.labels
        changed = old != new
        added, removed = np.count_nonzero(old[changed] == 0), np.count_nonzero(new[changed] == 0)
        return cls(*(int(count) / 1000 for count in (added, removed, np.count_nonzero(changed) - added - removed)))

    @property
    def total_ml(self) -> float:
        return round(self.added_ml + self.removed_ml + self.relabelled_ml, 3)


@dataclass(frozen=True, eq=False)
class Results:
    snapshot: Snapshot
    volumes: TumourVolumes
    corrections: Corrections
    features: Features
    survival: SurvivalEstimate | Withheld


def compute_results(
    snapshot: Snapshot,
    earlier: Results | None = None,
    progress: Progress = no_progress,
    stopwatch: Stopwatch | None = None,
) -> Results:
    """`earlier` results lend their measurements when they are of the same mask."""
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.timing("features"):
        if earlier and earlier.snapshot.study is snapshot.study and earlier.snapshot.revision == snapshot.revision:
            volumes, corrections, features = earlier.volumes, earlier.corrections, earlier.features
        else:
            volumes = TumourVolumes.from_counts(count_labels(snapshot.labels)).as_seen(snapshot.study.shows_oedema)
            corrections = Corrections.of(snapshot)
            features = extract_features(snapshot.study, snapshot.labels, progress)
    with stopwatch.timing("survival"):
        survival = estimate_for(snapshot.study, snapshot.clinical, volumes, features, snapshot.survival_choice)
    return Results(snapshot, volumes, corrections, features, survival)
