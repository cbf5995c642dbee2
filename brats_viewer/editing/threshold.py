"""A brush that paints only grey values within a range."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from brats_viewer.editing.patch import Patch


class GreyRange(NamedTuple):
    """In a sequence's own units. Both ends belong to it, and either may be infinite."""

    low: float
    high: float

    def holds(self, values: np.ndarray) -> np.ndarray:
        return (values >= self.low) & (values <= self.high)


def within_range(dab: Patch, image: np.ndarray, grey_range: GreyRange) -> Patch:
    """The part of `dab` where `image`, the values in its box, is within `grey_range`."""
    return replace(dab, where=dab.where & grey_range.holds(image))
