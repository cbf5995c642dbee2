"""pyradiomics needs ITK, so the window hands it to a helper process without importing it."""

from pathlib import Path

import numpy as np

from brats_viewer.core.study import Study
from brats_viewer.features.extract import Features
from brats_viewer.runtime.progress import Progress


def run_pyradiomics(study: Study, labels: np.ndarray, path: Path, progress: Progress) -> Features:
    from brats_viewer.features.radiomics import pyradiomics_run

    return pyradiomics_run.run_pyradiomics(study, labels, path, progress)
