"""Skull stripping needs torch, so it is handed to a helper process without importing that."""

import numpy as np

from brats_viewer.runtime.progress import Progress


def warm_up(device: str, progress: Progress) -> None:
    from brats_viewer.intake.prepare import skull

    skull.warm_up(device)


def find_brain(head: np.ndarray, device: str, progress: Progress) -> tuple[np.ndarray, float]:
    from brats_viewer.intake.prepare import skull

    return skull.find_brain(head, device, progress)
