"""How far each patient of a cohort has come, from the stored cases and without reading any scan."""

from enum import StrEnum
from pathlib import Path

import numpy as np

from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.store import database as db
from brats_viewer.store.catalogue import StoredCase, stored_cases
from brats_viewer.store.steps import stored_mask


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
    latest = {case.folder: case for case in reversed(stored_cases())}
    return {place: _state_of(latest[place]) if place in latest else State.NEW for place in places}


def stored_state(key: str) -> State:
    """`key` names a case, which need not be stored yet."""
    return next((_state_of(case) for case in stored_cases(key) if case.key == key), State.NEW)


def _state_of(case: StoredCase) -> State:
    try:
        mask = stored_mask(case.key)
    except db.StoreError:
        return State.UNREADABLE
    corrected = not np.array_equal(mask.labels, mask.segmentation.labels.full(mask.labels.shape))
    return State.of(mask.segmentation, corrected, case.signed_off) if case.owner else State.UNREADABLE
