"""The T1c's slices as highdicom takes them, and what every object made here says of its origin."""

import re
import warnings
from typing import Any

import numpy as np
from highdicom import UID
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid
from pydicom.valuerep import DA, TM, format_number_as_ds

from brats_viewer import __version__
from brats_viewer.core.dicom_source import MANUFACTURER
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.study import Study

# highdicom's warnings quote a name that it finds unusual.
warnings.filterwarnings("ignore", module=r"(highdicom|brats_viewer\.export\.dicom)\b")


def new_series(number: int, description: str) -> dict[str, Any]:
    """The arguments that highdicom's objects share."""
    return {
        "series_instance_uid": UID(),
        "series_number": number,
        "series_description": description,
        "sop_instance_uid": UID(),
        "instance_number": 1,
        "manufacturer": MANUFACTURER,
        "manufacturer_model_name": f"{MANUFACTURER} (research use only)",
        "software_versions": __version__,
        "device_serial_number": "none",
        "specific_character_set": "ISO_IR 192",
    }


def source_images(study: Study) -> list[Dataset]:
    """A classic image for each slice, whatever the files were, under the stand-in UID that `stand_in_uid` gives."""
    assert study.dicom
    shared = Dataset()
    for keyword, value in _inherited(study).items():
        if value is not None:
            setattr(shared, keyword, value)
    shared.SOPClassUID, shared.Modality = MRImageStorage, "MR"
    shared.Columns, shared.Rows = study.t1c_grid.shape[:2]
    steps = dicom_affine(study.t1c_grid.affine)[:3, :3].T
    spacing_mm = study.t1c_grid.spacing_mm
    directions = steps[:2] / spacing_mm[:2, None]
    shared.ImageOrientationPatient = _decimals(*directions.ravel())
    shared.PixelSpacing = _decimals(spacing_mm[1], spacing_mm[0])
    (shared.SpacingBetweenSlices,) = _decimals(abs(np.cross(*directions) @ steps[2]))
    shared.SliceThickness = shared.get("SliceThickness") or shared.SpacingBetweenSlices
    images = []
    for index, source in enumerate(study.dicom.slices):
        image = Dataset(dict(shared.items()))
        image.SOPInstanceUID, image.ImagePositionPatient = stand_in_uid(index), _decimals(*source.position)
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
        values[keyword] = values[keyword] or generate_uid(None, [study.fingerprint, keyword])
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


def _decimals(*numbers: float) -> list[str]:
    return [format_number_as_ds(round(float(number), 12)) for number in numbers]
