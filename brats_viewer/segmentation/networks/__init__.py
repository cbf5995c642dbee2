"""A module for each kind of network, all with the same two functions.

`load(card, device)` gives the network, in float32 and ready for inference, and
`predict(network, settings, inputs, advance)` gives what it `Found`.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

from brats_viewer.core.geometry.boxes import Box, whole
from brats_viewer.segmentation.arrays import Array

Advance = Callable[[float], None]
"""Hears the share of the work that is done, and may raise to stop it."""


class Found(NamedTuple):
    """`probabilities` (outputs, x, y, z) fill `box` of the images, and are zero outside it.

    `disagreement` is one less the Dice of the first pass's whole tumour with a mirrored pass's, if there was one.
    """

    probabilities: Array
    box: Box
    disagreement: float | None = None

    @classmethod
    def everywhere(cls, probabilities: Array) -> Self:
        return cls(probabilities, whole(probabilities.shape[1:]))


def part(advance: Advance, start: float, stop: float) -> Advance:
    """For a piece of the work that runs from the share `start` to the share `stop`."""
    return lambda done: advance(start + done * (stop - start))
