"""The masks that a reader may start from, beside a model's own: gross mistakes, and cavities not yet outlined."""

import numpy as np
from scipy import ndimage

from brats_viewer.core.labels import BACKGROUND, NESTED_REGIONS, Compartment, Region
from brats_viewer.training.click.mistakes import Mistake, labels_of

_TUMOUR = len(NESTED_REGIONS)
# What goes wrong, and the label that it gets; None for a false lesion.
_BLUNDERS = (
    (Region.NECROSIS, Compartment.OEDEMA),
    (Region.NECROSIS, Compartment.ENHANCING),
    (Region.NECROSIS, BACKGROUND),
    (Region.ENHANCING, Compartment.NECROSIS),
    (Region.ENHANCING, Compartment.OEDEMA),
    (Region.CORE, Compartment.OEDEMA),
    (Region.OEDEMA, BACKGROUND),
    (Region.OEDEMA, Compartment.NECROSIS),
    (Region.WHOLE, BACKGROUND),
    (None, Compartment.OEDEMA),
    (None, Compartment.ENHANCING),
    (Region.NECROSIS, Compartment.CAVITY),
)


def blunder(mistake: Mistake, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Labels and probabilities with a whole part mislabelled, or with a false lesion."""
    truth, probabilities = mistake.truth, mistake.probabilities[:_TUMOUR]
    labels = truth.copy() if random.random() < 0.3 else labels_of(probabilities)
    region, label = _BLUNDERS[random.integers(len(_BLUNDERS))]
    labels[region.voxels_in(truth) | region.voxels_in(labels) if region else _false_lesion(mistake, random)] = label
    if random.random() < 0.7:  # the model is sure of it too
        regions = np.array([region.voxels_in(labels) for region in NESTED_REGIONS], np.float32)
        sure, trace = 255 * ndimage.gaussian_filter(regions, (0, 0.7, 0.7, 0.7)), max(random.uniform(-0.1, 0.1), 0)
        probabilities = np.rint((1 - trace) * sure + trace * probabilities).astype(np.uint8)
    return labels, probabilities


def _false_lesion(mistake: Mistake, random: np.random.Generator) -> np.ndarray:
    healthy = (mistake.truth == BACKGROUND) & mistake.images.any(axis=0)
    centre = random.choice(np.argwhere(healthy))
    distance = np.linalg.norm(np.moveaxis(np.indices(healthy.shape), 0, -1) - centre, axis=-1)
    image = ndimage.gaussian_filter(mistake.images[random.integers(len(mistake.images))].astype(np.float32), 1.5)
    return healthy & (distance + abs(image - image[tuple(centre)]) * random.uniform(0, 0.6) < random.uniform(4, 16))


def missed_cavity(mistake: Mistake, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Labels without a cavity. A model knows simulated cavities better than real ones, so it seldom gives a hint."""
    probabilities, kind = mistake.probabilities.copy(), random.random()
    labels = labels_of(probabilities[:_TUMOUR])
    if kind < 0.2:
        return np.zeros_like(labels), probabilities[:0]
    if kind < 0.4:
        labels = mistake.truth.copy()
        labels[Region.CAVITY.voxels_in(labels)] = random.choice([BACKGROUND, Compartment.NECROSIS])
        return labels, probabilities[:0]
    if kind < 0.6:
        return labels, probabilities[:_TUMOUR]
    probabilities[_TUMOUR] = probabilities[_TUMOUR] * random.choice([0, random.random(), 1])
    return labels, probabilities
