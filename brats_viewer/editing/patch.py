"""What a tool proposes to change."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from brats_viewer.core.geometry.boxes import Box
from brats_viewer.core.labels import LABELS


@dataclass(frozen=True, eq=False)
class Patch:
    """Give the voxels of `box` that `where` marks the label `labels`: one for all, or an array like `where`.

    `place` tells the reader where that is, as in 'on 5 axial slices'.
    """

    box: Box
    where: np.ndarray
    labels: int | np.ndarray
    place: str = ""

    def limited_to(self, over: Collection[int], mask: np.ndarray) -> Self:
        """Without the voxels whose label in `mask` is not in `over`."""
        if set(over) >= set(LABELS):
            return self
        return replace(self, where=self.where & np.isin(mask[self.box], list(over)))
