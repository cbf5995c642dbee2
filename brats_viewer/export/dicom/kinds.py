"""The kinds of DICOM object, and when they can be made. Nothing slow is imported here."""

from enum import Enum

from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.export.report.style import ReportStyle

MOST_MARGIN_MM = 30


class ObjectKind(Enum):
    """Each is a series of its own. `subject` starts its description, and `title` names it to the user."""

    SEGMENTATION = (9001, "Glioma segmentation", "Segmentation (SEG)")
    MEASUREMENTS = (9002, "Glioma measurements", "Volumes (SR)")
    DIAMETERS = (9004, "Glioma diameters", "Diameters (SR)")
    REPORT = (9003, "Glioma MRI report", "Report (PDF)")
    RTSTRUCT = (9005, "Glioma contours", "Contours for radiotherapy (RTSTRUCT)")
    SLICES = (9006, "Glioma outline on T1c", "Colour slices with the outline")

    def __init__(self, series_number: int, subject: str, title: str) -> None:
        self.series_number, self.subject, self.title = series_number, subject, title


USUAL_KINDS = (ObjectKind.SEGMENTATION, ObjectKind.MEASUREMENTS, ObjectKind.DIAMETERS, ObjectKind.REPORT)


def check_dicom(study: Study, style: ReportStyle, margin_mm: float = 0.0) -> None:
    """Raises `InputError` unless objects can be made for `study` in that `style`, with `margin_mm` round the GTV."""
    if style.deidentify or study.deidentified:
        raise InputError("DICOM objects join the patient's study, so they cannot be de-identified.")
    if study.dicom is None:
        raise InputError("DICOM objects refer to the T1c's slices, and this T1c did not come as DICOM.")
    if margin_mm and not 1 <= margin_mm <= MOST_MARGIN_MM:
        raise InputError(f"A margin of {margin_mm:g} mm cannot be used. Give 1 to {MOST_MARGIN_MM} mm, or 0 for none.")
    if margin_mm and not study.brain_found:
        raise InputError("The brain was not found in these scans, so a margin cannot be kept inside it.")
