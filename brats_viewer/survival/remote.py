"""A survival CNN needs torch, so the window hands it to a helper process without importing it."""

import numpy as np

from brats_viewer.runtime.progress import Progress


def convolved(weights: dict[str, np.ndarray], images: np.ndarray, progress: Progress) -> np.ndarray:
    from brats_viewer.survival import cnn

    return cnn.convolved(weights, images)
