"""Keep a case on disk as it changes, and bring it back."""

import sqlite3
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from filelock import BaseFileLock

from brats_viewer.case.findings_basis import findings_basis
from brats_viewer.case.state import Case
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.lesion_edits import NO_LESION_EDITS, LesionEdits
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.mask import NO_CHANGE
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db
from brats_viewer.store.alignment import is_aligned_as_stored, write_alignment
from brats_viewer.store.catalogue import find_case
from brats_viewer.store.copies import steps_from_original
from brats_viewer.store.encoding import Details, SignedMoment
from brats_viewer.store.identity import Identity, Owner
from brats_viewer.store.steps import read_steps, replay

_REALIGNED = "The alignment was changed after the outline was made. The outline is kept as it was: check it."


class Journal:
    """`restore` may run on any thread. After `begin`, every change is on the disk before its call returns.

    When a write fails, `failure` says why, and the changes wait in memory for the next `save`. `key` names the
    case in the store, and `was_stored` tells whether there was anything of it to restore.
    """

    def __init__(self, study: Study) -> None:
        self.case = Case(study)
        self.failure: str | None = None
        self.key, self._original = find_case(study)
        self.was_stored = False
        self._identity = Identity.of(study)
        self._path = case_file(self.key)
        self._lock: BaseFileLock | None = None
        self._database: sqlite3.Connection | None = None
        self._last_step = 0
        self._segmentation_rows: dict[Segmentation, int] = {}
        self._unsaved: list[tuple[Packed, Segmentation, LesionEdits]] = []
        self._saved_edits = NO_LESION_EDITS
        self._last_signed: SignedMoment | None = None

    def restore(self) -> None:
        """Replay the steps that `case` has not seen. Raises `StoreError` when the file cannot be read."""
        with db.reading(self._path) as database:
            if database and (details := db.read_details(database)):
                self._replay(database, details.last_signed)
                self._enter(details)
                self.was_stored = True
                if not is_aligned_as_stored(database, self.case.study.alignment):
                    self._note_realignment()
        if self._original:
            for difference, segmentation in steps_from_original(self._original):
                self._make_step(difference, segmentation, NO_LESION_EDITS)
            self._original = None
            self.case.follow_segmentation()

    def begin(self) -> None:
        """Start recording. Raises `InUse` when another window records this patient, `StoreError` when unreadable."""
        with suppress(OSError):  # `save` tries again, and reports it
            self._lock = db.lock(self._path)
        try:
            if find_case(self.case.study).key != self.key:  # another window has just stored these scans
                raise db.InUse
            self.restore()  # whatever another window wrote before the lock was ours
        except db.StoreError:
            self.close()
            raise
        self.case.mask.observers.append(self._record)
        self.case.observers.append(self.save)
        self.save()

    def save(self) -> None:
        if sign_off := self.case.sign_off:
            steps = self._last_step + len(self._unsaved)
            self._last_signed = SignedMoment(sign_off, steps, self.case.clinical, self.case.remarks)
        try:
            self._lock = self._lock or db.lock(self._path)
            self._database = self._database or db.open_for_writing(self._path)
            self._write(self._database)
        except (sqlite3.Error, OSError, db.InUse) as error:
            self.failure = str(getattr(error, "strerror", None) or error)
        else:
            self.failure = None

    def close(self) -> None:
        if self._record in self.case.mask.observers:
            self.case.mask.observers.remove(self._record)
            self.case.observers.remove(self.save)
        if self._database:
            self._database.close()
        if self._lock:
            self._lock.release()
        self._database = self._lock = None

    def _replay(self, database: sqlite3.Connection, signed: SignedMoment | None) -> None:
        steps = read_steps(database, self._last_step)
        rows = {step.segmentation: step.segmentation_row for step in steps}
        volumes = [step.difference for step in steps]
        for segmentation in rows:
            volumes += filter(
                None, [segmentation.labels, segmentation.other_labels, *segmentation.probabilities.values()]
            )
        for volume in volumes:
            volume.values()  # damage has to show now: before half a mask is restored, and before the reader works
        case, until_signed = self.case, 0
        if signed and 0 <= signed.steps - self._last_step <= len(steps):
            # The case is signed on its way through that state, and so knows it again.
            until_signed = signed.steps - self._last_step
            replay(steps[:until_signed], case.mask)
            case.recall_clinical(signed.clinical)
            case.remarks = signed.remarks
            case.sign_off = signed.sign_off
            self._last_signed = signed
        replay(steps[until_signed:], case.mask)
        self._segmentation_rows |= rows
        self._last_step += len(steps)
        self._saved_edits = next(
            (step.lesion_edits for step in reversed(steps) if step.lesion_edits), self._saved_edits
        )

    def _enter(self, details: Details) -> None:
        case = self.case
        case.recall_clinical(details.clinical)
        case.remarks = details.remarks
        case.known_lesions, case.survival_choice = details.known_lesions, details.survival_choice
        if details.loose_lines and case.lesion_edits == NO_LESION_EDITS:
            self._make_step(NO_CHANGE, case.mask.segmentation, LesionEdits(loose_lines=details.loose_lines))
        if case.remarks.findings_release and not case.remarks.findings_basis:
            case.remarks = replace(case.remarks, findings_basis=findings_basis(case.snapshot()))
        if details.last_signed is None:
            case.sign_off, self._last_signed = details.sign_off, None
        case.was_signed = bool(details.sign_off or details.sign_off_withdrawn)

    def _note_realignment(self) -> None:
        """The mask lies on the T1c, which never moves, so it stays. What was signed is no longer what is shown."""
        case, was_signed = self.case, self.case.was_signed
        note = _REALIGNED + (" The sign-off is withdrawn." if case.sign_off else "")
        case.sign_off, case.was_signed, self._last_signed = None, was_signed, None
        if not case.mask.is_blank and note not in case.notes:
            case.notes = (*case.notes, note)

    def _details(self) -> Details:
        case, study = self.case, self.case.study
        return Details(
            owner=Owner(
                study.patient_id, study.folder, datetime.now().astimezone(), self._identity, case.clinical.name
            ),
            study_number=study.number,
            series=study.series,
            clinical=case.clinical,
            remarks=case.remarks,
            known_lesions=case.known_lesions,
            survival_choice=case.survival_choice,
            sign_off=case.sign_off,
            sign_off_withdrawn=case.sign_off_withdrawn,
            last_signed=None if case.sign_off else self._last_signed,
        )

    def _make_step(self, difference: Packed, segmentation: Segmentation, edits: LesionEdits) -> None:
        """Before `begin`, for what the file does not hold as a step yet."""
        self.case.mask.replay(difference, segmentation, edits)
        self._unsaved.append((difference, segmentation, edits))

    def _record(self, difference: Packed, segmentation: Segmentation, edits: LesionEdits) -> None:
        self._unsaved.append((difference, segmentation, edits))
        self.save()

    def _write(self, database: sqlite3.Connection) -> None:
        case, rows, saved_edits = self.case, dict(self._segmentation_rows), self._saved_edits
        with database:
            step = database.execute("SELECT coalesce(max(id), 0) FROM steps").fetchone()[0]
            if step != self._last_step:
                # Differences only add up on the mask that they were made on.
                raise db.InUse
            for difference, segmentation, edits in self._unsaved:
                rows[segmentation] = rows.get(segmentation) or db.write_segmentation(database, segmentation)
                step = db.insert(database, "steps", db.write_volume(database, difference), rows[segmentation])
                if edits != saved_edits:
                    db.write_lesion_edits(database, step, saved_edits := edits)
            db.write_details(database, self._details())
            if case.study.alignment:
                write_alignment(database, case.study.alignment)
        self._segmentation_rows, self._last_step, self._saved_edits = rows, step, saved_edits
        self._unsaved.clear()


def stored_case(study: Study) -> Case:
    """The case as the window last had it, or a fresh one. Changing it changes nothing stored."""
    journal = Journal(study)
    journal.restore()
    return journal.case
