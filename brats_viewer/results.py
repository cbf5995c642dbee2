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
from brats_viewer.features.extract import Features, Measurements, measure
from brats_viewer.features.findings import Findings
from brats_viewer.features.paper_sets import AGE
from brats_viewer.survival.choice import SurvivalChoice
from brats_viewer.survival.estimate import Withheld, estimate_for
from brats_viewer.survival.model import SurvivalEstimate
from brats_viewer.worker import Caller, call_here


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
    def by_kind_ml(self) -> dict[str, float]:
        return {"added": self.added_ml, "removed": self.removed_ml, "relabelled": self.relabelled_ml}

    @property
    def total_ml(self) -> float:
        return round(self.added_ml + self.removed_ml + self.relabelled_ml, 3)


@dataclass(frozen=True, eq=False)
class Results:
    """`findings` have the reader's diameters where there are any; `measurements.findings` are the automatic ones."""

    snapshot: Snapshot
    volumes: TumourVolumes
    corrections: Corrections
    measurements: Measurements
    findings: Findings
    survival: SurvivalEstimate | Withheld

    @property
    def features(self) -> Features:
        return self.measurements.features

    def value_of(self, name: str) -> float | None:
        """A feature, or the age, which the papers count as one."""
        return self.snapshot.clinical.age_years if name == AGE else self.features[name]


def compute_results(
    snapshot: Snapshot,
    earlier: Results | None = None,
    progress: Progress = no_progress,
    stopwatch: Stopwatch | None = None,
    call: Caller = call_here,
) -> Results:
    """`earlier` results of the same study lend whatever has not changed since."""
    stopwatch, study, labels = stopwatch or Stopwatch(), snapshot.study, snapshot.labels
    with stopwatch.timing("features"):
        if earlier and earlier.snapshot.study is study and earlier.snapshot.revision == snapshot.revision:
            volumes, corrections, measurements = earlier.volumes, earlier.corrections, earlier.measurements
        else:
            volumes = TumourVolumes.from_counts(count_labels(labels)).as_seen(study.shows_oedema)
            corrections = Corrections.of(snapshot)
            measurements = measure(study, labels, earlier.measurements if earlier else None, progress, call)
        findings = measurements.findings.with_drawn(snapshot.drawn_diameters)
    with stopwatch.timing("survival"):
        features, choice = measurements.features, snapshot.survival_choice
        survival = estimate_for(study, snapshot.clinical, volumes, features, choice, labels=labels)
    return Results(snapshot, volumes, corrections, measurements, findings, survival)
