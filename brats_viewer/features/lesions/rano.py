"""The RANO pair of diameters of one lesion."""

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.features.lesions.diameters import Diameters

LEAST_DIAMETER_MM = 10
_PINHOLE_PIXELS = 12  # a few stray pixels must not halve a diameter


def find_diameters(enhancing: np.ndarray, necrosis: np.ndarray, origin: np.ndarray) -> Diameters | None:
    """The pair with the largest product in any axial slice. The arrays are crops of the grid from `origin` on."""
    from brats_viewer.features.radiomics.kernels import perpendicular_chords

    best, largest = None, 0.0
    areas = (enhancing | necrosis).sum(axis=(0, 1)) * enhancing.any(axis=(0, 1))
    for index in np.argsort(-areas, kind="stable").tolist():
        # Two lines that cross inside a convex shape span a quadrangle of half their product. A slice far smaller
        # than that could win only as a thin cross, whose product would be no measure of its size.
        if 3 * areas[index] <= largest:
            break
        box = bounding_box(enhancing[:, :, index] | necrosis[:, :, index])
        assert box is not None
        section = _with_enclosed(*(np.pad(region[(*box, index)], 2) for region in (enhancing, necrosis)))
        edge = np.concatenate([np.argwhere(np.diff(section, axis=axis)) + np.eye(2)[axis] / 2 for axis in range(2)])
        ends = np.zeros((4, 2))
        perpendicular_chords(section.view(np.uint8), edge[np.lexsort(edge.T)], ends)
        product = float(np.linalg.norm(ends[0] - ends[1]) * np.linalg.norm(ends[2] - ends[3]))
        if product > largest + 1e-6:
            a, b, c, d = ((x, y) for x, y in (ends + corner(box) - 2 + origin[:2]).round(3).tolist())
            best, largest = Diameters(index + int(origin[2]), ((a, b), (c, d))), product
    return best


def _with_enclosed(enhancing: np.ndarray, necrosis: np.ndarray) -> np.ndarray:
    """Enhancing tumour, and each patch of necrosis whose border is at least half enhancing: a ring may have gaps."""
    gaps, sizes = find_pieces(~(enhancing | necrosis))
    enhancing = enhancing | (gaps > 1) & (sizes <= _PINHOLE_PIXELS)[gaps]  # piece 1 is the outside
    if not necrosis.any():
        return enhancing
    numbers, sizes = find_pieces(necrosis)
    enclosed, exposed = (
        np.bincount(numbers[dilated(beside, faces_only=True)], minlength=len(sizes))
        for beside in (enhancing, ~(enhancing | necrosis))
    )
    return enhancing | necrosis & (enclosed >= exposed)[numbers]
