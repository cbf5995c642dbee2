"""What a reader's own findings were written for."""

import hashlib
import json
from dataclasses import astuple

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.packed import Packed


def findings_basis(snapshot: Snapshot) -> str:
    """A hash of what the reader can change in `snapshot`: the mask, the lesions and the post-operative mark.

    It goes by content, so undoing a change makes the text hold again. It is stored, so no measurement is part of it.
    """
    mask = Packed.of(snapshot.labels)
    box = [(int(side.start), int(side.stop)) for side in mask.box]
    facts = [box, astuple(snapshot.lesion_edits), bool(snapshot.clinical.postoperative)]
    encoded = json.dumps(facts, default=lambda plane: plane.axis).encode()
    return hashlib.sha256(encoded + mask.values().tobytes()).hexdigest()
