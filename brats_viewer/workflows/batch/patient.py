"""Analyse one patient of a batch."""

from collections.abc import Collection

from brats_viewer import __version__
from brats_viewer.case.results import compute_results
from brats_viewer.case.snapshot import Corrections
from brats_viewer.case.state import Case
from brats_viewer.core.errors import InputError
from brats_viewer.core.segmentation import Source
from brats_viewer.export.folder import result_files
from brats_viewer.features.radiomics.pyradiomics_run import run_pyradiomics
from brats_viewer.runtime.stopwatch import Stopwatch
from brats_viewer.segmentation.pipeline import segment
from brats_viewer.store.journal import stored_case
from brats_viewer.workflows.batch.row import result_row
from brats_viewer.workflows.batch.task import Outcome, Task
from brats_viewer.workflows.opening import load_study


def analyse(task: Task, stored_elsewhere: Collection[str] | None = None) -> Outcome | None:
    """A cluster's worker gets the fingerprints of the user's stored cases, and answers None for such a patient."""
    if task.options.version != __version__:
        raise InputError(f"The worker has BraTS Viewer {__version__}, not {task.options.version}.")
    stopwatch = Stopwatch()
    study = load_study(task.place, stopwatch=stopwatch)
    if study.fingerprint in (stored_elsewhere or ()):
        return None
    case = stored_case(study) if stored_elsewhere is None else Case(study)
    with stopwatch.timing("segment"):
        if not _is_the_readers(case):
            case.use(segment(study, task.options.segmentation))
    case.clinical, case.survival_choice = case.clinical.amended(task.clinical), task.options.survival
    results = compute_results(case.snapshot(), stopwatch=stopwatch)
    parameters = task.options.pyradiomics_params
    own = run_pyradiomics(study, case.mask.labels, parameters) if parameters else None
    files = result_files(results, task.options.style, stopwatch, own)
    return Outcome(study.fingerprint, files, result_row(results))


def _is_the_readers(case: Case) -> bool:
    """Whether a reader chose, changed, measured or approved the mask."""
    if case.mask.is_blank:
        return False
    chosen = case.mask.segmentation.source is not Source.MODEL
    return bool(chosen or case.sign_off or case.drawn_diameters or Corrections.of(case.snapshot()).total_ml)
