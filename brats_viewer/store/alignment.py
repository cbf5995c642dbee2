"""A raw study's alignment and brain mask, kept with its case: it reopens sooner, and just as it was outlined."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

import numpy as np

from brats_viewer.core.study import Alignment, Sequence
from brats_viewer.runtime.paths import cases_folder
from brats_viewer.store import database as db

_ROW = 2  # of `details`


def write_alignment(database: sqlite3.Connection, alignment: Alignment) -> None:
    """Only the first one is kept."""
    if db.read_json(database, _ROW) is None:
        transforms = {
            s.value: None if transform is None else transform.tolist() for s, transform in alignment.transforms.items()
        }
        brain = alignment.brain and db.write_volume(database, alignment.brain)
        database.execute("INSERT INTO details VALUES (?, ?)", [_ROW, json.dumps({"moves": transforms, "brain": brain})])


def stored_alignment(fingerprint: str) -> Alignment | None:
    """From the first case of these pixels. Damage is passed over: the scans are then aligned afresh."""
    paths = sorted(cases_folder().glob(f"{fingerprint}*.sqlite"), key=lambda path: path.stem)
    return next(filter(None, map(_alignment_in, paths)), None)


def _alignment_in(path: Path) -> Alignment | None:
    with suppress(db.StoreError), db.reading(path) as database:
        if database and (stored := db.read_json(database, _ROW)):
            transforms = {
                Sequence(name): transform and np.array(transform) for name, transform in stored["moves"].items()
            }
            brain = stored["brain"] and db.read_volume(database, stored["brain"])
            if brain:
                brain.values()  # raises here if it is damaged
            return Alignment(transforms, brain)
    return None
