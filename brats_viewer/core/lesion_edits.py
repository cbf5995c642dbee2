"""What makes a lesion the same lesion after an edit, and what the reader has decided about lesions."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np

from brats_viewer.core.clinical import LONGEST_TEXT
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.diameters import Diameters, Line
from brats_viewer.core.geometry.orientation import Plane

_SAMPLES = 120


class Extent(StrEnum):
    """What of a lesion is measured: its enhancing tumour, or all that is abnormal on T2 and FLAIR."""

    ENHANCING = "enhancing"
    FLAIR = "flair"


@dataclass(frozen=True)
class Footprint:
    """Where the lesion `id` was when it was last seen: `samples` of its voxels, which numbered `size`."""

    id: int
    samples: tuple[Voxel, ...]
    size: int

    @classmethod
    def of(cls, lesion_id: int, voxels: np.ndarray) -> Self:
        """`voxels` are (3, n)."""
        size = voxels.shape[1]
        chosen = np.linspace(0, size - 1, min(size, _SAMPLES)).astype(int)
        return cls(lesion_id, tuple(map(tuple, voxels[:, chosen].T.tolist())), size)


@dataclass(frozen=True)
class LesionCut:
    """Parts the lesion under `line`, by the plane that stands upright on that line."""

    plane: Plane
    slice_index: int
    line: Line
    extent: Extent


@dataclass(frozen=True)
class Regrouping:
    """Which voxels make up which lesion, where the reader differs from the program.

    `changes` come in order; each is a cut, or two lesions to be merged. `added` lesions need not be outlined.
    """

    changes: tuple[LesionCut | tuple[Footprint, Footprint], ...] = ()
    added: tuple[Footprint, ...] = ()


@dataclass(frozen=True)
class LesionNote:
    """The reader's word on the lesion `id`. None leaves the matter to the program."""

    id: int
    name: str = ""
    target: bool | None = None
    enhancing_lines: Diameters | None = None
    flair_lines: Diameters | None = None

    def __post_init__(self) -> None:
        if len(self.name) > LONGEST_TEXT:
            raise InputError(f"A lesion's name can have at most {LONGEST_TEXT} characters.")


@dataclass(frozen=True)
class LesionEdits:
    """`loose_lines` were drawn before lesions had ids, and belong to whichever lesion lies under them."""

    regrouping: Regrouping = Regrouping()
    notes: tuple[LesionNote, ...] = ()
    loose_lines: tuple[Diameters, ...] = ()

    def note_on(self, lesion_id: int) -> LesionNote:
        return next((note for note in self.notes if note.id == lesion_id), LesionNote(lesion_id))

    def noting(self, lesion_id: int, **changes: Any) -> Self:
        """With `changes` to the fields of that lesion's note."""
        note = replace(self.note_on(lesion_id), **changes)
        notes = [each for each in self.notes if each.id != lesion_id]
        if note != LesionNote(lesion_id):
            notes.append(note)
        return replace(self, notes=tuple(sorted(notes, key=lambda each: each.id)))


NO_LESION_EDITS = LesionEdits()
