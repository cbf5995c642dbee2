"""The T1c's slices as highdicom takes them, and what every object made here says of its origin."""

import re
import warnings
from typing import Any

import numpy as np
from highdicom import SOPClass
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage
from pydicom.valuerep import DA, TM, format_number_as_ds

from brats_viewer import __version__
from brats_viewer.core.dicom_source import MANUFACTURER, SourceSlice
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.study import Study
from brats_viewer.export.dicom.versions import source_uid

# highdicom's warnings quote a name that it finds unusual.
warnings.filterwarnings("ignore", module=r"(highdicom|brats_viewer\.export\.dicom)\b")


_OF_THE_SERIES = ("SeriesInstanceUID", "FrameOfReferenceUID", "PositionReferenceIndicator", "SliceThickness")
UNSET_UID = "2.25.0"
"""Stands where the UIDs go until the content, which they follow from, is complete."""
NEW_SERIES: dict[str, Any] = {
    "series_instance_uid": UNSET_UID,
    "series_number": 1,
    "sop_instance_uid": UNSET_UID,
    "instance_number": 1,
    "manufacturer": MANUFACTURER,
    "manufacturer_model_name": f"{MANUFACTURER} (research use only)",
    "software_versions": __version__,
    "device_serial_number": "none",
    "specific_character_set": "ISO_IR 192",
}
"""The arguments that highdicom's objects share."""


def new_object(study: Study, class_uid: str, modality: str, syntax: str = ExplicitVRLittleEndian) -> Dataset:
    """An object of that class and `modality` with the patient's and the study's attributes, and no content yet."""
    header = source_header(study)
    made = SOPClass(
        study_instance_uid=header.StudyInstanceUID,
        sop_class_uid=class_uid,
        modality=modality,
        transfer_syntax_uid=syntax,
        **NEW_SERIES,
    )
    made.update({element.tag: element for element in header if element.keyword not in _OF_THE_SERIES})
    return made


def item(**attributes: Any) -> Dataset:
    """An item of a sequence, with `attributes` by their DICOM keywords."""
    made = Dataset()
    for keyword, value in attributes.items():
        setattr(made, keyword, value)
    return made


def reference_to(source: SourceSlice, with_frame: bool = True) -> Dataset:
    """An item that names the file of one of the T1c's slices and, `with_frame`, its place in an enhanced file."""
    frame = {"ReferencedFrameNumber": source.frame} if with_frame and source.frame else {}
    return item(ReferencedSOPClassUID=source.class_uid, ReferencedSOPInstanceUID=source.instance_uid, **frame)


def source_header(study: Study) -> Dataset:
    """What all of the T1c's files say of the patient, the study and the series."""
    return item(**{keyword: value for keyword, value in _inherited(study).items() if value is not None})


def source_images(study: Study) -> list[Dataset]:
    """A classic image for each slice, whatever the files were, under the stand-in UID that `stand_in_uid` gives."""
    assert study.dicom
    shared = source_header(study)
    shared.SOPClassUID, shared.Modality = MRImageStorage, "MR"
    shared.Columns, shared.Rows = study.t1c_grid.shape[:2]
    steps = dicom_affine(study.t1c_grid.affine)[:3, :3].T
    spacing_mm = study.t1c_grid.spacing_mm
    directions = steps[:2] / spacing_mm[:2, None]
    shared.ImageOrientationPatient = decimals(*directions.ravel())
    shared.PixelSpacing = decimals(spacing_mm[1], spacing_mm[0])
    (shared.SpacingBetweenSlices,) = decimals(abs(np.cross(*directions) @ steps[2]))
    shared.SliceThickness = shared.get("SliceThickness") or shared.SpacingBetweenSlices
    images = []
    for index, source in enumerate(study.dicom.slices):
        image = Dataset(dict(shared.items()))
        image.SOPInstanceUID, image.ImagePositionPatient = stand_in_uid(index), decimals(*source.position)
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        images.append(image)
    return images


def stand_in_uid(index: int) -> str:
    return f"2.25.{index + 1}"


def _inherited(study: Study) -> dict[str, Any]:
    """Exports leave attributes out and misspell others. What is unusable becomes empty, or None where optional."""
    assert study.dicom
    values: dict[str, Any] = dict(study.dicom.attributes)
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
        values[keyword] = source_uid(study, keyword)
    for keyword, kind in (("StudyDate", DA), ("PatientBirthDate", DA), ("StudyTime", TM)):
        text = re.sub(r"[^\d.]" if kind is TM else r"\D", "", values[keyword])
        try:
            values[keyword] = text if kind(text) is not None else ""
        except ValueError:
            values[keyword] = ""
    values["PatientSex"] = values["PatientSex"] if values["PatientSex"] in ("M", "F", "O") else ""
    for keyword, pattern in (
        ("PatientAge", r"\d{3}[DWMY]"),
        ("SliceThickness", r"\d+(\.\d*)?"),
        ("IssuerOfPatientID", ".+"),
        ("StudyDescription", ".+"),
    ):
        values[keyword] = values[keyword] if re.fullmatch(pattern, values[keyword]) else None
    return values


def decimals(*numbers: float) -> list[str]:
    """`numbers` as DICOM's decimal strings, of at most 16 characters."""
    return [format_number_as_ds(round(float(number), 12)) for number in numbers]
