"""Open a patient: intake, with the choices that the user makes now or made before."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, Study, StudyNumber
from brats_viewer.features.atlas.pose import find_pose
from brats_viewer.intake.first_look import FirstLook
from brats_viewer.intake.identify.assign import LEFT_OUT, NO_CHOICE, Choice, UnsureOfSequences
from brats_viewer.intake.identify.examinations import SeveralStudies, choose_study, examinations_in
from brats_viewer.intake.identify.survey import signature, survey
from brats_viewer.intake.study import StudyBuilder
from brats_viewer.pacs import cache
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.store.alignment import stored_alignment
from brats_viewer.store.catalogue import StoredCase, find_case
from brats_viewer.store.choices import Remembered, recall, remember


def load_study(
    patient: Path | str,
    choice: Choice = NO_CHOICE,
    progress: Progress = no_progress,
    *,
    needs_t1c: bool = False,
    stopwatch: Stopwatch | None = None,
    call: Caller = call_here,
    device: str = "cpu",
    show: Callable[[FirstLook], None] | None = None,
) -> Study:
    """Read, identify and prepare the scans in a folder or zip.

    `call` strips any skull, on `device`. `show` is given a raw study's scans as soon as they are read.
    Raises `InputError` when they cannot be used: `SeveralStudies` or `UnsureOfSequences` where a `choice` would help.
    """
    stopwatch = stopwatch or Stopwatch()
    with stopwatch.timing("read"):
        found = survey(patient, progress)
        visit, series = choose_study(found, choice.study)
    builder = StudyBuilder(
        found, visit, series, needs_t1c, progress, stopwatch, call, stored_alignment, choice.adjustments, device, show
    )
    study = _build(builder, choice)
    with stopwatch.timing("preprocess"):
        pose = find_pose(study)
    return replace(study, number=choice.study, pose=pose, warnings=(*filter(None, [pose.warning]), *study.warnings))


def load_stored_study(stored: StoredCase, progress: Progress = no_progress, call: Caller = call_here) -> Study:
    """The very scans of the case `stored`, though its folder may hold other studies and other series.

    Raises `InputError` when they are no longer there. Those that have left the PACS cache are fetched again.
    """
    if stored.folder is None:
        raise InputError("This stored case is damaged, or from a newer release, so it does not tell whose it is.")
    cache.restore(stored.folder, progress)
    if not stored.folder.exists():
        raise InputError(f"{stored.folder} is no longer there. Open the scans where they are now, to find this case.")
    first_error = None
    for choice in _choices_for(stored, stored.folder, progress):
        try:
            study = load_study(stored.folder, choice, progress, call=call)
        except InputError as error:
            first_error = first_error or (None if choice.sequences else error)
        else:
            if find_case(study).key == stored.key:
                return study
    if first_error and not isinstance(first_error, SeveralStudies):
        raise InputError(f"The scans of this stored case cannot be opened. {first_error}") from first_error
    raise InputError(
        f"The scans in {stored.folder} are no longer those of this stored case, or are assigned differently now. "
        "The case stays stored."
    )


def load_realigned(
    study: Study, adjustments: Mapping[Sequence, Adjustment], progress: Progress = no_progress, call: Caller = call_here
) -> Study:
    """The scans of `study` again, with the reader's `adjustments`. Raises `InputError` when they have changed."""
    same_series = {sequence: study.series.get(sequence, LEFT_OUT) for sequence in Sequence}
    for sequences in ({}, same_series):
        with suppress(InputError):
            again = load_study(
                study.folder, Choice(study.number, sequences, adjustments=adjustments), progress, call=call
            )
            if again.fingerprint == study.fingerprint:
                return again
    raise InputError(f"The scans in {study.folder} have moved or changed, or the alignment leaves too little of one.")


def _choices_for(stored: StoredCase, folder: Path, progress: Progress) -> Iterator[Choice]:
    """The likeliest first. Older formats kept no study number or series, and numbers shift as a folder grows."""
    as_stored = {sequence: stored.series.get(sequence, LEFT_OUT) for sequence in Sequence}

    def of_study(number: StudyNumber) -> list[Choice]:
        return [Choice(number), Choice(number, as_stored)] if stored.series else [Choice(number)]

    yield from of_study(stored.study_number)
    found = survey(folder, progress)
    for number in range(1, len(examinations_in(found)) + 1):
        if number != stored.study_number:
            yield from of_study(number)
        if not stored.series and (earlier := recall(signature(choose_study(found, number)[1]))):
            yield Choice(number, earlier.sequences)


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
