"""A reader who knows the right mask and always clicks the middle of the largest error."""

from itertools import permutations

import numpy as np

from brats_viewer.core.geometry.boxes import Voxel, bounding_box, corner, uncropped
from brats_viewer.core.geometry.pieces import deepest_voxel, find_pieces
from brats_viewer.core.labels import LABELS


def largest_error(labels: np.ndarray, truth: np.ndarray) -> tuple[Voxel, int] | None:
    """The voxel deepest inside the largest connected piece of one kind of mistake, and its true label."""
    box = bounding_box(labels != truth)
    if box is None:
        return None
    largest, largest_size = np.zeros(0, bool), 0
    for given, right in permutations(LABELS, 2):
        wrong = (labels[box] == given) & (truth[box] == right)
        if np.count_nonzero(wrong) > largest_size:
            numbers, sizes = find_pieces(wrong)
            if sizes.max() > largest_size:
                largest, largest_size = numbers == sizes.argmax(), sizes.max()
    piece = bounding_box(largest)
    assert piece is not None
    voxel = tuple((corner(uncropped(piece, box)) + deepest_voxel(largest[piece])).tolist())
    return voxel, int(truth[voxel])
