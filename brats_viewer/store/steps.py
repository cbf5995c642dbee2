"""The steps that add up to a stored mask."""

import sqlite3
from typing import NamedTuple

from brats_viewer.core.geometry.boxes import union
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.lesion_edits import LesionEdits
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.editing.mask import Mask
from brats_viewer.runtime.paths import case_file
from brats_viewer.store import database as db


class StoredStep(NamedTuple):
    """`segmentation` is the outline in force after the step, and `segmentation_row` where that is stored."""

    difference: Packed
    segmentation: Segmentation
    segmentation_row: int
    lesion_edits: LesionEdits | None
    """None where the step left them as they were."""


def read_steps(database: sqlite3.Connection, after: int = 0) -> list[StoredStep]:
    """In order, without the first `after` of them."""
    rows = database.execute("SELECT id, difference, outline FROM steps WHERE id > ? ORDER BY id", [after]).fetchall()
    if [number for number, _, _ in rows] != list(range(after + 1, after + 1 + len(rows))):
        raise LookupError("a step is missing")
    segmentations = {row: db.read_segmentation(database, row) for row in {row for _, _, row in rows}}
    edits = db.read_lesion_edits(database, after)
    return [
        StoredStep(db.read_volume(database, volume), segmentations[row], row, edits.get(step))
        for step, volume, row in rows
    ]


def replay(steps: list[StoredStep], mask: Mask) -> None:
    for step in steps:
        mask.replay(step.difference, step.segmentation, step.lesion_edits)


def stored_mask(key: str) -> Mask:
    """Of the case `key`, without its scans, so on a grid that ends where the mask does. Raises `StoreError`."""
    with db.reading(case_file(key)) as database:
        steps = read_steps(database) if database else []
        boxes = [volume.box for step in steps for volume in (step.difference, step.segmentation.labels)]
        mask = Mask(tuple(side.stop for side in union(boxes)) or (0, 0, 0))
        replay(steps, mask)
        if steps:
            mask.segmentation.labels.values()  # raises here if it is damaged
    return mask
