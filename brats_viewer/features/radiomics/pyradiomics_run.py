"""Run a researcher's own parameter file through pyradiomics, which is an optional extra."""

import logging
import math
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.labels import TUMOUR_COMPARTMENTS, Compartment, TumourVolumes, count_labels
from brats_viewer.core.study import Study
from brats_viewer.features.extract import Features
from brats_viewer.runtime.progress import Progress, no_progress

_LARGEST_FILE_BYTES = 1_000_000


def check_parameters(path: Path | str) -> None:
    """Raises `InputError` when pyradiomics is missing or refuses the file."""
    _extractor(Path(path).expanduser())


def run_pyradiomics(study: Study, labels: np.ndarray, path: Path | str, progress: Progress = no_progress) -> Features:
    """On the working grid, with the scans' own intensities: normalising is up to the file.

    A compartment that is absent, or that the file's limits exclude, is left out.
    """
    extractor, mask = _extractor(Path(path).expanduser()), _image(labels)
    from radiomics.imageoperations import checkMask

    seen = study.volumes_seen(TumourVolumes.from_counts(count_labels(labels)))

    def is_accepted(part: Compartment) -> bool:
        try:
            checkMask(mask, mask, **extractor.settings | {"label": int(part)})
        except ValueError:
            return False
        return seen.shows(part.region)

    parts = list(filter(is_accepted, TUMOUR_COMPARTMENTS))
    features: Features = {}
    for done, (sequence, scan) in enumerate(study.scans.items()):
        image = _image(scan.array)
        for number, part in enumerate(parts):
            progress("Running pyradiomics", (done + number / len(parts)) / len(study.scans))
            try:
                values = extractor.execute(image, mask, label=int(part))
            except (ValueError, RuntimeError, LookupError) as error:
                raise InputError(
                    f"pyradiomics failed on {part.title.lower()} in the {sequence.title}: {error}"
                ) from error
            for name, value in values.items():
                if not name.startswith("diagnostics_"):
                    start = part.code if name.startswith("original_shape") else f"{part.code}_{sequence.value}"
                    features[f"{start}_{name}"] = float(value) if math.isfinite(value) else None
        extractor.enableFeatureClassByName("shape", False)  # it does not depend on the sequence
    return features


def _extractor(path: Path) -> Any:
    if find_spec("radiomics") is None:
        raise InputError("A parameter file needs pyradiomics. Install the extra: pip install '.[radiomics]'")
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE_BYTES:
        raise InputError(f"{path} {'is too large for a parameter file' if path.is_file() else 'does not exist'}.")
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    for library in ("radiomics", "pykwalify"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        return RadiomicsFeatureExtractor(str(path))
    except Exception as error:  # its YAML reader, its schema and its own checks each have their kinds
        cause = " ".join(str(getattr(error, "msg", error)).split())
        raise InputError(f"pyradiomics cannot use {path.name}: {cause}") from error


def _image(array: np.ndarray) -> Any:
    import SimpleITK

    return SimpleITK.GetImageFromArray(array.T)
