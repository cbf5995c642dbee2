"""One patient's visits in one folder."""

import datetime
import re
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from brats_viewer.core.errors import InputError
from brats_viewer.intake.identify.examinations import Examination, examinations_in
from brats_viewer.intake.identify.naming import date_in_name, person_in_id
from brats_viewer.intake.identify.separation import are_different_patients
from brats_viewer.intake.identify.survey import survey
from brats_viewer.runtime.progress import Progress, no_progress

_FIRST_WORDS = frozenset({"baseline", "before", "first", "initial", "pre", "preop", "prior"})


class FoundVisit(NamedTuple):
    """`number` is for `Choice.study`, and None for the only one in `place`. `date` is None where nothing gives it."""

    place: Path
    number: int | None
    date: datetime.date | None
    title: str


class SeveralPatients(InputError):
    def __init__(self, place: Path) -> None:
        super().__init__(f"{place} holds more than one patient. Give each of one patient's visits by itself.")


def visits_in(path: Path | str, progress: Progress = no_progress) -> list[FoundVisit]:
    """The examinations at `path`: oldest first if all are dated, and otherwise by name.

    Raises `SeveralPatients` when their headers or ids say that they are not one patient's.
    """
    found = survey(path, progress)
    examinations = examinations_in(found)
    if any(_are_of_two_patients(*pair) for pair in combinations(examinations, 2)):
        raise SeveralPatients(found.place)
    if len(examinations) == 1:
        date = _date_of(examinations[0]) or date_in_name(found.place.name)
        return [FoundVisit(found.place, None, date, found.place.name)]
    visits = [
        FoundVisit(found.place, number, _date_of(each), str(each.visit)) for number, each in enumerate(examinations, 1)
    ]
    if all(visit.date for visit in visits):
        return sorted(visits, key=lambda visit: str(visit.date))
    return sorted(visits, key=lambda visit: (not _is_named_first(visit), _words(visit)))


def order_is_known(visits: list[FoundVisit]) -> bool:
    """Whether those that `visits_in` gave are surely oldest first: by their dates, or as their names count them."""
    if all(visit.date for visit in visits):
        return True
    if sum(map(_is_named_first, visits)) == 1:
        visits = visits[1:]
    names = list(map(_words, visits))
    if len(set(map(len, names))) > 1 or len(set(names)) < len(names):
        return False
    differing = [words for words in zip(*names, strict=True) if len(set(words)) > 1]
    return len(differing) <= 1 and all(word.isdigit() or len(word) == 1 for words in differing for word in words)


def _words(visit: FoundVisit) -> tuple[str, ...]:
    """Numbers are padded, so that 2 sorts before 10."""
    words = re.findall(r"\d+|[^\W\d_]+", visit.title.casefold())
    return tuple(word.zfill(12) if word.isdigit() else word for word in words)


def _is_named_first(visit: FoundVisit) -> bool:
    return not _FIRST_WORDS.isdisjoint(_words(visit))


def _date_of(examination: Examination) -> datetime.date | None:
    """From the headers, or else the name of the folder or the file."""
    return date_in_name(examination.visit.date) or date_in_name(examination.usable[0].location)


def _are_of_two_patients(first: Examination, second: Examination) -> bool:
    """A folder's name stands in for an id where the files give none, and says nothing of whose they are."""
    one, other = first.usable[0], second.usable[0]
    if one.dicom or other.dicom:
        return are_different_patients(one, other)
    ids = [
        each.visit.patient_id for each in (one, other) if each.visit.patient_id != Path(each.location).parent.as_posix()
    ]
    return len(set(map(person_in_id, ids)) - {""}) > 1
