"""DICOM objects that join the T1c's study."""

from io import BytesIO

from highdicom import SOPClass

from brats_viewer import __version__
from brats_viewer.case.results import Results
from brats_viewer.export.dicom.document import encapsulated_pdf
from brats_viewer.export.dicom.measurements import measurement_report
from brats_viewer.export.dicom.segmentation import segmentation_object
from brats_viewer.export.dicom.source import source_images


def dicom_objects(results: Results, pdf: bytes, institution: str) -> tuple[bytes, bytes, bytes]:
    """The segmentation, the measurements, which refer to that very segmentation, and the report."""
    images = source_images(results.snapshot.study)
    segmentation = segmentation_object(results, images)
    measurements = measurement_report(results, images[0], segmentation, institution)
    document = encapsulated_pdf(pdf, images[0])
    if sha256 := results.snapshot.segmentation.model_sha256:
        for made in (segmentation, measurements, document):
            made.add_new("SoftwareVersions", "LO", [__version__, sha256])
    return _encoded(segmentation), _encoded(measurements), _encoded(document)


def _encoded(dataset: SOPClass) -> bytes:
    stream = BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()
