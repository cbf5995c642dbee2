"""Everything that is computed from a mask, bound to the state that it was computed from."""

from dataclasses import dataclass, replace

from brats_viewer.case.signed_numbers import SignedNumbers
from brats_viewer.case.snapshot import Corrections, Snapshot
from brats_viewer.case.surgery import UNTIL_ANSWERED, surgery_question
from brats_viewer.core.labels import TumourVolumes, count_labels
from brats_viewer.features.extract import Features, Measurements, measure
from brats_viewer.features.lesions.findings import Findings
from brats_viewer.features.paper_sets import AGE
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.survival.estimate import Withheld, estimate_for
from brats_viewer.survival.model import SurvivalEstimate


@dataclass(frozen=True, eq=False)
class Results:
    """`findings` have the targets and the reader's names and lines; `measurements.findings` have none of those."""

    snapshot: Snapshot
    volumes: TumourVolumes
    corrections: Corrections
    measurements: Measurements
    findings: Findings
    survival: SurvivalEstimate | Withheld
    surgery_question: str | None

    @property
    def features(self) -> Features:
        return self.measurements.features

    @property
    def numbers(self) -> SignedNumbers:
        """What a sign-off would freeze now."""
        return SignedNumbers.of(self.volumes, self.findings, self.snapshot.segmentation.model_sha256)

    @property
    def numbers_are_signed(self) -> bool:
        """Whether there is a sign-off, and the numbers that it froze are these."""
        signed = self.snapshot.sign_off.numbers if self.snapshot.sign_off else None
        return signed is not None and signed.agree_with(self.numbers)

    def value_of(self, name: str) -> float | None:
        """A feature, or the age, which the papers count as one."""
        return self.snapshot.clinical.age_years if name == AGE else self.features[name]


def volumes_of(snapshot: Snapshot, findings: Findings) -> TumourVolumes:
    """As far as the scans of `snapshot` show them. Its `findings` tell whether the tumour is cut off."""
    outlined = TumourVolumes.from_counts(count_labels(snapshot.labels))
    volumes = snapshot.study.volumes_seen(outlined, snapshot.segmentation.is_undivided)
    return replace(volumes, at_least=findings.cut_off)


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
        if earlier and earlier.snapshot.has_same_lesions_as(snapshot):
            volumes, corrections, measurements = earlier.volumes, earlier.corrections, earlier.measurements
        else:
            corrections = Corrections.of(snapshot)
            measurements = measure(
                study,
                labels,
                earlier.measurements if earlier else None,
                progress,
                call,
                snapshot.lesion_edits.regrouping,
                snapshot.known_lesions,
                snapshot.segmentation.is_undivided,
            )
            volumes = volumes_of(snapshot, measurements.findings)
        findings = measurements.findings.as_edited(snapshot.lesion_edits)
    with stopwatch.timing("survival"):
        features, choice = measurements.features, snapshot.survival_choice
        survival = estimate_for(study, snapshot.clinical, volumes, features, choice, labels=labels, call=call)
        question = surgery_question(snapshot, volumes)
        if question and not choice.hidden:
            survival = Withheld(UNTIL_ANSWERED)
    return Results(snapshot, volumes, corrections, measurements, findings, survival, question)
