"""The folder of files that `analyze` writes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

from brats_viewer.case.results import Results
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.dicom.kinds import USUAL_KINDS, ObjectKind
from brats_viewer.export.nifti import mask_nifti, mask_nifti_on_t1c
from brats_viewer.export.report.pdf import ArchivedReport, both_report_pdfs, report_pdf
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.export.tables import features_csv, result_json, values_csv
from brats_viewer.features.extract import Features
from brats_viewer.runtime.files import check_destinations, write_paths
from brats_viewer.runtime.stopwatch import Stopwatch

MASK, MASK_ON_T1C, FEATURES = "segmentation.nii.gz", "segmentation_t1c.nii.gz", "features.csv"
RESULT, REPORT, PYRADIOMICS = "result.json", "report.pdf", "features_pyradiomics.csv"
DICOM_NAMES = ("segmentation.dcm", "measurements.dcm", "diameters.dcm", "report.dcm")
FILE_NAMES = (MASK, MASK_ON_T1C, FEATURES, PYRADIOMICS, RESULT, REPORT, *DICOM_NAMES)

DicomFiles = Mapping[ObjectKind, list[bytes]]


def check_folder(folder: Path, inputs: Iterable[Path], overwrite: bool) -> None:
    check_destinations((folder / name for name in FILE_NAMES), inputs, overwrite)


def write_results(
    results: Results,
    folder: Path | str,
    *,
    overwrite: bool = False,
    style: ReportStyle = PLAIN_STYLE,
    pyradiomics: Features | None = None,
    stopwatch: Stopwatch | None = None,
) -> None:
    """Write the mask, the features, `result.json`, the report and any DICOM objects into `folder`: all or none."""
    folder = Path(folder).expanduser()
    check_folder(folder, results.snapshot.input_files, overwrite)
    write_folder(
        folder,
        result_files(results, style, stopwatch or Stopwatch(), pyradiomics),
        results.snapshot.input_files,
        overwrite,
    )


def write_folder(folder: Path, contents: dict[str, bytes], inputs: Iterable[Path], overwrite: bool) -> None:
    leftovers = [folder / name for name in FILE_NAMES if name not in contents]
    write_paths({folder / name: content for name, content in contents.items()}, inputs, overwrite, leftovers)


def result_files(
    results: Results,
    style: ReportStyle,
    stopwatch: Stopwatch,
    pyradiomics: Features | None = None,
    make_objects: Callable[[ArchivedReport], DicomFiles] | None = None,
) -> dict[str, bytes]:
    """The folder's files by name. Without `make_objects`, any DICOM objects are first versions that replace none."""
    results = deidentified(results) if style.deidentify else results
    study = results.snapshot.study
    with stopwatch.timing("report"):
        if study.dicom:
            pdf, archived = both_report_pdfs(results, style)
        else:
            pdf, archived = report_pdf(results, style), None
        contents = {REPORT: pdf, MASK: mask_nifti(results.snapshot)}
        contents[FEATURES] = features_csv(results)
        if resampled := mask_nifti_on_t1c(results.snapshot):
            contents[MASK_ON_T1C] = resampled
    if pyradiomics is not None:
        contents[PYRADIOMICS] = values_csv(study, pyradiomics)
    if archived:
        with stopwatch.timing("dicom"):
            contents |= dicom_files((make_objects or partial(_first_versions, results, style))(archived))
    return contents | {RESULT: result_json(results, stopwatch.seconds)}


def dicom_files(files: DicomFiles) -> dict[str, bytes]:
    """The usual objects among `files`, by their names in a folder."""
    return {name: files[kind][0] for kind, name in zip(USUAL_KINDS, DICOM_NAMES, strict=True) if kind in files}


def _first_versions(results: Results, style: ReportStyle, report: ArchivedReport) -> DicomFiles:
    from brats_viewer.export.dicom.objects import dicom_objects  # highdicom is slow to import

    return dicom_objects(results, USUAL_KINDS, style, report=report).files
