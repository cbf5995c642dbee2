"""What DICOM objects made here need to know of the T1c. It is kept in memory, so they need none of its files."""

from dataclasses import dataclass
from typing import NamedTuple

MANUFACTURER = "BraTS Viewer"
GTV_NAME = "GTV"
INHERITED = (
    *("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate", "PatientSex", "PatientAge"),
    *("StudyInstanceUID", "StudyID", "StudyDate", "StudyTime", "StudyDescription", "AccessionNumber"),
    *("ReferringPhysicianName", "SeriesInstanceUID", "FrameOfReferenceUID", "PositionReferenceIndicator"),
    "SliceThickness",
)


class SourceSlice(NamedTuple):
    """`frame` counts from 1 within a file of several, and is None otherwise. `position` is in LPS millimetres."""

    class_uid: str
    instance_uid: str
    frame: int | None
    position: tuple[float, ...]


@dataclass(frozen=True)
class DicomSource:
    """`attributes` are the `INHERITED` ones as text, empty when absent. `slices` follow the T1c's own grid."""

    attributes: dict[str, str]
    slices: tuple[SourceSlice, ...]
