"""What a network found, before it becomes labels."""

from dataclasses import dataclass

import numpy as np

from brats_viewer.core.labels import Region
from brats_viewer.segmentation.models.cards import Card


@dataclass(frozen=True, eq=False)
class Prediction:
    """`probabilities` are in 255ths, shaped as the images, with each region's threshold at one half.

    `disagreement` is that of the first pass with a mirrored one, and None where there was one pass.
    """

    probabilities: dict[Region, np.ndarray]
    disagreement: float | None
    card: Card
    device: str
