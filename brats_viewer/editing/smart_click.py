"""One click relabels a whole area in 3D.

Two small perceptrons judge each voxel near the click, first on a 2 mm grid and then at 1 mm where the first
saw any chance. They learnt from simulated clicks on the training patients (scripts/train_smart_click.py).
"""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Voxel, around
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.click_evidence import ClickEvidence, enlarge
from brats_viewer.editing.patch import Patch
from brats_viewer.runtime.paths import RESOURCES

WEIGHTS_FILE = RESOURCES / "models" / "smart_click.safetensors"
_ANY_CHANCE = 0.1
_SURE_ENOUGH = 0.58  # on the patients set aside, this mends as much as a half does and harms fewer

Weights = dict[str, np.ndarray]


def smart_click(
    study: Study,
    labels: np.ndarray,
    segmentation: Segmentation,
    voxel: Voxel,
    label: int,
    weights: Weights | None = None,
) -> Patch:
    """Give `label` to the area around `voxel`. Only voxels that now have the clicked voxel's label change."""
    if labels[voxel] == label:
        raise InputError("That place has this label already." if label else "Nothing is outlined there.")
    weights = weights or _shipped_weights()
    evidence = ClickEvidence(study, labels, segmentation, voxel, label)
    if not evidence.candidates[evidence.seed]:
        raise InputError("That place is outside the brain.")
    first_answer, undecided = first_look(evidence, weights)
    area = np.zeros_like(undecided)
    area[undecided] = _judge(evidence.fine(first_answer, undecided), weights, "fine") > _SURE_ENOUGH
    clicked = around(evidence.seed, 1, area.shape)
    area[clicked] = evidence.candidates[clicked]
    return Patch(evidence.box, piece_at(area, evidence.seed), label)


def first_look(evidence: ClickEvidence, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities on the coarse grid, and the voxels that deserve a closer look."""
    answer = np.zeros(evidence.coarse_candidates.shape, np.float32)
    answer[evidence.coarse_candidates] = _judge(evidence.coarse(), weights, "coarse")
    return answer, evidence.candidates & (enlarge(answer, evidence.candidates.shape) > _ANY_CHANCE)


def _judge(features: np.ndarray, weights: Weights, stage: str) -> np.ndarray:
    for layer in (0, 2, 4):
        features = features @ weights[f"{stage}.{layer}.weight"].T
        features += weights[f"{stage}.{layer}.bias"]
        if layer < 4:
            np.maximum(features, 0, out=features)
    return (1 + np.tanh(features[:, 0] / 2)) / 2


@cache
def _shipped_weights() -> Weights:
    return load_file(WEIGHTS_FILE)
