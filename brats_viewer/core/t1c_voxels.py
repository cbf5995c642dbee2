"""Labels of the working grid on the T1c's own voxels."""

from itertools import product

import numpy as np

from brats_viewer.core.geometry.boxes import Box, bounding_box
from brats_viewer.core.geometry.orientation import reordered_like
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import Study


def in_t1c_order(study: Study, labels: np.ndarray) -> Volume:
    """`labels` of the working grid of `study`, in the voxel order of its T1c's file."""
    return reordered_like(Volume(labels, study.grid.affine), study.t1c_grid.affine)


def labels_on_t1c(study: Study, labels: np.ndarray, part: Box | None = None) -> np.ndarray:
    """The nearest of `labels` for each of the T1c's voxels, or for that `part` of them."""
    return in_t1c_order(study, labels).on(study.t1c_grid, labels=True)[part or ...]


def box_on_t1c(study: Study, labels: np.ndarray) -> Box:
    """A part of the T1c's grid that holds all of `labels` but the background."""
    box = bounding_box(labels) or study.brain_box
    reached = _in_t1c(study, np.array(list(product(*((side.start - 1, side.stop) for side in box)))).T)
    low = np.floor(reached.min(axis=1)).astype(int).clip(0, np.subtract(study.t1c_grid.shape, 1))
    high = np.ceil(reached.max(axis=1) + 1).astype(int).clip(low + 1, study.t1c_grid.shape)
    return tuple(map(slice, low.tolist(), high.tolist()))


def is_between_slices(study: Study, voxels: np.ndarray) -> bool:
    """Whether none of the T1c's own voxels has its centre in the connected `voxels` (3, n) of the working grid."""
    if np.ptp(_in_t1c(study, voxels), axis=1).min() >= 1:
        return False
    region = np.zeros(study.grid.shape, np.uint8)
    region[tuple(voxels)] = 1
    return not labels_on_t1c(study, region, box_on_t1c(study, region)).any()


def _in_t1c(study: Study, voxels: np.ndarray) -> np.ndarray:
    to_t1c = np.linalg.solve(study.t1c_grid.affine, study.grid.affine)
    return to_t1c[:3, :3] @ voxels + to_t1c[:3, 3:]
