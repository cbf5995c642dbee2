"""A raw study's alignment and brain mask, kept with its case: it reopens sooner, and just as it was outlined."""

import json
import sqlite3
from contextlib import suppress

import numpy as np

from brats_viewer.core.data_folder import case_file
from brats_viewer.core.study import Alignment, Sequence
from brats_viewer.store import database as db

_ROW = 2  # of `details`


def write_alignment(database: sqlite3.Connection, alignment: Alignment) -> None:
    """Only the first one is kept."""
    if db.read_details(database, _ROW) is None:
        moves = {s.value: None if move is None else move.tolist() for s, move in alignment.moves.items()}
        brain = alignment.brain and db.write_volume(database, alignment.brain)
        database.execute("INSERT INTO details VALUES (?, ?)", [_ROW, json.dumps({"moves": moves, "brain": brain})])


def stored_alignment(fingerprint: str) -> Alignment | None:
    """None also for a damaged case, which is reported when its mask is asked for."""
    with suppress(db.StoreError), db.reading(case_file(fingerprint)) as database:
        if database and (stored := db.read_details(database, _ROW)):
            moves = {Sequence(name): move and np.array(move) for name, move in stored["moves"].items()}
            brain = stored["brain"] and db.read_volume(database, stored["brain"])
            if brain:
                brain.values()  # raises here if it is damaged
            return Alignment(moves, brain)
    return None
