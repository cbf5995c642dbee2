"""The steps that need VTK, which the window hands to a helper process without importing it."""

import numpy as np

from brats_viewer.core.geometry.boxes import Box
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.render.camera import Camera
from brats_viewer.runtime.progress import Progress


def set_brain(tissue: np.ndarray, box: Box, progress: Progress) -> None:
    from brats_viewer.render import scene

    scene.set_brain(tissue, box, progress)


def set_tumour(labels: Packed, progress: Progress) -> None:
    from brats_viewer.render import scene

    scene.set_tumour(labels, progress)


def draw(camera: Camera, size: tuple[int, int], hidden: frozenset[int], progress: Progress) -> np.ndarray:
    from brats_viewer.render import scene

    return scene.draw(camera, size, hidden, progress)


def renderer_name(progress: Progress) -> str:
    from brats_viewer.render import scene

    return scene.renderer_name(progress)


def triangles(region: Packed, progress: Progress) -> np.ndarray:
    from brats_viewer.render import scene

    return scene.triangles(region, progress)
