"""A stored patient's visits: offer, link and unlink them, and keep their summaries fresh. Any thread may call these."""

import datetime
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from brats_viewer.case.patient import Patient, Visit
from brats_viewer.case.results import Results
from brats_viewer.case.state import Case
from brats_viewer.case.summary import VisitSummary, measure_visit, summary_of
from brats_viewer.core.errors import InputError
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.intake.identify.naming import date_in_name, person_in_id
from brats_viewer.response.alignment import align_visits
from brats_viewer.response.comparison import Comparison, compare_visits
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.store.catalogue import StoredCase, find_case, stored_cases
from brats_viewer.store.database import StoreError
from brats_viewer.store.identity import Identity
from brats_viewer.store.journal import Journal, stored_case
from brats_viewer.store.patients import change_patient, locked, patient_of, write_patient
from brats_viewer.store.summaries import case_stamp, forget_summary, store_summary, stored_summary
from brats_viewer.workflows.opening import load_stored_study


class OfferedPrior(NamedTuple):
    """A stored case that seems to be of the same patient. `date` is None where its scans give none."""

    case: StoredCase
    date: datetime.date | None


def date_of(study: Study) -> datetime.date | None:
    """The day that the scans' headers or names give, if any."""
    return date_in_name(study.date) or date_in_name(study.folder.name)


def offered_priors(study: Study) -> list[OfferedPrior]:
    """Stored cases under the id of `study` that are not linked with it yet, oldest first. Only the reader links."""
    own, patient = Identity.of(study), patient_of(find_case(study).key)
    offers = []
    for case in stored_cases():
        if case.owner is None or case.fingerprint == study.fingerprint or (patient and case.key in patient.keys):
            continue
        other = case.owner.identity or Identity(False, "", "")
        same_id = person_in_id(case.owner.patient_id) == person_in_id(study.patient_id)
        # Folders are called 'DICOM' or 'scans' for any patient.
        is_telling = not (own.id_from_folder or other.id_from_folder) or case.folder == study.folder
        if same_id and is_telling and not (own.name and other.name and _letters(own.name) != _letters(other.name)):
            offers.append(OfferedPrior(case, date_in_name(other.date) or date_in_name(case.owner.folder.name)))
    return sorted(offers, key=lambda offer: offer.date or datetime.date.max)


def start_patient(study: Study, date: datetime.date) -> Patient:
    """The record that has the visit `study`; a new one, with the visit on `date`, if there is none."""
    key = find_case(study).key
    with locked():
        patient = patient_of(key) or Patient((Visit(key, date),))
        write_patient(patient)
    return patient


def link_visits(
    current: Study,
    date: datetime.date,
    other: Study,
    other_date: datetime.date,
    progress: Progress = no_progress,
    call: Caller = call_here,
) -> Patient:
    """Store that `current` and `other`, on their dates, are visits of one patient, with all that each is linked to.

    Raises `HeadsDiffer`, and stores nothing, when the heads do not match.
    """
    key, other_key = find_case(current).key, find_case(other).key
    if current.fingerprint == other.fingerprint:
        raise InputError("These are the same scans, not another visit.")
    fit = align_visits(current, other, progress, call)
    with locked():
        own, theirs = patient_of(key), patient_of(other_key)
        if own and theirs and own.id == theirs.id:
            return own
        kept = own or Patient((Visit(key, date, likeness=fit.likeness if theirs else None),))
        added = theirs or Patient((Visit(other_key, other_date, likeness=fit.likeness),))
        to_own = np.array(kept.visit(key).to_patient) @ fit.transform @ np.linalg.inv(added.visit(other_key).to_patient)
        kept, added = kept.changing_visit(key, date=date), added.changing_visit(other_key, date=other_date)
        patient = kept.joined_with(added, to_own)
        if theirs and not own:
            patient, theirs = replace(patient, id=theirs.id), None
        write_patient(patient, absorbed=theirs)
    return patient


def unlink_visit(patient_id: str, key: str) -> Patient:
    """The visit's case stays stored; its date, condition and signed response go with the link."""
    patient = change_patient(patient_id, lambda patient: patient.without_visit(key))
    forget_summary(key)
    return patient


def open_visit(key: str, progress: Progress = no_progress, call: Caller = call_here) -> Case:
    """The scans and the stored case of the visit `key`, to look at: changing it changes nothing stored."""
    stored = next((case for case in stored_cases(key) if case.key == key), None)
    if stored is None:
        raise StoreError("The stored case of this visit was deleted. Open its scans again, or unlink the visit.")
    return stored_case(load_stored_study(stored, progress, call))


def outline_visit(study: Study, outline: Callable[[], Segmentation], replacing: bool = False) -> None:
    """Store a case for `study`, with the result of `outline` unless it has a mask already.

    With `replacing` that takes any mask's place, as a step that the reader can undo. Raises `InUse` while a window
    has the case open.
    """
    with _editing(study) as case:
        if replacing or case.mask.is_blank:
            case.use(outline())


def mark_after_surgery(study: Study) -> None:
    """In the stored case of `study`, whose outline then has its cavity. Raises `InUse` as `outline_visit` does."""
    with _editing(study) as case:
        case.clinical = replace(case.clinical, postoperative=True)


@contextmanager
def _editing(study: Study) -> Iterator[Case]:
    journal = Journal(study)
    journal.begin()
    try:
        yield journal.case
        if journal.failure:
            raise StoreError(f"The visit cannot be stored: {journal.failure}.")
    finally:
        journal.close()


def refresh_summary(
    study: Study, results: Results | None = None, progress: Progress = no_progress, call: Caller = call_here
) -> VisitSummary:
    """The summary of the stored case of `study`, measured and stored unless it is fresh.

    `results` save the measuring if they are of the case as it is stored.
    """
    key = find_case(study).key
    if summary := stored_summary(key):
        return summary
    stamp, snapshot = case_stamp(key), stored_case(study).snapshot()
    shown = results.snapshot if results else None
    if (
        results
        and shown
        and (shown.study, shown.lesion_edits, shown.clinical) == (study, snapshot.lesion_edits, snapshot.clinical)
        and (shown.segmentation, shown.sign_off) == (snapshot.segmentation, snapshot.sign_off)
        and np.array_equal(shown.labels, snapshot.labels)
    ):
        summary = summary_of(results)
    else:
        summary = measure_visit(snapshot, progress, call)
    if stamp:
        store_summary(key, stamp, summary)
    return summary


def stored_comparison(patient: Patient, live: Mapping[str, VisitSummary | None] | None = None) -> Comparison:
    """From the stored summaries, without reading any scan; `live` ones, by key, stand in for a case that is open.

    A visit whose case has changed since it was summarised has no `summary`: `open_visit` and `refresh_summary` it.
    """
    live = live or {}
    return compare_visits(patient, {key: live[key] if key in live else stored_summary(key) for key in patient.keys})


def _letters(name: str) -> list[str]:
    return sorted(re.findall(r"\w+", name.casefold()))
