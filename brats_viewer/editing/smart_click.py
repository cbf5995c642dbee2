"""One click relabels a whole area in 3D.

Two small perceptrons judge each voxel near the click, first on a 2 mm grid and then at 1 mm where the first
saw any chance. Another two do so for the cavity. They learnt from simulated clicks (`training.click`).
"""

from functools import cache

import numpy as np
from safetensors.numpy import load_file

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import Voxel, around
from brats_viewer.core.geometry.pieces import piece_at
from brats_viewer.core.segmentation import Segmentation
from brats_viewer.core.study import Study
from brats_viewer.editing.click_evidence import ClickEvidence, Features, enlarge
from brats_viewer.editing.patch import Patch
from brats_viewer.runtime.paths import RESOURCES

WEIGHTS_FILE = RESOURCES / "models" / "smart_click.safetensors"
_ANY_CHANCE = 0.1

Weights = dict[str, np.ndarray]
"""Layers as `<task>.<stage>.<number>.weight` and `.bias`, and each task's `.threshold` and `.joining`."""


def smart_click(
    study: Study,
    labels: np.ndarray,
    segmentation: Segmentation,
    voxel: Voxel,
    label: int,
    weights: Weights | None = None,
) -> Patch:
    """Give `label` to the area around `voxel`.

    Only voxels that have the clicked voxel's label in `labels` change, except that a cavity takes in any label.
    `segmentation` gives the model's probabilities, if it has them, and `weights` replace the shipped ones.
    """
    if labels[voxel] == label:
        raise InputError("That place has this label already." if label else "Nothing is outlined there.")
    weights = weights or _shipped_weights()
    evidence = ClickEvidence(study, labels, segmentation, voxel, label)
    if not evidence.candidates[evidence.seed]:
        raise InputError("That place is outside the brain.")
    first_answer, undecided = first_look(evidence, weights)
    task, chances = task_of(evidence), np.zeros(undecided.shape, np.float32)
    chances[undecided] = _judge(evidence.fine(first_answer, undecided), weights, f"{task}.fine")
    clicked = around(evidence.seed, 1, chances.shape)
    chances[clicked] = evidence.candidates[clicked]
    # A thin rim breaks into fragments where the answer is in doubt, so less is asked of what merely joins them.
    joined = piece_at(chances > weights[f"{task}.joining"], evidence.seed)
    area = joined & (chances > weights[f"{task}.threshold"])
    if evidence.fills_cavity:  # the perceptrons know simulated cavities only, and can stop short in another kind
        area |= evidence.even_pool()
    return Patch(evidence.box, area, label)


def first_look(evidence: ClickEvidence, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities on the coarse grid, and the voxels that deserve a closer look."""
    answer = np.zeros(evidence.coarse_candidates.shape, np.float32)
    answer[evidence.coarse_candidates] = _judge(evidence.coarse(), weights, f"{task_of(evidence)}.coarse")
    return answer, evidence.candidates & (enlarge(answer, evidence.candidates.shape) > _ANY_CHANCE)


def task_of(evidence: ClickEvidence) -> str:
    return "cavity" if evidence.fills_cavity else "tumour"


def _judge(features: Features, weights: Weights, network: str) -> np.ndarray:
    for_voxels, for_click = np.hsplit(weights[f"{network}.0.weight"], [features.voxels.shape[1]])
    values = features.voxels @ for_voxels.T
    values += weights[f"{network}.0.bias"] + for_click @ features.click
    for layer in (2, 4):
        values = np.maximum(values, 0, out=values) @ weights[f"{network}.{layer}.weight"].T
        values += weights[f"{network}.{layer}.bias"]
    return (1 + np.tanh(values[:, 0] / 2)) / 2


@cache
def _shipped_weights() -> Weights:
    return load_file(WEIGHTS_FILE)
