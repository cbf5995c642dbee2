"""Contours on the T1c's own slices, as an RT Structure Set."""

import struct

import numpy as np
from pydicom.datadict import keyword_dict
from pydicom.dataset import Dataset
from pydicom.tag import ItemTag
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from brats_viewer.case.results import Results
from brats_viewer.core.dicom_source import SourceSlice
from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.contours import trace_contours
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.study import Study
from brats_viewer.export.dicom.parts import algorithm_name, algorithm_type
from brats_viewer.export.dicom.source import item, new_object
from brats_viewer.export.dicom.structures import StructureSet
from brats_viewer.export.dicom.versions import source_uid
from brats_viewer.render.slices import rgb
from brats_viewer.text.lesions import cut_off_sentence
from brats_viewer.text.results import RESEARCH_ONLY
from brats_viewer.text.technique import lost_lesion_warnings

_DETACHED_STUDY_MANAGEMENT = "1.2.840.10008.3.1.2.3.1"  # the class that planning systems expect of a study
_LONGEST_DESCRIPTION = 1024
_AS_ENCODED = "OB"  # pydicom writes such a value as it is, and implicit VR does not write the "OB"


def rtstruct_object(results: Results, contents: StructureSet) -> Dataset:
    """The structures in `contents`, which are of `results`. A reader's sign-off is no approval for treatment."""
    study = results.snapshot.study
    assert study.dicom
    # With explicit VR, a contour could have at most 64 kB.
    made = new_object(study, RTStructureSetStorage, "RTSTRUCT", ImplicitVRLittleEndian)
    frame = made.FrameOfReferenceUID = source_uid(study, "FrameOfReferenceUID")
    made.PositionReferenceIndicator = study.dicom.attributes["PositionReferenceIndicator"]
    made.OperatorsName = made.StructureSetDate = made.StructureSetTime = None
    made.StructureSetLabel, made.StructureSetName = "RESEARCH ONLY", "Glioma contours, unapproved"
    made.StructureSetDescription = " ".join([RESEARCH_ONLY, *cautions(results), *contents.notes])[:_LONGEST_DESCRIPTION]
    made.ApprovalStatus = "UNAPPROVED"

    series = item(SeriesInstanceUID=source_uid(study, "SeriesInstanceUID"))
    images = b"".join(_encoded_item(**_reference(each)) for each in study.dicom.slices)
    series.add_new("ContourImageSequence", _AS_ENCODED, images)
    examination = item(
        ReferencedSOPClassUID=_DETACHED_STUDY_MANAGEMENT,
        ReferencedSOPInstanceUID=made.StudyInstanceUID,
        RTReferencedSeriesSequence=[series],
    )
    made.ReferencedFrameOfReferenceSequence = [item(FrameOfReferenceUID=frame, RTReferencedStudySequence=[examination])]

    made.StructureSetROISequence, made.ROIContourSequence, made.RTROIObservationsSequence = [], [], []
    for number, structure in enumerate(contents.structures, 1):
        made.StructureSetROISequence.append(
            item(
                ROINumber=number,
                ReferencedFrameOfReferenceUID=frame,
                ROIName=structure.name,
                ROIDescription=structure.description,
                ROIGenerationAlgorithm=algorithm_type(results),
                ROIGenerationDescription=algorithm_name(results),
            )
        )
        drawn = item(ReferencedROINumber=number, ROIDisplayColor=list(rgb(structure.colour)))
        drawn.add_new("ContourSequence", _AS_ENCODED, _contours(study, structure.voxels, contents.origin))
        made.ROIContourSequence.append(drawn)
        made.RTROIObservationsSequence.append(
            item(
                ObservationNumber=number,
                ReferencedROINumber=number,
                RTROIInterpretedType=structure.kind,
                ROIInterpreter=None,
            )
        )
    return made


def cautions(results: Results) -> list[str]:
    """Why an outline on the T1c's slices may not hold all of the tumour of `results`, or not lie as it seems."""
    study = results.snapshot.study
    sentences = [cut_off_sentence(results.findings), *lost_lesion_warnings(study, results.findings), study.pose.warning]
    return list(filter(None, sentences))


def _contours(study: Study, voxels: np.ndarray, origin: np.ndarray) -> bytes:
    """The items of a Contour Sequence. Through pydicom's object for each element, they take most of the time."""
    assert study.dicom
    box = bounding_box(voxels)
    assert box is not None
    voxels, origin = voxels[box], origin + corner(box)
    steps, contours = dicom_affine(study.t1c_grid.affine)[:3, :2].T, []
    for index, region in enumerate(np.moveaxis(voxels, 2, 0), origin[2]):
        source = study.dicom.slices[index]
        image = _encoded_item(**_reference(source))
        for polygon in trace_contours(region):
            # From the slice's own position, which planning systems compare with the contour's.
            points = (polygon + origin[:2]) @ steps + source.position
            contours.append(
                _encoded_item(
                    ContourImageSequence=image,
                    ContourGeometricType=b"CLOSED_PLANAR",
                    NumberOfContourPoints=b"%d" % len(points),
                    ContourData=(b"%.4f\\" * points.size % tuple(points.ravel().tolist()))[:-1],
                )
            )
    return b"".join(contours)


def _reference(source: SourceSlice) -> dict[str, bytes]:
    frame = {"ReferencedFrameNumber": b"%d" % source.frame} if source.frame else {}
    class_uid, uid = source.class_uid.encode(), source.instance_uid.encode()
    return {"ReferencedSOPClassUID": class_uid, "ReferencedSOPInstanceUID": uid, **frame}


def _encoded_item(**values: bytes) -> bytes:
    """In implicit VR, little endian. `values` are by DICOM keyword, in the order of their tags."""

    def element(tag: int, value: bytes) -> bytes:
        return struct.pack("<HHI", tag >> 16, tag & 0xFFFF, len(value)) + value

    def padded(keyword: str, value: bytes) -> bytes:
        return value + (b"\0" if keyword.endswith("UID") else b" ") * (len(value) % 2)

    return element(ItemTag, b"".join(element(keyword_dict[key], padded(key, value)) for key, value in values.items()))
