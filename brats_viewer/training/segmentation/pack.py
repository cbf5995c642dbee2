"""Read a packed patient: the compact form of the cohort that the shipped networks were trained on."""

import hashlib
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from PIL import Image

from brats_viewer.core.clinical import Clinical
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import whole
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import LABELS
from brats_viewer.core.study import Scan, Sequence, Study

_SHEET_COLUMNS = 12


def read_packed(path: Path) -> tuple[Study, np.ndarray]:
    """An .npz with `brain` and `labels`, cropped to the brain, and each sequence's slices tiled into one picture."""
    try:
        with np.load(path) as stored:
            brain, labels = stored["brain"].astype(bool), stored["labels"]
            scans = {s: Scan.of(_untiled(stored[s.value].tobytes(), brain.shape) * brain, brain) for s in Sequence}
        if labels.shape != brain.shape or not np.isin(labels, LABELS).all():
            raise ValueError("the labels do not fit")
    except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
        raise InputError(f"{path.name} is not a packed patient, or it is damaged.") from error
    grid, fingerprint = Grid(brain.shape, np.diag([-1.0, -1, 1, 1])), hashlib.sha256(path.read_bytes()).hexdigest()
    study = Study(path.stem, path, fingerprint, scans, grid, grid, brain, whole(brain.shape), Clinical())
    return study, labels.astype(np.uint8)


def _untiled(picture: bytes, shape: tuple[int, ...]) -> np.ndarray:
    width, depth, slices = shape
    sheet = np.asarray(Image.open(BytesIO(picture)).convert("L"))
    tiles = sheet.reshape(-1, width, _SHEET_COLUMNS, depth).swapaxes(1, 2).reshape(-1, width, depth)
    return np.moveaxis(tiles[:slices], 0, 2)
