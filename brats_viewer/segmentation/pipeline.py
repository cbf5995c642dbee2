"""Segment a study: check that the model applies, run it, and turn probabilities into labels."""

import math
from dataclasses import replace

import numpy as np

from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import extent
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import NESTED_REGIONS, Compartment, Region
from brats_viewer.core.segmentation import Segmentation, Source
from brats_viewer.core.study import Sequence, Study
from brats_viewer.runtime.progress import Progress, no_progress
from brats_viewer.runtime.worker import Caller, call_here
from brats_viewer.segmentation import remote
from brats_viewer.segmentation.doubts import doubts_from, failure_measures
from brats_viewer.segmentation.labelling import to_labels
from brats_viewer.segmentation.options import DEFAULT_OPTIONS, SegmentationOptions
from brats_viewer.segmentation.prediction import Prediction

SIMULATED_CAVITY = (
    "The model learnt resection cavities from simulations, and has not been validated on real ones. "
    "Check the cavity and any residual tumour."
)
NO_CAVITY = "This model knows no resection cavity, and may label one as necrosis. The default model outlines it."
UNDIVIDED = "With no contrast the outline is less reliable, and all of it has one label, that of oedema."
_LARGEST_BOX_VOXELS = 320**3  # bounds the memory when stray voxels lie far from the brain


def segment(
    study: Study,
    options: SegmentationOptions = DEFAULT_OPTIONS,
    progress: Progress = no_progress,
    call: Caller = call_here,
) -> Segmentation:
    """Outline the tumour in `study`, as in a scan before surgery; `Segmentation.for_scan` gives the other outline.

    `options` choose the model and the device, `progress` hears how far it is, and `call` runs the network, here or
    in a helper process. Raises `InputError` for scans of a kind that the model was not trained on.
    """
    if study.obstacle:
        raise InputError(study.obstacle)
    if math.prod(extent(study.brain_box)) > _LARGEST_BOX_VOXELS:
        raise InputError("The scans hold stray voxels far from the brain. Set their background to zero.")
    progress("Loading the model", 0.05)
    images, ceilings = brain_images(study)
    if Sequence.T1C not in images:  # every network needs that channel, and finds the whole tumour by T2 and FLAIR
        images[Sequence.T1C], ceilings[Sequence.T1C] = images[Sequence.T1], ceilings[Sequence.T1]
    prediction = call(remote.predict, images, ceilings, options, progress=progress)
    progress("Labelling the compartments", 0.95)
    return _labelled(study, images, replace(prediction, probabilities=_visible(study, prediction.probabilities)))


def brain_images(study: Study) -> tuple[dict[Sequence, np.ndarray], dict[Sequence, float]]:
    """The scans of `study` as a network takes them, cropped to the brain and zero outside it, and their ceilings."""
    box = study.brain_box
    images = {sequence: scan.array[box] * study.brain[box] for sequence, scan in study.scans.items()}
    return images, {sequence: scan.ceiling for sequence, scan in study.scans.items()}


def _visible(study: Study, found: dict[Region, np.ndarray]) -> dict[Region, np.ndarray]:
    """The probabilities `found`, without what the sequences of `study` cannot show."""
    if not study.shows_oedema:
        found = found | {Region.WHOLE: found[Region.CORE]}
    if Sequence.T1C not in study.scans:
        unseen = {region: np.zeros_like(found[region]) for region in (Region.CORE, Region.ENHANCING)}
        found = found | unseen | {Region.WHOLE: np.maximum.reduce([found[region] for region in NESTED_REGIONS])}
    return found


def _labelled(study: Study, images: dict[Sequence, np.ndarray], prediction: Prediction) -> Segmentation:
    card, probabilities, box = prediction.card, prediction.probabilities, study.brain_box
    settings = card.settings
    before, notes_before = to_labels(probabilities, settings.clean_up, images)
    after, notes_after = to_labels(probabilities, settings.clean_up_after_surgery, images, with_cavity=True)
    cavity_ml = int(np.count_nonzero(after == Compartment.CAVITY.value)) / 1000
    if Sequence.T1C not in study.scans:
        notes_before = notes_after = (UNDIVIDED,)
        cavity_ml = 0.0  # necrosis without its enhancing rim passes for a cavity, which is no sign of surgery
    unproven = [f"The model '{card.name}' has not been shown to work on new patients. Check it all."]
    cautions = unproven if card.is_unproven else []
    return Segmentation(
        Source.MODEL,
        card.title,
        Packed.of(before, box),
        {region: Packed.of(values, box) for region, values in probabilities.items()},
        (*cautions, *notes_before),
        device=prediction.device,
        model_sha256=card.sha256,
        model_version=card.version,
        doubts=doubts_from(failure_measures(prediction, before, images, study.brain[box]), settings.limits),
        other_labels=Packed.of(after, box),
        other_notes=(*cautions, SIMULATED_CAVITY if Region.CAVITY in probabilities else NO_CAVITY, *notes_after),
        large_cavity_ml=cavity_ml if cavity_ml > settings.limits["cavity_ml"] else 0.0,
    )
