"""Code that takes numpy's arrays and torch's tensors alike, so that a CPU need not wait for torch to load."""

from importlib import import_module
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A numpy array, or a torch tensor on any device."""


def library_of(array: Array) -> ModuleType:
    """numpy or torch. Use only those of its functions that mean the same in both."""
    return np if isinstance(array, np.ndarray) else import_module("torch")


def as_numpy(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.cpu().numpy()


def zeros_beside(array: Array, shape: tuple[int, ...]) -> Array:
    """Of `shape`, with the type and device of `array`."""
    return library_of(array).zeros(shape, dtype=array.dtype, device=array.device)


def sigmoid_(logits: Array) -> Array:
    """In place, by way of tanh, which cannot overflow."""
    logits *= 0.5
    library_of(logits).tanh(logits, out=logits)
    logits *= 0.5
    logits += 0.5
    return logits
