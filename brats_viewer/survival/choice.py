"""Which survival estimate the user wants to see."""

from dataclasses import dataclass

DEFAULT_MODEL = "default"


@dataclass(frozen=True)
class SurvivalChoice:
    """`hidden` leaves the estimate out everywhere. DICOM objects go to an archive, so they have it only `in_dicom`."""

    model: str = DEFAULT_MODEL
    hidden: bool = False
    in_dicom: bool = False
