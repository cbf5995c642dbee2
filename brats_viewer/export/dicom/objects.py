"""Make the chosen DICOM objects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from pydicom.dataset import Dataset

from brats_viewer.case.results import Results
from brats_viewer.export.dicom.diameters import diameters_report
from brats_viewer.export.dicom.document import encapsulated_pdf
from brats_viewer.export.dicom.kinds import ObjectKind, check_dicom
from brats_viewer.export.dicom.measurements import volumes_report
from brats_viewer.export.dicom.rtstruct import cautions, rtstruct_object
from brats_viewer.export.dicom.segmentation import segmentation_object
from brats_viewer.export.dicom.series import EncodedSeries, encoded_series
from brats_viewer.export.dicom.slices import outlined_slices
from brats_viewer.export.dicom.structures import structures_of
from brats_viewer.export.dicom.versions import NO_LINEAGE, Lineage
from brats_viewer.export.report.pdf import ArchivedReport, dicom_report_pdf
from brats_viewer.export.report.style import ReportStyle

_NOTHING_TO_HOLD = {
    ObjectKind.MEASUREMENTS: "No volume can be given, so there is no DICOM object with volumes.",
    ObjectKind.DIAMETERS: "No lesion has diameters, so there is no DICOM object with diameters.",
    ObjectKind.RTSTRUCT: "Nothing that these scans can show is outlined on the T1c's slices, so there are no contours.",
    ObjectKind.SLICES: "The mask is empty, so there are no slices with an outline.",
}


@dataclass
class DicomObjects:
    """`series` are in the order to send them in. `notes` are for the reader."""

    series: dict[ObjectKind, EncodedSeries] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def files(self) -> dict[ObjectKind, list[bytes]]:
        return {kind: series.files for kind, series in self.series.items()}

    @property
    def replacing(self) -> set[ObjectKind]:
        """The kinds that name an earlier, different version."""
        return {kind for kind, series in self.series.items() if series.replaces}


def dicom_objects(
    results: Results,
    kinds: Collection[ObjectKind],
    style: ReportStyle,
    margin_mm: float = 0.0,
    lineage: Lineage = NO_LINEAGE,
    report: ArchivedReport | None = None,
) -> DicomObjects:
    """Those `kinds` of object for `results` that have anything to hold. The volumes bring the segmentation along.

    `style` is the report's, and `report` saves making it again. `margin_mm` is round the RTSTRUCT's GTV.
    `lineage` has the earlier versions: content that equals the last one's gets its UIDs, and other content names it.
    """
    study, made = results.snapshot.study, DicomObjects()
    check_dicom(study, style, margin_mm if ObjectKind.RTSTRUCT in kinds else 0)

    def add(kind: ObjectKind, objects: Sequence[Dataset | None], document_digest: str = "") -> None:
        if present := [each for each in objects if each is not None]:
            made.series[kind] = encoded_series(kind, present, results, lineage, document_digest)
        else:
            made.notes.append(_NOTHING_TO_HOLD[kind])

    if ObjectKind.SEGMENTATION in kinds or ObjectKind.MEASUREMENTS in kinds:
        segmentation, segments = segmentation_object(results)
        add(ObjectKind.SEGMENTATION, [segmentation])
    if ObjectKind.MEASUREMENTS in kinds:
        version = made.series[ObjectKind.SEGMENTATION].version
        segmentation.SeriesInstanceUID, segmentation.SOPInstanceUID = version.series_uid, version.uid
        add(ObjectKind.MEASUREMENTS, [volumes_report(results, segmentation, segments, style.institution)])
    if ObjectKind.DIAMETERS in kinds:
        add(ObjectKind.DIAMETERS, [diameters_report(results, lineage.first_seen, style.institution)])
    if ObjectKind.REPORT in kinds:
        report = report or dicom_report_pdf(results, style)
        add(ObjectKind.REPORT, [encapsulated_pdf(report.pdf, study)], report.digest)
    if ObjectKind.RTSTRUCT in kinds:
        contents = structures_of(results, margin_mm)
        add(ObjectKind.RTSTRUCT, [rtstruct_object(results, contents)] if contents.structures else [])
        made.notes += contents.notes if contents.structures else []
    if ObjectKind.SLICES in kinds:
        add(ObjectKind.SLICES, outlined_slices(results))
    if made.series.keys() & {ObjectKind.SEGMENTATION, ObjectKind.RTSTRUCT}:
        made.notes += cautions(results)
    return made
