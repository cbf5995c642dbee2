"""Turn a model's probabilities into labels, with the clean-up on that model's card."""

from collections.abc import Iterable, Mapping

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.segmentation import LIKELY
from brats_viewer.segmentation.cleaning import Draft, Step

_OUTERMOST_FIRST = {
    Region.WHOLE: Compartment.OEDEMA,
    Region.CORE: Compartment.NECROSIS,
    Region.ENHANCING: Compartment.ENHANCING,
}


def to_labels(
    probabilities: Mapping[Region, np.ndarray], clean_up: Iterable[Step]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The labels, and what the reader should be told. Each voxel takes the innermost region that is likely there.

    `probabilities` are in 255ths, and `clean_up` is that of the model's card.
    """
    labels = np.zeros(probabilities[Region.WHOLE].shape, np.uint8)
    box = bounding_box(np.maximum.reduce(list(probabilities.values())) >= LIKELY)
    if box is None:
        return labels, ()
    box = grown(box, 1, labels.shape)
    draft = Draft(labels[box], {region: values[box] for region, values in probabilities.items()})
    for region, compartment in _OUTERMOST_FIRST.items():
        draft.labels[draft.probabilities[region] >= LIKELY] = compartment
    for step in clean_up:
        step.apply(draft)
    return labels, tuple(draft.notes)
