"""Contours on the T1c's own slices, as an RT Structure Set."""

import numpy as np
from pydicom.dataset import Dataset
from pydicom.uid import ImplicitVRLittleEndian, RTStructureSetStorage

from brats_viewer.case.results import Results
from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.contours import trace_contours
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.study import Study
from brats_viewer.export.dicom.parts import algorithm_name, algorithm_type
from brats_viewer.export.dicom.source import item, new_object, reference_to
from brats_viewer.export.dicom.structures import StructureSet
from brats_viewer.export.dicom.versions import source_uid
from brats_viewer.render.slices import rgb
from brats_viewer.text.lesions import cut_off_sentence
from brats_viewer.text.results import RESEARCH_ONLY
from brats_viewer.text.technique import lost_lesion_warnings

_DETACHED_STUDY_MANAGEMENT = "1.2.840.10008.3.1.2.3.1"  # the class that planning systems expect of a study
_LONGEST_DESCRIPTION = 1024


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

    images = [reference_to(each) for each in study.dicom.slices]
    series = item(SeriesInstanceUID=source_uid(study, "SeriesInstanceUID"), ContourImageSequence=images)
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
        contours = _contours(study, structure.voxels, contents.origin, images)
        made.ROIContourSequence.append(
            item(ReferencedROINumber=number, ROIDisplayColor=list(rgb(structure.colour)), ContourSequence=contours)
        )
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


def _contours(study: Study, voxels: np.ndarray, origin: np.ndarray, images: list[Dataset]) -> list[Dataset]:
    assert study.dicom
    box = bounding_box(voxels)
    assert box is not None
    voxels, origin = voxels[box], origin + corner(box)
    steps, contours = dicom_affine(study.t1c_grid.affine)[:3, :2].T, []
    for index, region in enumerate(np.moveaxis(voxels, 2, 0), origin[2]):
        for polygon in trace_contours(region):
            # From the slice's own position, which planning systems compare with the contour's.
            points = (polygon + origin[:2]) @ steps + study.dicom.slices[index].position
            contour = item(
                ContourImageSequence=[images[index]],
                ContourGeometricType="CLOSED_PLANAR",
                NumberOfContourPoints=len(points),
            )
            # As bytes, since pydicom would make an object of every number. Implicit VR does not write the "OB".
            text = (b"%.4f\\" * points.size % tuple(points.ravel().tolist()))[:-1]
            contour.add_new("ContourData", "OB", text + b" " * (len(text) % 2))
            contours.append(contour)
    return contours
