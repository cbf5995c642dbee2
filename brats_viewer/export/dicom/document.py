"""The PDF report as an encapsulated document."""

from pydicom.dataset import Dataset
from pydicom.uid import EncapsulatedPDFStorage

from brats_viewer.core.study import Study
from brats_viewer.export.dicom import codes
from brats_viewer.export.dicom.kinds import ObjectKind
from brats_viewer.export.dicom.source import new_object


def encapsulated_pdf(pdf: bytes, study: Study) -> Dataset:
    """`pdf` as an object of `study`."""
    made = new_object(study, EncapsulatedPDFStorage, "DOC")
    made.ConversionType = "WSD"
    made.AcquisitionDateTime = None
    made.BurnedInAnnotation = "YES"
    made.DocumentTitle = ObjectKind.REPORT.subject
    made.ConceptNameCodeSequence = [codes.concept(codes.IMAGING_REPORT)]
    made.MIMETypeOfEncapsulatedDocument = "application/pdf"
    made.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    made.EncapsulatedDocumentLength = len(pdf)
    return made
