"""Turn a model's probabilities into labels, with the clean-up on that model's card."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, grown
from brats_viewer.core.labels import NESTED_REGIONS, Compartment, Region
from brats_viewer.core.segmentation import LIKELY
from brats_viewer.core.study import Sequence
from brats_viewer.segmentation.cleaning import Step
from brats_viewer.segmentation.draft import Draft

_OUTERMOST_FIRST = {
    Region.WHOLE: Compartment.OEDEMA,
    Region.CORE: Compartment.NECROSIS,
    Region.ENHANCING: Compartment.ENHANCING,
}
_SAMPLE = (slice(None, None, 4),) * 3


def to_labels(
    probabilities: Mapping[Region, np.ndarray],
    clean_up: Iterable[Step],
    images: Mapping[Sequence, np.ndarray] | None = None,
    *,
    with_cavity: bool = False,
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The labels, and what the reader should be told. Each voxel takes the innermost region that is likely there.

    `probabilities` are in 255ths, and `clean_up` is from the model's card. `images` are shaped as the probabilities,
    and zero outside the brain. `with_cavity` labels the cavity, where it is likely and likelier than any tumour.
    """
    labels, images = np.zeros(probabilities[Region.WHOLE].shape, np.uint8), images or {}
    likely = _highest(probabilities.values()) >= LIKELY
    box = bounding_box(likely)
    if box is None:
        return labels, ()
    box = grown(box, 1, labels.shape)
    draft = Draft(
        labels[box],
        {region: values[box] for region, values in probabilities.items()},
        {sequence: image[box] for sequence, image in images.items()},
        {sequence: healthy_sample(image, likely) for sequence, image in images.items()},
    )
    for region, compartment in _OUTERMOST_FIRST.items():
        draft.labels[draft.probabilities[region] >= LIKELY] = compartment
    if with_cavity and (cavity := draft.probabilities.get(Region.CAVITY)) is not None:
        tumour = _highest(draft.probabilities[region] for region in NESTED_REGIONS)
        draft.labels[(cavity >= LIKELY) & (cavity > tumour)] = Compartment.CAVITY
    for step in clean_up:
        step.apply(draft)
    return labels, tuple(draft.notes)


def healthy_sample(image: np.ndarray, outlined: np.ndarray) -> np.ndarray:
    """Every 64th value of `image`, which is zero outside the brain, where `outlined` is zero."""
    sample = image[_SAMPLE]
    return sample[(sample != 0) & (outlined[_SAMPLE] == 0)].astype(np.float32)


def _highest(probabilities: Iterable[np.ndarray]) -> np.ndarray:
    return reduce(np.maximum, probabilities)
