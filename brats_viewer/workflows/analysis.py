"""The whole path from a folder to results, without a window."""

from collections.abc import Sequence
from pathlib import Path

from brats_viewer.case.results import Results, compute_results
from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError, explaining_no_memory
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import StudyNumber
from brats_viewer.export.folder import check_folder, write_results
from brats_viewer.export.report.style import chosen_style
from brats_viewer.features.radiomics.pyradiomics_run import check_parameters, run_pyradiomics
from brats_viewer.intake.acquired import load_series
from brats_viewer.intake.identify.assign import Align, choice_of
from brats_viewer.intake.label_maps.loading import load_label_map
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.segmentation.options import DEFAULT_OPTIONS, SegmentationOptions
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.survival.choice import DEFAULT_MODEL
from brats_viewer.survival.library import checked_choice
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.preparing import Entries, Stored, prepared_case
from brats_viewer.workflows.series_values import report_values


@explaining_no_memory()
def analyze(
    patient: Path | str,
    out: Path | str | None = None,
    *,
    age: float | None = None,
    resection: str | None = None,
    name: str = "",
    postoperative: bool | None = None,
    diagnosis: str = "",
    idh: str | None = None,
    mgmt: str | None = None,
    study: StudyNumber = None,
    t1: Path | str | None = None,
    t1c: Path | str | None = None,
    t2: Path | str | None = None,
    flair: Path | str | None = None,
    align: Align | None = None,
    mask: Path | str | None = None,
    labels: str | None = None,
    series_values: Sequence[str] = (),
    model: str = DEFAULT_OPTIONS.model,
    device: str = DEFAULT_OPTIONS.device,
    survival_model: Path | str = DEFAULT_MODEL,
    hide_survival: bool = False,
    survival_in_dicom: bool = False,
    paper: str | None = None,
    institution: str | None = None,
    logo: Path | str | None = None,
    appendix: bool | None = None,
    deidentify: bool = False,
    pyradiomics_params: Path | str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
) -> Results:
    """Outline and measure the patient in the folder `patient`, and write the files into `out` if it is given.

    The arguments are the options of `brats-viewer analyze`. Raises `InputError`, having written nothing, when
    the input cannot be used.
    """
    clinical = Clinical(name, age, resection, postoperative, diagnosis, idh, mgmt)
    options, style = SegmentationOptions(model, device), chosen_style(paper, institution, logo, deidentify, appendix)
    survival_choice = checked_choice(survival_model, hide_survival)
    if labels is not None and mask is None:
        raise InputError("--labels names the scheme of a label map, so it needs --mask.")
    if pyradiomics_params:
        check_parameters(pyradiomics_params)
    stopwatch = Stopwatch()
    choice = choice_of(study, t1, t1c, t2, flair, align=align)
    opened = load_study(patient, choice, progress, stopwatch=stopwatch, device=device)
    if out is not None:
        check_folder(Path(out).expanduser(), [*opened.input_files, *([Path(mask)] if mask else [])], overwrite)

    others = [load_series(opened, words, progress) for words in dict.fromkeys(series_values)]

    def outline() -> Segmentation:
        return segment(opened, options, progress) if mask is None else load_label_map(mask, opened, labels)

    entries = Entries(clinical, survival_choice.model, survival_choice.hidden, survival_in_dicom)
    case = prepared_case(opened, Stored.NOTHING, outline, entries, stopwatch)
    for series in others:
        report_values(case, series)
    results = compute_results(case.snapshot(), progress=progress, stopwatch=stopwatch)
    if out is not None:
        own = (
            run_pyradiomics(case.study, case.mask.labels, pyradiomics_params, progress) if pyradiomics_params else None
        )
        progress("Writing the report", 0.0)
        write_results(results, out, overwrite=overwrite, style=style, pyradiomics=own, stopwatch=stopwatch)
    return results
