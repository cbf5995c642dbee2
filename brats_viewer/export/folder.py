"""The folder of files that `analyze` writes."""

from collections.abc import Iterable
from pathlib import Path

from brats_viewer.case.results import Results
from brats_viewer.core.errors import InputError
from brats_viewer.core.study import Study
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.nifti import mask_nifti, mask_nifti_on_t1c
from brats_viewer.export.report.pdf import both_report_pdfs, report_pdf
from brats_viewer.export.report.style import PLAIN_STYLE, ReportStyle
from brats_viewer.export.tables import features_csv, result_json, values_csv
from brats_viewer.features.extract import Features
from brats_viewer.runtime.files import check_destinations, write_paths
from brats_viewer.runtime.stopwatch import Stopwatch

MASK, MASK_ON_T1C, FEATURES = "segmentation.nii.gz", "segmentation_t1c.nii.gz", "features.csv"
RESULT, REPORT, PYRADIOMICS = "result.json", "report.pdf", "features_pyradiomics.csv"
DICOM_NAMES = ("segmentation.dcm", "measurements.dcm", "report.dcm")
FILE_NAMES = (MASK, MASK_ON_T1C, FEATURES, PYRADIOMICS, RESULT, REPORT, *DICOM_NAMES)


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
    results: Results, style: ReportStyle, stopwatch: Stopwatch, pyradiomics: Features | None = None
) -> dict[str, bytes]:
    results = deidentified(results) if style.deidentify else results
    study = results.snapshot.study
    with stopwatch.timing("report"):
        pdf, dicom_pdf = both_report_pdfs(results, style) if study.dicom else (report_pdf(results, style), b"")
        contents = {REPORT: pdf, MASK: mask_nifti(results.snapshot)}
        contents[FEATURES] = features_csv(results)
        if resampled := mask_nifti_on_t1c(results.snapshot):
            contents[MASK_ON_T1C] = resampled
    if pyradiomics is not None:
        contents[PYRADIOMICS] = values_csv(study, pyradiomics)
    if study.dicom:
        with stopwatch.timing("dicom"):
            contents |= dicom_files(results, style, dicom_pdf)
    return contents | {RESULT: result_json(results, stopwatch.seconds)}


def check_dicom(study: Study, style: ReportStyle) -> None:
    if style.deidentify:
        raise InputError("DICOM objects join the patient's study, so they cannot be de-identified.")
    if study.dicom is None:
        raise InputError("DICOM objects refer to the T1c's slices, and this T1c did not come as DICOM.")


def dicom_files(results: Results, style: ReportStyle, pdf: bytes) -> dict[str, bytes]:
    from brats_viewer.export.dicom import dicom_objects

    return dict(zip(DICOM_NAMES, dicom_objects(results, pdf, style.institution), strict=True))
