"""Skull stripping may need torch, so the window hands it to a helper process without importing that."""

import numpy as np

from brats_viewer.runtime.progress import Progress


def find_brain(head: np.ndarray, device: str, progress: Progress) -> tuple[np.ndarray, float]:
    from brats_viewer.intake.prepare import skull

    return skull.find_brain(head, device, progress)
