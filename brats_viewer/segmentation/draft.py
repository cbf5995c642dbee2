"""A mask while it is cleaned up."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from brats_viewer.core.labels import Region
from brats_viewer.core.study import Sequence


@dataclass(eq=False)
class Draft:
    """`probabilities`, in 255ths, and `images` are shaped as `labels`, which is a box round what the model found.

    `healthy` samples each image in the rest of the brain. `notes` are for the reader.
    """

    labels: np.ndarray
    probabilities: Mapping[Region, np.ndarray]
    images: Mapping[Sequence, np.ndarray]
    healthy: Mapping[Sequence, np.ndarray]
    notes: list[str] = field(default_factory=list)

    @property
    def tumour(self) -> np.ndarray:
        return Region.WHOLE.voxels_in(self.labels)

    def keep_tumour(self, kept: np.ndarray) -> None:
        """Erase the tumour outside `kept`."""
        self.labels[self.tumour & ~kept] = 0
