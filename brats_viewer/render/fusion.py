"""The colours of a series that is fused with another."""

from functools import cache

import numpy as np

# From dark violet to pale yellow, ever lighter, so that the order shows without colour vision too.
_STOPS = ((20, 10, 70), (95, 20, 130), (185, 50, 95), (240, 120, 30), (250, 200, 40), (255, 255, 190))


@cache
def fusion_table(opacity: float) -> np.ndarray:
    """(256, 4): RGBA for what `to_grey` gives. What lies under the window is left clear."""
    places = np.linspace(0, 255, len(_STOPS))
    colours = [np.interp(np.arange(256), places, channel) for channel in zip(*_STOPS, strict=True)]
    return np.column_stack([*colours, 255 * opacity * (np.arange(256) > 0)]).round().astype(np.uint8)
