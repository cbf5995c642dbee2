"""A raw study's alignment and brain mask, kept with its case: it reopens sooner, and just as it was outlined."""

import json
import sqlite3
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from brats_viewer.core.adjustment import Adjustment
from brats_viewer.core.study import Alignment, Sequence
from brats_viewer.runtime.paths import cases_folder
from brats_viewer.store import database as db

_ROW = 2  # of `details`


def write_alignment(database: sqlite3.Connection, alignment: Alignment) -> None:
    """What preparation found is kept as it first was. The reader's adjustments are replaced."""
    stored = db.read_json(database, _ROW)
    if stored is None:
        transforms = {
            s.value: None if transform is None else transform.tolist() for s, transform in alignment.transforms.items()
        }
        brain = alignment.brain and db.write_volume(database, alignment.brain)
        stored = {"moves": transforms, "brain": brain}
    elif _adjustments_in(stored) == alignment.adjustments:
        return
    if alignment.adjustments:
        stored["adjusted"] = datetime.now(UTC).isoformat()
        stored["adjustments"] = {
            sequence.value: {
                "shift_mm": each.shift_mm,
                "turn_degrees": each.turn_degrees,
                "from_headers": each.from_headers,
            }
            for sequence, each in alignment.adjustments.items()
        }
    database.execute("INSERT OR REPLACE INTO details VALUES (?, ?)", [_ROW, json.dumps(stored)])


def is_aligned_as_stored(database: sqlite3.Connection, alignment: Alignment | None) -> bool:
    """Whether the reader's adjustments in `alignment` are those that the case was last stored with."""
    adjustments = alignment.adjustments if alignment else {}
    return _adjustments_in(db.read_json(database, _ROW) or {}) == adjustments


def _adjustments_in(stored: dict[str, Any]) -> dict[Sequence, Adjustment]:
    return {
        Sequence(name): Adjustment(each["shift_mm"], each["turn_degrees"], each["from_headers"])
        for name, each in stored.get("adjustments", {}).items()
    }


def stored_alignment(fingerprint: str) -> Alignment | None:
    """From the case of these pixels that was last adjusted, or else the first.

    Damage is passed over: the scans are then aligned afresh.
    """
    paths = sorted(cases_folder().glob(f"{fingerprint}*.sqlite"), key=lambda path: path.stem)
    return max(filter(None, map(_alignment_in, paths)), key=lambda found: found[0], default=("", None))[1]


def _alignment_in(path: Path) -> tuple[str, Alignment] | None:
    """With the time of its last adjustment, which is empty without one."""
    with suppress(db.StoreError), db.reading(path) as database:
        if database and (stored := db.read_json(database, _ROW)):
            transforms = {
                Sequence(name): transform and np.array(transform) for name, transform in stored["moves"].items()
            }
            brain = stored["brain"] and db.read_volume(database, stored["brain"])
            if brain:
                brain.values()  # raises here if it is damaged
            return stored.get("adjusted", ""), Alignment(transforms, brain, _adjustments_in(stored))
    return None
