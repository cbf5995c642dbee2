"""Sort series into examinations, and choose one or join several; or say that the user has to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import PurePosixPath

from brats_viewer.core.dicom_values import as_date
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Sequence, StudyNumber, reference_of
from brats_viewer.intake.identify.separation import Separation, are_different_patients
from brats_viewer.intake.identify.series import Series, VisitIdentity, list_series, listing
from brats_viewer.intake.identify.survey import Survey


@dataclass(frozen=True, eq=False)
class Examination:
    """One patient's series of one sitting: the `usable` ones, and in `series` also those that were set aside."""

    visit: VisitIdentity
    usable: list[Series]
    series: list[Series]

    def __str__(self) -> str:
        """With what tells it from another of the same date, or of none."""
        tags, start = self.usable[0].tags, _start(self.usable)
        folders = {PurePosixPath(each.location).parts[:1] for each in self.usable}
        folder = "".join(folders.pop()) if len(folders) == 1 and not self.visit.date and tags.study_uid else ""
        details = [
            str(self.visit),
            f"{start // 60:02}:{start % 60:02}" if start else "",
            f"born {tags.birth_date}" if tags.birth_date else "",
            f"aged {tags.age_years:g}" if tags.age_years and not self.visit.date else "",
            f"accession {tags.accession}" if tags.accession else "",
            f"in {folder}" if folder else "",
        ]
        held = [sequence.title for sequence in Sequence if any(each.guess is sequence for each in self.usable)]
        return f"{', '.join(filter(None, details))}  ({', '.join(held) or 'no sequence recognised'})"


class SeveralStudies(InputError):
    """`titles` describe the examinations in the order of their numbers. `joinable` are the pairs of one patient's."""

    def __init__(self, examinations: list[Examination]) -> None:
        numbered = dict(enumerate(examinations, 1))
        pairs = list(combinations(numbered, 2))
        self.titles = [str(each) for each in examinations]
        self.joinable = {(a, b) for a, b in pairs if _are_one_patients(numbered[a], numbered[b])}
        if len(self.joinable) < len(pairs):
            self.cause = "There is more than one patient here; they are never mixed."
        else:
            kind = "date" if len({each.visit.date for each in examinations} - {""}) > 1 else "examination"
            self.cause = f"There is more than one {kind} here; they are not mixed unless you join them."
        joining = ", or join one patient's with --study {},{}".format(*min(self.joinable)) if self.joinable else ""
        lines = [f"{number}  {each}" for number, each in numbered.items()]
        super().__init__(f"{self.cause} Choose one with --study NUMBER{joining}:{listing(lines)}")


def choose_study(found: Survey, number: StudyNumber) -> tuple[VisitIdentity, list[Series]]:
    """Whose scans and of when, with every series that may belong to them.

    `number` counts the examinations in `found` from 1. Several numbers join them; None stands for the only one.
    """
    examinations = examinations_in(found)
    if number is None and len(examinations) > 1:
        raise SeveralStudies(examinations)
    numbers = [1] if number is None else [number] if isinstance(number, int) else sorted(set(number))
    for each in numbers or [0]:
        if not 1 <= each <= len(examinations):
            raise InputError(f"There is no study {each}; there are {len(examinations)}.")
    for first, second in combinations(numbers, 2):
        if not _are_one_patients(examinations[first - 1], examinations[second - 1]):
            raise InputError(f"The studies {first} and {second} are of different patients. They are never mixed.")
    chosen = [examinations[each - 1] for each in numbers]
    series = {each for examination in chosen for each in examination.series}
    return _joined([each.visit for each in chosen]), [each for each in found.series if each in series]


def examinations_in(found: Survey) -> list[Examination]:
    """By patient, date and time. Raises `InputError` when there is none."""
    usable = [each for each in found.series if not each.set_aside]
    if not usable:
        raise InputError(f"None of the series here is a T1, T1c, T2 or FLAIR:{list_series(list(found.series))}")
    distinct = list({each.visit.folded: each.visit for each in usable}.values())
    # One that only says less than another, such as a file without a date, is no study of its own.
    visits = sorted(visit for visit in distinct if len(_saying_more(visit, distinct)) != 1)
    separation, examinations = Separation(found.series), []
    homes = {own: _homes_of(own, visits) for own in {each.visit for each in found.series}}
    for visit in visits:
        series = [each for each in found.series if visit in homes[each.visit]]
        sittings = _sittings([each for each in series if not each.set_aside], separation)
        for sitting in sittings:
            aside = [
                each for each in series if each.set_aside and (len(sittings) == 1 or _fits(each, sitting, separation))
            ]
            examinations.append(Examination(visit, sitting, sitting + aside))
    return examinations


