"""Keep a case on disk as it changes, and bring it back."""

import sqlite3
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime

from filelock import BaseFileLock

from brats_viewer.case.snapshot import SignOff
from brats_viewer.case.state import Case
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.remarks import Remarks
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.features.lesions.diameters import Diameters
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db
from brats_viewer.store.alignment import write_alignment
from brats_viewer.survival.choice import SurvivalChoice


class Journal:
    """`restore` may run on any thread. After `begin`, every change is on the disk before its call returns.

    When a write fails, `failure` says why, and the changes wait in memory for the next `save`.
    """

    def __init__(self, study: Study) -> None:
        self.case = Case(study)
        self.failure: str | None = None
        self._path = case_file(study.fingerprint)
        self._lock: BaseFileLock | None = None
        self._database: sqlite3.Connection | None = None
        self._last_step = 0
        self._segmentation_rows: dict[Segmentation, int] = {}
        self._unsaved: list[tuple[Packed, Segmentation]] = []

    def restore(self) -> None:
        """Replay the steps that `case` has not seen. Raises `StoreError` when the file cannot be read."""
        with db.reading(self._path) as database:
            if database is None:
                return
            segmentations = {row: segmentation for segmentation, row in self._segmentation_rows.items()}
            steps = database.execute("SELECT * FROM steps WHERE id > ? ORDER BY id", [self._last_step])
            for step, difference, row in steps.fetchall():
                if row not in segmentations:
                    segmentations[row] = db.read_segmentation(database, row)
                    self._segmentation_rows[segmentations[row]] = row
                self.case.mask.replay(db.read_volume(database, difference), segmentations[row])
                self._last_step = step
            if details := db.read_details(database):
                entries = details["clinical"]
                if not details.get("said_preoperative"):  # up to 0.2.0, False was an empty check box
                    entries["postoperative"] = entries["postoperative"] or None
                self.case.clinical = Clinical(**entries)
                self.case.remarks = Remarks.from_stored(details.get("remarks", {}))
                self.case.drawn_diameters = tuple(map(Diameters.from_stored, details.get("drawn_diameters", ())))
                self.case.survival_choice = SurvivalChoice(**details.get("survival_choice", {}))
                self.case.sign_off = details["sign_off"] and SignOff(**details["sign_off"])

    def begin(self) -> None:
        """Start recording. Raises `InUse` when another window records this patient, `StoreError` when unreadable."""
        with suppress(OSError):  # `save` tries again, and reports it
            self._lock = db.lock(self._path)
        try:
            self.restore()  # whatever another window wrote before the lock was ours
        except db.StoreError:
            self.close()
            raise
        self.case.mask.observers.append(self._record)
        self.case.observers.append(self.save)
        self.save()

    def save(self) -> None:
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

    def _record(self, difference: Packed, segmentation: Segmentation) -> None:
        self._unsaved.append((difference, segmentation))
        self.save()

    def _write(self, database: sqlite3.Connection) -> None:
        case, rows = self.case, dict(self._segmentation_rows)
        with database:
            step = database.execute("SELECT coalesce(max(id), 0) FROM steps").fetchone()[0]
            if step != self._last_step:
                # Differences only add up on the mask that they were made on.
                raise db.InUse
            for difference, segmentation in self._unsaved:
                rows[segmentation] = rows.get(segmentation) or db.write_segmentation(database, segmentation)
                step = db.insert(database, "steps", db.write_volume(database, difference), rows[segmentation])
            details = {
                "patient_id": case.study.patient_id,
                "folder": str(case.study.folder),
                "saved": datetime.now().astimezone().isoformat(),
                "clinical": asdict(case.clinical),
                "said_preoperative": case.clinical.postoperative is False,
                "remarks": asdict(case.remarks),
                "drawn_diameters": [asdict(diameters) for diameters in case.drawn_diameters],
                "survival_choice": asdict(case.survival_choice),
                "sign_off": case.sign_off and asdict(case.sign_off),
            }
            db.write_details(database, details)
            if case.study.alignment:
                write_alignment(database, case.study.alignment)
        self._segmentation_rows, self._last_step = rows, step
        self._unsaved.clear()


def stored_case(study: Study) -> Case:
    """The case as the window last had it, or a fresh one. Changing it changes nothing stored."""
    journal = Journal(study)
    journal.restore()
    return journal.case
