"""What the scans show under each value of a label map."""

from dataclasses import dataclass

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.study import Sequence, Study

_PLAINLY_ENHANCES = 1.5
_PLAINLY_UNENHANCED = 0.0
_MOST_SAMPLES = 3000
_HEALTHY_STEP = 5
_NEIGHBOURS = 2 * np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])


@dataclass(frozen=True)
class ValueAppearance:
    """Levels are medians, in deviations above the rest of the brain; None where the sequence is missing.

    `enhancement` is the mean of the level on the T1c and of its rise from the T1. The two shares are of the voxels
    that plainly enhance and plainly do not, and are 0 without a T1c. `exposure` is the share of the value's border
    that meets unlabelled tissue rather than another value.
    """

    volume_ml: float
    t2: float | None
    flair: float | None
    enhancement: float | None
    enhancing_share: float
    unenhanced_share: float
    exposure: float


def appearances(values: np.ndarray, study: Study) -> dict[int, ValueAppearance]:
    """By each value other than 0 in `values`, which lie on the study's grid. Measured on a sample of the voxels."""
    box = bounding_box(values)
    if box is None:
        return {}
    scales = _healthy_scales(values, study)
    cropped, found = np.ascontiguousarray(values[box]), {}
    labelled = np.flatnonzero(cropped)
    held = cropped.ravel()[labelled]
    for value in np.flatnonzero(np.bincount(held)).tolist():
        places = labelled[held == value]
        sample = places[:: places.size // _MOST_SAMPLES + 1]
        voxels = np.column_stack(np.unravel_index(sample, cropped.shape)) + corner(box)
        levels = {
            sequence: (study.scans[sequence].array[*voxels.T] - median) / deviation
            for sequence, (median, deviation) in scales.items()
        }
        enhancement = _enhancement(levels)
        found[value] = ValueAppearance(
            volume_ml=places.size / 1000,
            t2=_median(levels.get(Sequence.T2)),
            flair=_median(levels.get(Sequence.FLAIR)),
            enhancement=_median(enhancement),
            enhancing_share=_enhancing_share(levels),
            unenhanced_share=0.0 if enhancement is None else float(np.mean(enhancement < _PLAINLY_UNENHANCED)),
            exposure=_exposure(values, value, voxels),
        )
    return found


def _healthy_scales(values: np.ndarray, study: Study) -> dict[Sequence, tuple[float, float]]:
    """Each scan's median and deviation outside the mask, from quantiles so that vessels and fluid count little."""
    few = (slice(None, None, _HEALTHY_STEP),) * 3
    healthy = study.brain[few] & (values[few] == 0)
    scales = {}
    for sequence, scan in study.scans.items():
        tissue = scan.array[few][healthy]
        low, median, high = np.percentile(tissue, [16, 50, 84]) if tissue.size else (0, scan.mean, 0)
        scales[sequence] = float(median), float(high - low) / 2 or scan.deviation or 1.0
    return scales


def _enhancement(levels: dict[Sequence, np.ndarray]) -> np.ndarray | None:
    if Sequence.T1C not in levels:
        return None
    return levels[Sequence.T1C] - levels.get(Sequence.T1, 0) / 2


def _enhancing_share(levels: dict[Sequence, np.ndarray]) -> float:
    """What is dark on the T1 and merely less so on the T1c does not count."""
    enhancement = _enhancement(levels)
    if enhancement is None:
        return 0.0
    return float(np.mean((enhancement > _PLAINLY_ENHANCES) & (levels[Sequence.T1C] > 0)))


def _exposure(values: np.ndarray, value: int, voxels: np.ndarray) -> float:
    around = (voxels[:, None] + _NEIGHBOURS).reshape(-1, 3).clip(0, np.array(values.shape) - 1)
    neighbours = values[*around.T]
    others = neighbours[neighbours != value]
    return float(np.mean(others == 0)) if others.size else 0.0


def _median(levels: np.ndarray | None) -> float | None:
    return None if levels is None else float(np.median(levels))
