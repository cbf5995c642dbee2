"""Choose the series for each sequence; or say that the user has to."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, StudyNumber
from brats_viewer.intake.formats import EXTENSION
from brats_viewer.intake.identify import naming
from brats_viewer.intake.identify.file_series import series_in_file, stem_of
from brats_viewer.intake.identify.series import Series, Visit, list_series
from brats_viewer.intake.identify.survey import survey

LEFT_OUT = "none"
_CLEARLY_FINER = 1.5

Assignment = dict[Sequence, Series]


@dataclass(frozen=True)
class Choice:
    """What the user has settled. `sequences` holds a series' key, a path, or `LEFT_OUT`.

    The sequences are remembered. A `binding` choice holds from then on; another only where intake would ask.
    """

    study: StudyNumber = None
    sequences: Mapping[Sequence, str] = field(default_factory=dict)
    binding: bool = False


NO_CHOICE = Choice()


def choice_of(study: StudyNumber, *series: Path | str | None) -> Choice:
    """From the command line's options: `series` are for T1, T1c, T2 and FLAIR."""
    return Choice(study, {s: str(each) for s, each in zip(Sequence, series, strict=True) if each is not None})


class UnsureOfSequences(InputError):
    """`suggestion` is the best assignment so far among `series`."""

    def __init__(self, cause: str, series: list[Series], suggestion: Assignment) -> None:
        self.cause, self.series, self.suggestion = cause, series, suggestion
        super().__init__(f"{cause} Assign the sequences with --t1, --t1c, --t2 and --flair, from:{list_series(series)}")


def assign(series: list[Series], chosen: Assignment, settled: set[Sequence]) -> Assignment:
    """Fill in what is not `settled`. Raises `UnsureOfSequences` when names and headers leave a doubt."""
    assignment, doubts = dict(chosen), []
    free = [each for each in series if each not in chosen.values() and not each.set_aside]
    for sequence in Sequence:
        candidates = _without_twins([each for each in free if each.guess is sequence])
        if sequence not in settled and candidates:
            best = _clearly_best(candidates)
            assignment[sequence] = best or candidates[0]
            if best is None:
                doubts.append(f"More than one series could be the {sequence.title}.")
    missing = [sequence for sequence in Sequence if sequence not in assignment and sequence not in settled]
    if missing and any(each.guess is None and each.grid for each in free):
        doubts.append(f"No series is recognisably the {' or '.join(sequence.title for sequence in missing)}.")
    if Sequence.T1C in missing and len(_without_twins([each for each in free if each.guess is Sequence.T1])) > 1:
        doubts.append("No T1 is marked as made after contrast.")
    if doubts or not assignment:
        raise UnsureOfSequences(" ".join(doubts) or "No sequence is assigned.", series, assignment)
    return {sequence: assignment[sequence] for sequence in Sequence if sequence in assignment}


def look_up(wanted: Mapping[Sequence, str], series: list[Series], visit: Visit, place: Path) -> Assignment:
    chosen = {}
    for sequence, text in wanted.items():
        if text.casefold() == LEFT_OUT:
            continue
        matches = [each for each in series if text in (each.key, each.title)] or _at_path(text, series, place)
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
    paths = [(place / text).resolve(), Path(text).expanduser().resolve()]
    if within := [each for each in series if (place / each.location).resolve() in paths]:
        return within
    path = next((path for path in paths if path.exists()), None)
    if path is None:
        return []
    outside = series_in_file(path.name, path) if EXTENSION.search(path.name) and path.is_file() else survey(path).series
    return [replace(each, key=str(path)) for each in outside]


def _without_twins(candidates: list[Series]) -> list[Series]:
    """The public collections keep a bias-corrected or unstripped copy beside a scan."""
    stems = {naming.words_of(stem_of(Path(each.key).name)): each for each in candidates}
    twins = [
        stems[f"{stem} {ending}"] for stem in stems for ending in ("bias", "unstripped") if f"{stem} {ending}" in stems
    ]
    return [each for each in candidates if each not in twins]


def _clearly_best(candidates: list[Series]) -> Series | None:
    """The one with much the finest voxels, or of the finest the only axial one."""
    grids = {each: each.grid for each in candidates if each.grid}
    if len(candidates) == 1 or len(grids) < len(candidates):
        return candidates[0] if len(candidates) == 1 else None
    finest_mm3 = min(grid.voxel_mm3 for grid in grids.values())
    fine = [each for each, grid in grids.items() if grid.voxel_mm3 < _CLEARLY_FINER * finest_mm3]
    axial = [each for each in fine if np.abs(grids[each].affine[:3, grids[each].spacing_mm.argmax()]).argmax() == 2]
    thick = all(grids[each].spacing_mm.max() > 2 for each in fine)
    return fine[0] if len(fine) == 1 else axial[0] if len(axial) == 1 and thick else None
