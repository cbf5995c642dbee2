"""Slices with the mask over them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel, bounding_box, corner
from brats_viewer.core.labels import Compartment, Region
from brats_viewer.core.study import Study

COLOURS = {compartment: compartment.colour for compartment in Compartment}
CHANGE_COLOURS = {"unchanged": "#80868f", "added": "#2ee6d6", "removed": "#ff6a3d", "relabelled": "#8a4dff"}

_EDGE = 128


def rgb(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])


def colour_table(colours: Mapping[Any, str], fill_opacity: float, line_opacity: float = 1.0) -> np.ndarray:
    """(256, 4): RGBA for the values that `with_edges` gives; transparent for labels without a colour."""
    table = np.zeros((256, 4), np.uint8)
    for label, colour in colours.items():
        table[label] = [*rgb(colour), round(255 * fill_opacity)]
        table[label + _EDGE] = [*rgb(colour), round(255 * line_opacity)]
    return table


def without_fill(table: np.ndarray) -> np.ndarray:
    """A `colour_table` that draws the lines alone."""
    return table * (np.arange(len(table)) >= _EDGE)[:, None]


def with_edges(labels: np.ndarray, line_pixels: int) -> np.ndarray:
    """Mark the pixels just inside each region's border. Where two regions meet, the higher label has the line.

    Necrosis counts as the highest: it lies inside the others, and would have no contour of its own.
    """
    ranks = labels + (labels == Compartment.NECROSIS.value) * np.uint8(_EDGE)
    lowest = ranks.copy()
    for near, far in ((np.s_[:-line_pixels], np.s_[line_pixels:]), (np.s_[line_pixels:], np.s_[:-line_pixels])):
        np.minimum(lowest[near], ranks[far], out=lowest[near])
        np.minimum(lowest[:, near], ranks[:, far], out=lowest[:, near])
    return labels + (ranks > lowest) * np.uint8(_EDGE)


def changes(labels: np.ndarray, original: np.ndarray) -> np.ndarray:
    """0 outside both masks, and otherwise the place in `CHANGE_COLOURS`, counted from 1."""
    return np.select([labels == original, original == 0, labels == 0], [original != 0, 2, 3], 4).astype(np.uint8)


def to_grey(values: np.ndarray, window: tuple[float, float]) -> np.ndarray:
    low, high = window
    scaled = (values.astype(np.float32, order="C") - low) * np.float32(255 / (high - low))
    return scaled.clip(0, 255, out=scaled).astype(np.uint8)


def checkerboard(first: np.ndarray, second: np.ndarray, tile: int = 24) -> np.ndarray:
    """Anatomy runs on across the tiles' borders when the two pictures are aligned."""
    rows, columns = np.ogrid[: first.shape[0], : first.shape[1]]
    return np.where((rows // tile + columns // tile) % 2, second, first)


def tumour_focus(study: Study, labels: np.ndarray) -> Voxel:
    """A voxel in the middle of the core's largest axial section; failing that the tumour's, cavity's or brain's."""
    box = bounding_box(labels)
    if box is None:
        return tuple((side.start + side.stop) // 2 for side in study.brain_box)
    tumour, core = Region.WHOLE.voxels_in(labels[box]), Region.CORE.voxels_in(labels[box])
    # A few stray voxels of core should not draw the view away from a large lesion.
    region = core if 50 * np.count_nonzero(core) > np.count_nonzero(tumour) else tumour
    if not region.any():
        region = Region.CAVITY.voxels_in(labels[box])
    z = _middle_of_largest(region.sum(axis=(0, 1)))
    y = _middle_of_largest(region[:, :, z].sum(axis=0))
    x = _middle_of_largest(region[:, y, z])
    return tuple((corner(box) + np.array([x, y, z])).tolist())


def _middle_of_largest(sizes: np.ndarray) -> int:
    largest = np.flatnonzero(sizes == sizes.max())
    return int(largest[len(largest) // 2])
