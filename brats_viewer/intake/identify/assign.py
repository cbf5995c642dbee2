"""Choose the series for each sequence; or say that the user has to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, StudyNumber
from brats_viewer.intake.formats import EXTENSION, header_file
from brats_viewer.intake.identify.file_series import series_in_file
from brats_viewer.intake.identify.ranking import clearly_best, in_the_running, without_twins
from brats_viewer.intake.identify.series import Series, VisitIdentity, list_series
from brats_viewer.intake.identify.survey import survey

LEFT_OUT = "none"
_MOST_NAMED = 4

Assignment = dict[Sequence, Series]


@dataclass(frozen=True)
class Choice:
    """What the user has settled. `sequences` holds a series' key, a path, or `LEFT_OUT`.

    The sequences are remembered. A `binding` choice holds from then on; another only where intake would ask.
    `adjustments` accept or move sequences, in place of any that are stored with the case.
    """

    study: StudyNumber = None
    sequences: Mapping[Sequence, str] = field(default_factory=dict)
    binding: bool = False
    adjustments: Mapping[Sequence, Adjustment] = field(default_factory=dict)


NO_CHOICE = Choice()
Align = Mapping[str, Adjustment | str] | list[tuple[str, str]]


def choice_of(study: StudyNumber, *series: Path | str | None, align: Align | None = None) -> Choice:
    """From the command line's options: `series` are for T1, T1c, T2 and FLAIR, and `align` is by sequence."""
    adjustments = {}
    for name, given in dict(align or {}).items():
        try:
            sequence = Sequence(name.strip().casefold())
        except ValueError:
            raise InputError(f"'{name}' is not a sequence. Align t1, t2 or flair, as in flair=accept.") from None
        adjustments[sequence] = Adjustment.parse(given) if isinstance(given, str) else given
    sequences = {s: str(each) for s, each in zip(Sequence, series, strict=True) if each is not None}
    return Choice(study, sequences, adjustments=adjustments)


class UnsureOfSequences(InputError):
    """`suggestion` is the best assignment so far among `series`."""

    def __init__(self, cause: str, series: list[Series], suggestion: Assignment) -> None:
        self.cause, self.series, self.suggestion = cause, series, suggestion
        super().__init__(f"{cause} Assign the sequences with --t1, --t1c, --t2 and --flair, from:{list_series(series)}")


def assign(series: list[Series], chosen: Assignment, settled: set[Sequence]) -> Assignment:
    """Fill in what is not `settled`. Raises `UnsureOfSequences` when names and headers leave a doubt."""
    assignment, doubts = dict(chosen), []
    free = unused(series, chosen)
    for sequence in Sequence:
        candidates = in_the_running([each for each in free if each.guess is sequence])
        if sequence not in settled and candidates:
            best = clearly_best(candidates)
            assignment[sequence] = best or candidates[0]
            if best is None:
                doubts.append(f"More than one series could be the {sequence.title}: {titles(candidates)}.")
    missing = [sequence for sequence in Sequence if sequence not in assignment and sequence not in settled]
    if missing and any(each.guess is None and each.grid for each in free):
        doubts.append(f"No series is recognisably the {' or '.join(sequence.title for sequence in missing)}.")
    plain = in_the_running([each for each in free if each.guess is Sequence.T1])
    if Sequence.T1C in missing and len(plain) > 1:
        doubts.append(f"No T1 is marked as made after contrast: {titles(plain)}.")
    if doubts or not assignment:
        raise UnsureOfSequences(" ".join(doubts) or "No sequence is assigned.", series, assignment)
    return {sequence: assignment[sequence] for sequence in Sequence if sequence in assignment}


def unused(series: list[Series], assignment: Assignment) -> list[Series]:
    """Those of `series` that could still be added to `assignment`."""
    return [each for each in without_twins(series) if each not in assignment.values() and not each.set_aside]


def titles(series: list[Series]) -> str:
    more = ", ..." if len(series) > _MOST_NAMED else ""
    return ", ".join(f"'{each.title}'" for each in series[:_MOST_NAMED]) + more


def look_up(wanted: Mapping[Sequence, str], series: list[Series], visit: VisitIdentity, place: Path) -> Assignment:
    chosen = {}
    for sequence, text in wanted.items():
        if text.casefold() == LEFT_OUT:
            continue
        matches = [each for each in series if text in (each.key, each.title)] or _at_path(text, series, place)
        # A series' folder may also hold its Dixon siblings or a copy.
        matches = [each for each in matches if not each.set_aside] or matches
        if len(matches) != 1:
            fault = "more than one series" if matches else "no series of this study"
            raise InputError(f"--{sequence.value} {text} names {fault}. There are:{list_series(series)}")
        if matches[0].visit.is_of_another_patient(visit):
            raise InputError(f"--{sequence.value} {text} is of {matches[0].visit}, not {visit}. They are never mixed.")
        chosen[sequence] = matches[0]
    if len({each.key for each in chosen.values()}) < len(chosen):
        raise InputError("One series is assigned to two sequences.")
    return chosen


def _at_path(text: str, series: list[Series], place: Path) -> list[Series]:
    """A file or a DICOM folder: within `place`, from the working folder, or anywhere else."""
    paths = [header_file(path.resolve()) for path in (place / text, Path(text).expanduser())]
    if within := [each for each in series if (place / each.location).resolve() in paths]:
        return within
    path = next((path for path in paths if path.exists()), None)
    if path is None:
        return []
    outside = series_in_file(path.name, path) if EXTENSION.search(path.name) and path.is_file() else survey(path).series
    return [replace(each, key=str(path)) for each in outside]
