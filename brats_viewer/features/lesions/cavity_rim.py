"""RANO does not measure the enhancing rim of a resection cavity, except where it forms a nodule."""

import numpy as np

from brats_viewer.core.geometry.boxes import Box, grown, within
from brats_viewer.core.geometry.pieces import dilated
from brats_viewer.core.labels import Region

_RIM_MM = 5


def thin_rim(labels: np.ndarray, box: Box) -> np.ndarray:
    """In `box` of `labels`, the tumour core that lies within 5 mm of a cavity and is under about 5 mm thick."""
    wider = grown(box, _RIM_MM, labels.shape)
    near = Region.CAVITY.voxels_in(labels[wider])
    if not near.any():
        return near[within(box, wider)]
    for _ in range(_RIM_MM):
        near = dilated(near)
    core = Region.CORE.voxels_in(labels[wider])
    deep = ~dilated(dilated(~core), faces_only=True)
    return (core & near & ~dilated(dilated(deep)))[within(box, wider)]
