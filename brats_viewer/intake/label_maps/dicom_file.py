"""Read a DICOM object that holds an outline, once it is known to be of the scans."""

from pydicom.dataset import Dataset
from pydicom.uid import RTStructureSetStorage, SegmentationStorage

from brats_viewer.core.dicom_source import DicomSource
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.intake.dicom.frames import DAMAGE, read_dataset
from brats_viewer.intake.entries import Entry
from brats_viewer.intake.image import reading
from brats_viewer.intake.label_maps.label_file import LabelFile
from brats_viewer.intake.label_maps.rtstruct import read_structures

_LABEL_MAP_SEGMENTATION_STORAGE = "1.2.840.10008.5.1.4.1.1.66.7"  # pydicom 3.0 has no name for it


def read_dicom_labels(entry: Entry, study: Study) -> LabelFile:
    """The segmentation or RT Structure Set in the file `entry`, which should belong to `study`."""
    with reading(entry.name, "a NIfTI, NRRD or MetaImage file, a DICOM segmentation or an RTSTRUCT", *DAMAGE):
        with entry.open("rb") as stream:
            dataset = read_dataset(stream, pixels=True)
        # Of a file that ends within its compressed frames, pydicom keeps only the file's own header.
        kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
    if kind == RTStructureSetStorage:
        with reading(entry.name, "a whole RTSTRUCT", *DAMAGE):
            frames = {str(each.ReferencedFrameOfReferenceUID) for each in dataset.StructureSetROISequence}
            _check_belongs(entry.name, dataset, frames, study.dicom)
            return read_structures(entry.name, dataset, study)
    if kind in (SegmentationStorage, _LABEL_MAP_SEGMENTATION_STORAGE):
        from brats_viewer.intake.label_maps.dicom_seg import read_segmentation  # highdicom is slow to import

        with reading(entry.name, "a whole DICOM segmentation", *DAMAGE):
            if dataset.SegmentSequence:
                _check_belongs(entry.name, dataset, {str(dataset.get("FrameOfReferenceUID"))}, study.dicom)
            return read_segmentation(entry.name, dataset)
    raise InputError(f"{entry.name} is not a NIfTI, NRRD or MetaImage file, nor a DICOM segmentation or an RTSTRUCT.")


def _check_belongs(name: str, header: Dataset, frames: set[str], source: DicomSource | None) -> None:
    stated = (
        ("PatientID", {str(header.get("PatientID"))}, "another patient"),
        ("FrameOfReferenceUID", frames, "other scans"),
    )
    for keyword, values, fault in stated:
        if source and source.attributes[keyword] and values - {source.attributes[keyword]}:
            raise InputError(f"{name} is a segmentation of {fault}: its {keyword} is not the T1c's.")
