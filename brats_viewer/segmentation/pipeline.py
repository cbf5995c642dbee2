"""Segment a study: check that the model applies, run it, and turn probabilities into labels."""

import math

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import extent
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Region
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Study
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.segmentation import remote
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.options import DEFAULT_OPTIONS, SegmentationOptions

_LARGEST_BOX_VOXELS = 320**3  # bounds the memory when stray voxels lie far from the brain


def segment(
    study: Study,
    options: SegmentationOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
    call: Caller = call_here,
) -> Segmentation:
    """Outline the tumour. Raises `InputError` for scans of a kind that the model was not trained on."""
    if study.obstacle:
        raise InputError(study.obstacle)
    if math.prod(extent(study.brain_box)) > _LARGEST_BOX_VOXELS:
        raise InputError("The scans hold stray voxels far from the brain. Set their background to zero.")
    progress("Loading the model", 0.05)
    box = study.brain_box
    images = {sequence: scan.array[box] * study.brain[box] for sequence, scan in study.scans.items()}
    ceilings = {sequence: scan.ceiling for sequence, scan in study.scans.items()}
    probabilities, plan = call(remote.predict, images, ceilings, options, progress=progress)
    progress("Labelling the compartments", 0.95)
    probabilities = {region: np.require(values, requirements="W") for region, values in probabilities.items()}
    if not study.shows_oedema:
        probabilities[Region.WHOLE] = probabilities[Region.CORE].copy()  # only the core is outlined
    labels, notes = to_labels(probabilities, plan.card.settings.clean_up)
    if plan.card.is_unproven:
        notes = (f"The model '{plan.card.name}' has not been shown to work on new patients. Check it all.", *notes)
    if 2 * np.count_nonzero(labels) > np.count_nonzero(study.brain[box]):
        notes = ("The model marked most of the brain, so it has failed: check its weights and the sequences.", *notes)
    packed = {region: Packed.of(values, box) for region, values in probabilities.items()}
    return Segmentation(
        Source.MODEL,
        plan.title,
        Packed.of(labels, box),
        packed,
        notes,
        device=plan.device,
        model_sha256=plan.sha256,
        model_version=plan.card.version,
    )
