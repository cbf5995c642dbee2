"""Whether the anatomy bears out the directions that a scan's header gives."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from brats_viewer.core.geometry.orientation import Letters, Plane

NO_LETTERS = Letters("?", "?", "?", "?")


class Orientation(StrEnum):
    CONFIRMED = "confirmed"
    UNCHECKED = "unchecked"
    """There is no brain to judge by, and so none that the atlas would fit."""
    UNCERTAIN = "uncertain"
    CONTRADICTED = "contradicted"


_SHORT_REASONS = {
    Orientation.UNCERTAIN: "Orientation unconfirmed: sides unknown",
    Orientation.CONTRADICTED: "Head does not lie as the header says",
}
_REASONS = {
    Orientation.UNCERTAIN: "The scans show too little of the brain to confirm the orientation in their headers.",
    Orientation.CONTRADICTED: "The orientation is in doubt: the head does not lie as the scans' headers say.",
}


@dataclass(frozen=True, eq=False)
class Pose:
    """`from_atlas` roughly takes the atlas' voxels to the working grid's, where a head is tilted or cut off."""

    orientation: Orientation = Orientation.UNCHECKED
    from_atlas: np.ndarray | None = None

    @property
    def in_doubt(self) -> bool:
        return self.orientation in _REASONS

    @property
    def caption(self) -> str:
        """For every picture; empty without a doubt."""
        return _SHORT_REASONS.get(self.orientation, "")

    @property
    def warning(self) -> str:
        """Empty without a doubt."""
        if not self.in_doubt:
            return ""
        return (
            f"{_REASONS[self.orientation]} Left and right are unknown, so no side or lobe is given, and an automatic "
            "outline is less reliable. Check the lying position at the scanner, or convert the scans from DICOM again."
        )

    def letters(self, plane: Plane) -> Letters:
        """What may be written at the edges of a picture of `plane`."""
        return NO_LETTERS if self.in_doubt else plane.letters
