"""A raw study's alignment and brain mask, kept with its case: it reopens sooner, and just as it was outlined."""

import json
import sqlite3
from contextlib import suppress

import numpy as np

from brats_viewer.core.study import Alignment, Sequence
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db

_ROW = 2  # of `details`


def write_alignment(database: sqlite3.Connection, alignment: Alignment) -> None:
    """Only the first one is kept."""
    if db.read_details(database, _ROW) is None:
        transforms = {
            s.value: None if transform is None else transform.tolist() for s, transform in alignment.transforms.items()
        }
        brain = alignment.brain and db.write_volume(database, alignment.brain)
        database.execute("INSERT INTO details VALUES (?, ?)", [_ROW, json.dumps({"moves": transforms, "brain": brain})])


def stored_alignment(fingerprint: str) -> Alignment | None:
    """None also for a damaged case, which is reported when its mask is asked for."""
    with suppress(db.StoreError), db.reading(case_file(fingerprint)) as database:
        if database and (stored := db.read_details(database, _ROW)):
            transforms = {
                Sequence(name): transform and np.array(transform) for name, transform in stored["moves"].items()
            }
            brain = stored["brain"] and db.read_volume(database, stored["brain"])
            if brain:
                brain.values()  # raises here if it is damaged
            return Alignment(transforms, brain)
    return None
