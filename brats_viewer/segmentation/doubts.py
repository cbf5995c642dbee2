"""Signs that a model has failed on this patient, none of which needs a reference. Their limits are on its card."""

from collections.abc import Mapping

import numpy as np

from brats_viewer.core.labels import Region
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.labelling import healthy_sample
from brats_viewer.segmentation.prediction import Prediction
from brats_viewer.segmentation.uncertainty import uncertain_share

_SAMPLE = (slice(None, None, 2),) * 3
_SAMPLED_VOXELS_PER_ML = 125
_FLUID_DARKNESS = 0.6  # of healthy brain's median, on a FLAIR

_REASONS = {
    "brain_share": "it covers {:.0%} of the brain, more than a tumour is likely to",
    "fluid_ml": "{:.0f} mL of it looks like cerebrospinal fluid, so it may run into the ventricles",
    "disagreement": "the model gave another outline for the mirrored scans, {:.0%} different",
    "uncertain_share": "the model is unsure of much of it",
}


def failure_measures(
    prediction: Prediction, labels: np.ndarray, images: Mapping[Sequence, np.ndarray], brain: np.ndarray
) -> dict[str, float]:
    """By name; each rises with failure. `labels` were made of `prediction`; `images` and `brain` are shaped as they."""
    return outline_measures(labels, images, brain) | {
        "disagreement": prediction.disagreement or 0.0,
        "uncertain_share": uncertain_share(prediction.probabilities[Region.WHOLE][_SAMPLE] / 255, voxel_mm3=8),
    }


def outline_measures(labels: np.ndarray, images: Mapping[Sequence, np.ndarray], brain: np.ndarray) -> dict[str, float]:
    """Those of the `failure_measures` that anybody's `labels` have."""
    outlined = int(np.count_nonzero(Region.WHOLE.voxels_in(labels[_SAMPLE])))
    return {
        "brain_share": outlined / max(int(np.count_nonzero(brain[_SAMPLE])), 1),
        "fluid_ml": _fluid_ml(labels, images),
    }


def doubts_from(measures: Mapping[str, float], limits: Mapping[str, float]) -> tuple[str, ...]:
    """The reason, as a clause, for each of `measures` that is over its entry in `limits`."""
    return tuple(reason.format(measures[name]) for name, reason in _REASONS.items() if measures[name] > limits[name])


def _fluid_ml(labels: np.ndarray, images: Mapping[Sequence, np.ndarray]) -> float:
    """Outlined, and as dark as fluid on the FLAIR. A cyst is too, so only a large volume tells."""
    if Sequence.FLAIR not in images:
        return 0.0
    flair = images[Sequence.FLAIR]
    healthy = healthy_sample(flair, labels)
    if not len(healthy) or np.percentile(healthy, 1) < 0:  # a z-scored image has no darkness to go by
        return 0.0
    outlined = flair[_SAMPLE][Region.WHOLE.voxels_in(labels[_SAMPLE])]
    return int(np.count_nonzero(outlined < _FLUID_DARKNESS * np.median(healthy))) / _SAMPLED_VOXELS_PER_ML
