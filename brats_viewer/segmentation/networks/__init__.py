"""A module for each kind of network, all with the same two functions.

`load(card, device, precision)` gives the network, ready for inference. `predict(network, settings, inputs, thorough,
advance)` gives probabilities (outputs, x, y, z) in the order of the card's outputs. `thorough` asks for every flip
that helps.
"""

from collections.abc import Callable

Advance = Callable[[float], None]
"""Hears the share of the work that is done, and may raise to stop it."""


def part(advance: Advance, start: float, stop: float) -> Advance:
    """For a piece of the work that runs from the share `start` to the share `stop`."""
    return lambda done: advance(start + done * (stop - start))
