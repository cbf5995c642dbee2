"""Visits that the reader could link with a study, and linking them so that it can be undone."""

import datetime
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from brats_viewer.case.patient import Patient
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study, StudyNumber
from brats_viewer.intake.identify.assign import Choice, UnsureOfSequences
from brats_viewer.intake.identify.naming import person_in_id
from brats_viewer.intake.study import FailedAlignment
from brats_viewer.intake.visits import FoundVisit, visits_in
from brats_viewer.runtime.progress import Progress
from brats_viewer.runtime.worker import Caller
from brats_viewer.store.catalogue import StoredCase, find_case, stored_cases
from brats_viewer.store.database import InUse, StoreError
from brats_viewer.store.journal import Journal
from brats_viewer.store.patients import locked, patient_of, write_patient
from brats_viewer.store.summaries import case_stamp
from brats_viewer.workflows.opening import load_stored_study, load_study
from brats_viewer.workflows.visits import date_of, link_visits, offered_priors

_LEAST_DAYS_APART = 4  # closer examinations may be the parts of one, which the reader can join


class Candidate(NamedTuple):
    """A study that may be another visit. `date` is None where nothing gives it, and `caution` is for the reader."""

    title: str
    date: datetime.date | None
    load: Callable[[Progress], Study]
    caution: str = ""


@dataclass
class Links:
    """The links that the reader confirmed together: the records `before` them, and the one `after`."""

    before: dict[str, Patient] = field(default_factory=dict)
    after: Patient | None = None

    def add(self, current: Study, date: datetime.date, other: Study, day: datetime.date, progress: Progress) -> str:
        """As `link_visits`, and it stores a case for `other`, so that its scans are found again. Returns its key."""
        key = find_case(other).key
        records = [each for each in (patient_of(find_case(current).key), patient_of(key)) if each]
        patient = link_visits(current, date, other, day, progress)
        self.before |= {each.id: each for each in records if not (self.after and each.id == self.after.id)}
        self.after = patient
        if case_stamp(key) is None:
            journal = Journal(other)
            with suppress(InUse):
                journal.begin()
            journal.close()
        return key

    def undo(self) -> None:
        """Put the records back. Raises `StoreError` when anything has been entered since."""
        if (after := self.after) is None:
            return
        with locked():
            if patient_of(after.keys[0]) != after:
                raise StoreError("The visits have been changed since. Unlink the visit instead.")
            for patient in ({after.id: replace(after, visits=())} | self.before).values():
                write_patient(patient)


def latest_visit(path: Path, progress: Progress) -> FoundVisit | None:
    """Of a folder whose examinations are plainly one patient's dated visits; otherwise None."""
    with suppress(InputError):
        found = visits_in(path, progress)
        dates = [visit.date for visit in found if visit.date]
        if len(dates) == len(found) and all((b - a).days >= _LEAST_DAYS_APART for a, b in pairwise(dates)):
            return found[-1]
    return None


def offered_visits(study: Study, progress: Progress, call: Caller) -> list[Candidate]:
    """The stored cases of the same patient and the other visits in the folder of `study` that it is not linked with.

    Visits that are linked with each other are offered as one, by the latest.
    """
    own = patient_of(find_case(study).key)
    taken_dates = {visit.date for visit in own.visits} if own else set(filter(None, [date_of(study)]))
    taken_places: set[tuple[Path | None, StudyNumber]] = {(study.folder, study.number)}
    taken_places |= {
        (case.folder, case.study_number) for key in (own.keys if own else ()) for case in stored_cases(key)
    }
    offers: dict[str, Candidate] = {}
    for case, date in offered_priors(study):
        theirs = patient_of(case.key)
        date = theirs.visit(case.key).date if theirs else date
        if date in taken_dates or (case.folder, case.study_number) in taken_places:
            continue
        if case.folder == study.folder and study.number is not None and theirs is None:
            continue  # it is offered below, with the date that its place in the folder gives
        others = len(theirs.visits) - 1 if theirs else 0
        title = f"{case.title} (stored{f', linked with {others} more' if others else ''})"
        offers[theirs.id if theirs else case.key] = Candidate(title, date, partial(load_stored_study, case, call=call))
        taken_places.add((case.folder, case.study_number))
    taken_dates |= {offer.date for offer in offers.values() if offer.date}
    if study.number is not None:
        numbers = study.number if isinstance(study.number, tuple) else (study.number,)
        with suppress(InputError):
            for found in visits_in(study.folder, progress):
                is_taken = found.date in taken_dates or (study.folder, found.number) in taken_places
                if found.number not in numbers and not is_taken:
                    offers[f"number {found.number}"] = Candidate(found.title, found.date, partial(_load, found, call))
    return sorted(offers.values(), key=lambda each: each.date or datetime.date.max)


def visits_at(path: Path, study: Study, progress: Progress, call: Caller) -> Sequence[Candidate]:
    """Those in the folder or zip `path`. A single one is read, so that the reader sees whose it is beside `study`."""
    found = visits_in(path, progress)
    if len(found) > 1:
        return [Candidate(each.title, each.date, partial(_load, each, call)) for each in found]
    other = _load(found[0], call, progress)
    if other.fingerprint == study.fingerprint:
        raise InputError("These are the scans that are open, not another visit.")
    key, own = find_case(other).key, patient_of(find_case(study).key)
    if own and key in own.keys:
        raise InputError(f"These scans are linked already, as the visit of {own.visit(key).date}.")
    theirs = patient_of(key)
    date = theirs.visit(key).date if theirs else found[0].date or date_of(other)
    stated = [(person_in_id(each.patient_id), each.clinical.name, each.birth_date) for each in (study, other)]
    differs = any(first and second and first != second for first, second in zip(*stated, strict=True))
    caution = "Its patient id, name or date of birth is not that of the open study." if differs else ""
    return [Candidate(whose(other), date, lambda _: other, caution)]


def one_for_each_patient(cases: list[StoredCase]) -> list[StoredCase]:
    """Linked visits stand as the latest of them, in the place of the one that comes first in `cases`."""
    by_key, taken, listed = {case.key: case for case in cases}, set[str](), []
    for case in cases:
        if case.key in taken:
            continue
        visits = []
        with suppress(StoreError):  # it is told of when the case is opened
            patient = patient_of(case.key)
            visits = [visit for visit in patient.visits if visit.key in by_key] if patient else []
        if len(visits) < 2:
            listed.append(case)
            continue
        taken |= {visit.key for visit in visits}
        latest = by_key[visits[-1].key]
        title = f"{latest.title} · {visits[-1].date}, the latest of {len(visits)} visits"
        listed.append(replace(latest, title=title, saved=case.saved))
    return listed


def whose(study: Study) -> str:
    """The id, name and date of birth that the scans of `study` give."""
    return " · ".join(filter(None, dict.fromkeys([study.patient_id, study.clinical.name, study.birth_date])))


def _load(found: FoundVisit, call: Caller, progress: Progress) -> Study:
    try:
        return load_study(found.place, Choice(found.number), progress, call=call)
    except (UnsureOfSequences, FailedAlignment) as error:
        raise InputError(f"{error.cause} Open that study by itself to settle this, and link it there.") from error
