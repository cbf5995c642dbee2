"""How far each patient of a cohort has come, from the stored cases and without reading any scan."""

from contextlib import closing, suppress
from enum import StrEnum
from pathlib import Path

import numpy as np

from brats_viewer.core.geometry.boxes import extent, union, within
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Study
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db
from brats_viewer.store.catalogue import stored_cases
from brats_viewer.store.journal import Journal


class State(StrEnum):
    NEW = "new"
    ANALYSED = "analysed"
    CORRECTED = "corrected"
    SIGNED_OFF = "signed off"
    UNREADABLE = "unreadable"

    @classmethod
    def of(cls, segmentation: Segmentation, corrected: bool, signed_off: bool) -> "State":
        if signed_off:
            return cls.SIGNED_OFF
        return cls.CORRECTED if corrected else cls.NEW if segmentation.source is Source.NONE else cls.ANALYSED


def stored_states(places: list[Path]) -> dict[Path, State]:
    """Of several cases from one folder, the latest counts."""
    latest = {case.folder: case.fingerprint for case in reversed(stored_cases())}
    return {place: stored_state(latest[place]) if place in latest else State.NEW for place in places}


def stored_state(fingerprint: str) -> State:
    try:
        with db.reading(case_file(fingerprint)) as database:
            steps = database.execute("SELECT difference, outline FROM steps ORDER BY id").fetchall() if database else []
            if not (database and steps):
                return State.NEW
            segmentation, details = db.read_segmentation(database, steps[-1][1]), db.read_details(database) or {}
            parts = [segmentation.labels, *(db.read_volume(database, difference) for difference, _ in steps)]
    except db.StoreError:
        return State.UNREADABLE
    # The steps add up to the mask, so with the outline they cancel unless it was corrected.
    box = union(part.box for part in parts)
    rest = np.zeros(extent(box), np.uint8)
    for part in parts:
        rest[within(part.box, box)] ^= part.values()
    return State.of(segmentation, bool(rest.any()), bool(details.get("sign_off")))


def store_segmentation(study: Study, segmentation: Segmentation) -> None:
    """As the case of these very scans, unless that has an outline by now or is open."""
    with suppress(db.StoreError), closing(Journal(study)) as journal:
        journal.begin()
        if journal.case.mask.is_blank:
            journal.case.use(segmentation)
