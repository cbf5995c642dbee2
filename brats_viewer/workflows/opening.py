"""Open a patient: intake, with the choices that the user makes now or made before."""

from dataclasses import replace
from pathlib import Path

from brats_viewer.core.study import Study
from brats_viewer.intake.identify.assign import NO_CHOICE, Choice, UnsureOfSequences
from brats_viewer.intake.identify.examinations import choose_study
from brats_viewer.intake.identify.survey import signature, survey
from brats_viewer.intake.study import StudyBuilder
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.store.alignment import stored_alignment
from brats_viewer.store.choices import Remembered, recall, remember


def load_study(
    patient: Path | str,
    choice: Choice = NO_CHOICE,
    progress: Progress = no_progress,
    *,
    needs_t1c: bool = False,
    stopwatch: Stopwatch | None = None,
    call: Caller = call_here,
) -> Study:
    """Read, identify and prepare the scans in a folder or zip.

    Raises `InputError` when they cannot be used: `SeveralStudies` or `UnsureOfSequences` where a `choice` would help.
    """
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.timing("read"):
        found = survey(patient, progress)
        visit, series = choose_study(found, choice.study)
    builder = StudyBuilder(found, visit, series, needs_t1c, progress, stopwatch, call, stored_alignment)
    return replace(_build(builder, choice), number=choice.study)


def _build(builder: StudyBuilder, choice: Choice) -> Study:
    key = signature(builder.series)
    earlier = recall(key)
    if choice.sequences:
        study = builder.build(choice.sequences)
        if choice.binding or not (earlier and earlier.binding):
            remember(key, Remembered(dict(choice.sequences), choice.binding))
        return study
    if not (earlier and earlier.binding):
        try:
            return builder.build({})
        except UnsureOfSequences:
            if earlier is None:
                raise
    study = builder.build(earlier.sequences)
    return replace(study, preparation=("sequences as you assigned them earlier", *study.preparation))
