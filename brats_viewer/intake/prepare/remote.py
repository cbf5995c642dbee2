"""The steps that need ITK or torch, which the window hands to a helper process without importing either."""

import numpy as np

from brats_viewer.core.geometry.volume import Volume
from brats_viewer.runtime.progress import Progress


def register(fixed: Volume, moving: list[Volume], from_centres: bool, progress: Progress) -> list[np.ndarray | None]:
    from brats_viewer.intake.prepare import register

    return register.register(fixed, moving, from_centres, progress)


def find_brain(head: np.ndarray, progress: Progress) -> tuple[np.ndarray, float]:
    from brats_viewer.intake.prepare import skull

    return skull.find_brain(head, progress)
