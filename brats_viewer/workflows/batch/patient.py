"""Analyse one patient of a batch."""

from collections.abc import Collection
from functools import partial

from brats_viewer import __version__
from brats_viewer.case.results import compute_results
from brats_viewer.core.errors import InputError
from brats_viewer.export.anonymous import deidentified
from brats_viewer.export.folder import result_files
from brats_viewer.features.radiomics.pyradiomics_run import run_pyradiomics
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.workflows.batch.row import lesion_rows, result_row
from brats_viewer.workflows.batch.task import Outcome, Task
from brats_viewer.workflows.opening import load_study
from brats_viewer.workflows.preparing import Entries, Stored, prepared_case


def analyse(task: Task, stored_elsewhere: Collection[str] | None = None) -> Outcome | None:
    """A cluster's worker gets the fingerprints of the user's stored cases, and answers None for such a patient."""
    if task.options.version != __version__:
        raise InputError(f"The worker has BraTS Viewer {__version__}, not {task.options.version}.")
    stopwatch = Stopwatch()
    study = load_study(task.place, stopwatch=stopwatch)
    if study.fingerprint in (stored_elsewhere or ()):
        return None
    stored = Stored.READERS_WORK if stored_elsewhere is None else Stored.NOT_HERE
    survival = task.options.survival
    entries = Entries(task.clinical, survival.model, survival.hidden, survival.in_dicom)
    case = prepared_case(study, stored, partial(segment, study, task.options.segmentation), entries, stopwatch)
    results = compute_results(case.snapshot(), stopwatch=stopwatch)
    parameters = task.options.pyradiomics_params
    own = run_pyradiomics(study, case.mask.labels, parameters) if parameters else None
    results = deidentified(results) if task.options.style.deidentify else results
    files = result_files(results, task.options.style, stopwatch, own)
    return Outcome(study.fingerprint, files, result_row(results), lesion_rows(results))
