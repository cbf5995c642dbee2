"""Names and headers propose an assignment, the images confirm it, and otherwise the user is asked."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, Study
from brats_viewer.intake.identify.assign import Assignment, UnsureOfSequences, assign, titles, unused
from brats_viewer.intake.identify.naming import named_contrast, weighting_of
from brats_viewer.intake.identify.ranking import clearly_best, in_the_running, is_made_from
from brats_viewer.intake.identify.series import Series
from brats_viewer.intake.identify.verify import Contrast, Evidence, Pair, examine

T1, T1C = Sequence.T1, Sequence.T1C
BY_IMAGES = "T1 and T1c told apart by the images"
FAINT = (
    "Contrast is faint or absent in the T1c: vessels and choroid plexus hardly enhance. "
    "Enhancing tumour may be underestimated, and where none is found it is withheld."
)


@dataclass(frozen=True)
class Identification:
    """Among `series`, the user has `settled` some sequences, and `chosen` a series for those not left out.

    `assemble` reads and prepares the scans of an assignment.
    """

    series: list[Series]
    chosen: Assignment
    settled: set[Sequence]
    assemble: Callable[[Assignment], Study]

    def study(self) -> Study:
        """Raises `UnsureOfSequences` on a doubt that the user has not settled."""
        if pair := self._pair_named_alike():
            return self._told_apart(pair)
        return self._as_proposed(self.settled)

    def _as_proposed(self, settled: set[Sequence]) -> Study:
        assignment = assign(self.series, self.chosen, settled)
        return self._confirmed(assignment, *self._examined(assignment))

    def _examined(self, assignment: Assignment) -> tuple[Study, Evidence | None]:
        study = self.assemble(assignment)
        box = study.brain_box
        images = {sequence: scan.array[box] for sequence, scan in study.scans.items()}
        return study, None if study.obstacle else examine(images, study.brain[box])

    def _t1_weighted(self, assignment: Assignment) -> list[Series]:
        """Those that `assignment` leaves over."""
        return [each for each in unused(self.series, assignment) if each.guess in (T1, T1C) and each.grid]

    def _pair_named_alike(self) -> Assignment | None:
        """A T1 and a T1c to try, where names and tags put every T1-weighted series on one side of the injection."""
        free = in_the_running(self._t1_weighted(self.chosen))
        open_sequences = [sequence for sequence in (T1, T1C) if sequence not in self.settled]
        guesses = {each.guess for each in free}
        if len(guesses) != 1 or guesses >= set(open_sequences):
            return None
        first = T1 if guesses == {T1} else T1C
        best = self.chosen.get(first) if first in self.settled else clearly_best(free)
        if best is None and len(free) == len(open_sequences) == 2:
            return dict(zip((T1, T1C), free, strict=True))
        second = clearly_best([each for each in free if each is not best])
        if best is None or second is None or _other(first) in self.settled:
            return None
        pair = {first: best, _other(first): second}
        # A wrong first try costs a second preparation, and a name is right more often than a tag.
        if len(open_sequences) == 2 and named_contrast(pair[T1].title) and not named_contrast(pair[T1C].title):
            return _exchanged(pair, {T1: T1C, T1C: T1})
        return pair

    def _told_apart(self, pair: Assignment) -> Study:
        assignment = assign(self.series, self.chosen | pair, self.settled | {T1, T1C})
        try:
            study, evidence = self._examined(assignment)
            if evidence and evidence.pair is Pair.SWAPPED and not self.settled & {T1, T1C}:
                assignment = _exchanged(assignment, {T1: T1C, T1C: T1})
                study, evidence = self._examined(assignment)
        except InputError:  # the series that was added on trial may be the one that cannot be read or aligned
            return self._as_proposed(self.settled)
        if evidence is None or evidence.misplaced.keys() & pair.keys():
            return self._as_proposed(self.settled)
        if (evidence.pair, evidence.contrast) == (Pair.AS_ASSIGNED, Contrast.CLEAR):
            study = replace(study, preparation=(BY_IMAGES, *study.preparation))
            return self._confirmed(assignment, study, evidence)
        all_plain = evidence.pair is Pair.BOTH_PLAIN or evidence.contrast is Contrast.NONE
        if all_plain and pair[T1C].guess is T1 and not self._t1_weighted(assignment):
            return self._as_proposed(self.settled | {T1C})
        return self._as_proposed(self.settled)

    def _confirmed(self, assignment: Assignment, study: Study, evidence: Evidence | None) -> Study:
        if evidence is None:
            return study
        if doubt := _doubt(assignment, evidence):
            if not self.settled >= set(doubt.sequences):
                cause = f"{doubt.cause} {_in_doubt(assignment, *doubt.sequences)}"
                raise UnsureOfSequences(cause, self.series, doubt.suggestion)
            study = _warned(study, f"{doubt.cause} The series were used as you assigned them.")
        if T1C not in assignment:
            return study
        if evidence.contrast is not Contrast.CLEAR:
            self._ask_if_another_may_be(T1C, assignment, "The T1c shows no clear contrast")
        if evidence.pair is Pair.SAME_SCAN:
            twice = "The T1 and the T1c are the same scan"
            self._ask_if_another_may_be(T1, assignment, twice)
            which = "with" if evidence.contrast is Contrast.CLEAR else "with no clear"
            study = _warned(_kept(study, T1, None), f"{twice}, {which} contrast. It is used once.")
        elif evidence.contrast is Contrast.NONE:
            study = _warned(study, "The series that was given as the T1c shows no contrast. It is used as the T1.")
        if evidence.contrast is Contrast.FAINT:
            return _warned(replace(study, has_faint_contrast=True), FAINT)
        return _kept(study, T1C, T1) if evidence.contrast is Contrast.NONE else study

    def _ask_if_another_may_be(self, sequence: Sequence, assignment: Assignment, cause: str) -> None:
        used = assignment[sequence]
        others = [each for each in self._t1_weighted(assignment) if not is_made_from(each, used) or each.guess is T1C]
        if others and sequence not in self.settled:
            cause = f"{cause}, and another series may be the {sequence.title}: {titles(others)}."
            cause = f"{cause} {_in_doubt(assignment, sequence)}"
            raise UnsureOfSequences(cause, self.series, assignment)


@dataclass(frozen=True)
class _Doubt:
    cause: str
    sequences: tuple[Sequence, ...]
    suggestion: Assignment


def _doubt(assignment: Assignment, evidence: Evidence) -> _Doubt | None:
    moves = _moves(assignment, evidence)
    if len(moves) == 2 and moves.keys() == set(moves.values()):
        first, second = moves
        cause = f"The {first.title} and the {second.title} look swapped in the images."
        return _Doubt(cause, tuple(moves), _exchanged(assignment, moves))
    if moves:
        causes = (f"The {old.title} looks more like a {new.title}." for old, new in evidence.misplaced.items())
        return _Doubt(" ".join(causes), tuple(moves), _exchanged(assignment, moves))
    if evidence.pair is Pair.UNRELATED:
        return _Doubt("The T1 and the T1c do not show tissue alike; one may be a subtraction.", (T1, T1C), assignment)
    if evidence.pair is Pair.BOTH_ENHANCED or (T1C not in assignment and evidence.contrast is Contrast.CLEAR):
        return _Doubt("The T1 looks made after contrast.", (T1,), _exchanged(assignment, {T1: T1C}))
    return None


def _moves(assignment: Assignment, evidence: Evidence) -> dict[Sequence, Sequence]:
    """Where each series that is out of place would go."""
    if not evidence.misplaced:
        return {T1: T1C, T1C: T1} if evidence.pair is Pair.SWAPPED else {}
    vacant = [sequence for sequence in Sequence if sequence in evidence.misplaced]
    vacant += [sequence for sequence in Sequence if sequence not in assignment]
    moves = {}
    for sequence, weighting in evidence.misplaced.items():
        moves[sequence] = next((each for each in vacant if weighting_of(each) is weighting), weighting)
        vacant = [each for each in vacant if each is not moves[sequence]]
    return moves


def _exchanged(assignment: Assignment, moves: dict[Sequence, Sequence]) -> Assignment:
    """A series whose new place is taken is left out."""
    staying = {sequence: series for sequence, series in assignment.items() if sequence not in moves}
    result = {target: assignment[source] for source, target in moves.items()} | staying
    return {sequence: result[sequence] for sequence in Sequence if sequence in result}


def _kept(study: Study, sequence: Sequence, kept_as: Sequence | None) -> Study:
    """With the scan of `sequence` under another name, or left out. The fingerprint stays, and so a stored case."""
    names = {old: new for old in study.scans if (new := kept_as if old is sequence else old)}
    scans = {new: study.scans[old] for old, new in names.items()}
    return replace(study, scans=scans, series={new: study.series[old] for old, new in names.items()})


def _warned(study: Study, warning: str) -> Study:
    return replace(study, warnings=(*study.warnings, warning))


def _in_doubt(assignment: Assignment, *sequences: Sequence) -> str:
    """For questions alone. A title can hold a patient's name, and warnings go into de-identified results."""
    return f"In doubt: {', '.join(f'{each.title} {titles([assignment[each]])}' for each in sequences)}."


def _other(sequence: Sequence) -> Sequence:
    return T1C if sequence is T1 else T1