def joining_warning(assignment: Mapping[Sequence, Series], found: Survey) -> str | None:
    """What to tell when the user's `assignment` spans examinations. Raises `InputError` when it spans patients.

    It holds no date, since de-identified results keep their warnings.
    """
    for (first, a), (second, b) in combinations(assignment.items(), 2):
        if are_different_patients(a, b):
            raise InputError(
                f"The {first.title} and the {second.title} are of different patients. They are never mixed."
            )
    separation = Separation(found.series)
    for anchor in (reference_of(assignment), *assignment):
        series = assignment[anchor]
        apart = {each: other for each, other in assignment.items() if separation.are_apart(series, other)}
        if apart:
            *others, last = (sequence.title for sequence in apart)
            named = f"{', '.join(others)} and {last}" if others else last
            return (
                f"The {anchor.title} is from another examination than the {named}{_interval(series, apart.values())}. "
                "They were joined as you chose; the tumour may have changed in between."
            )
    return None


def _saying_more(visit: VisitIdentity, visits: list[VisitIdentity]) -> list[VisitIdentity]:
    return [other for other in visits if other != visit and visit.is_part_of(other)]


def _homes_of(own: VisitIdentity, visits: list[VisitIdentity]) -> list[VisitIdentity]:
    """The one of `visits` that it is part of or, where there are several, the one that it equals."""
    homes = [visit for visit in visits if own.is_part_of(visit)]
    return homes if len(homes) == 1 else [visit for visit in homes if visit.folded == own.folded]


def _sittings(series: list[Series], separation: Separation) -> list[list[Series]]:
    """Groups in which no two are apart, earliest first. A series that fits several equally is put with none of them."""
    sittings: list[list[Series]] = []
    undecided: list[list[Series]] = []
    for each in sorted(series, key=lambda each: -sum(map(bool, each.tags))):
        homes = [sitting for sitting in sittings if _fits(each, sitting, separation)]
        own_uid = each.tags.study_uid
        homes = [home for home in homes if own_uid and any(other.tags.study_uid == own_uid for other in home)] or homes
        if not homes:
            sittings.append([each])
        elif len(homes) == 1:
            homes[0].append(each)
        elif home := next((group for group in undecided if _fits(each, group, separation)), None):
            home.append(each)
        else:
            undecided.append([each])
    return sorted(sittings, key=lambda sitting: (sitting[0].tags.age_years or 0, _start(sitting))) + undecided


def _fits(series: Series, sitting: list[Series], separation: Separation) -> bool:
    return not any(separation.are_apart(series, other) for other in sitting)


def _start(sitting: list[Series]) -> int:
    """In minutes since midnight; 0 is not known."""
    times = (each.tags.study_time or each.tags.acquisition_time or each.tags.series_time for each in sitting)
    return min(filter(None, times), default=0)


def _are_one_patients(first: Examination, second: Examination) -> bool:
    return not any(are_different_patients(a, b) for a, b in product(first.usable, second.usable))


def _joined(visits: list[VisitIdentity]) -> VisitIdentity:
    """It has a date only when they agree on it."""
    patient_id, name = max(visit.patient_id for visit in visits), max(visit.name for visit in visits)
    return VisitIdentity(patient_id, name, visits[0].date if len({visit.date for visit in visits}) == 1 else "")


def _interval(series: Series, others: Iterable[Series]) -> str:
    day, other_days = as_date(series.visit.date), [as_date(each.visit.date) for each in others]
    if day is None or None in other_days:
        return ""
    days = max(((day - other).days for other in other_days if other), key=abs)
    if days == 0:
        return " (on the same day)"
    return f" ({abs(days)} {'day' if abs(days) == 1 else 'days'} {'later' if days > 0 else 'earlier'})"
