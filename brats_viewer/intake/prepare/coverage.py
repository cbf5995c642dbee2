"""Find where the scans end inside the brain: at the field of view, at a zero-filled slab, or in one sequence alone."""

from collections.abc import Mapping

import numpy as np

from brats_viewer.core.coverage import Coverage, Cut, Gap
from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, whole
from brats_viewer.core.geometry.pieces import dilated, find_pieces
from brats_viewer.core.study import Sequence, reference_of

_STEP = 4  # between the columns in which the surface is sought
_FLAT_MM = 0.9
_LEAST_FACE_MM2 = 700
# The share of a cap that lies in its top plane: up to 0.41 in whole brains of the training pack.
_CAP_MM, _LEAST_FLATNESS = 6, 0.5
_LEAST_GAP_ML = 1


def find_coverage(
    arrays: Mapping[Sequence, np.ndarray], brain: np.ndarray, has_skull: bool, spacing_mm: np.ndarray
) -> Coverage:
    """`arrays` and `brain` lie on the working grid; `spacing_mm` is the reference scan's own along its axes."""
    box = bounding_box(brain) or whole(brain.shape)
    # The mask of a brain that was found in a head rounds a cut off, and the head does not.
    tissue, extent = (arrays[reference_of(arrays)], whole(brain.shape)) if has_skull else (brain, box)
    cuts: list[Cut] = []
    for axis in range(3):
        for outwards in (-1, 1):
            cut = _at_border(tissue, axis, outwards) or _flat_face(tissue, extent, axis, outwards, spacing_mm[axis])
            if cut and not any(cut.normal @ known.normal > 0.99 for known in cuts):
                cuts.append(cut)
    # The T1c bounds the core, and the FLAIR, or else the T2, the oedema.
    needed = (Sequence.T1C, Sequence.FLAIR if Sequence.FLAIR in arrays else Sequence.T2)
    gaps = (_gap(sequence, arrays[sequence], brain, box) for sequence in needed if sequence in arrays)
    return Coverage(tuple(cuts), tuple(gap for gap in gaps if gap))


def _at_border(tissue: np.ndarray, axis: int, outwards: int) -> Cut | None:
    """The grid's outermost slice, if it holds more than a brain that only touches it."""
    index = tissue.shape[axis] - 1 if outwards > 0 else 0
    if np.count_nonzero(np.moveaxis(tissue, axis, 0)[index]) < _LEAST_FACE_MM2:
        return None
    return Cut(outwards * np.eye(3)[axis], outwards * index)


def _flat_face(tissue: np.ndarray, box: Box, axis: int, outwards: int, spacing_mm: float) -> Cut | None:
    """The plane that the surface lies in, seen from one end of `axis`, if it is flatter than a brain is."""
    columns = np.moveaxis(tissue[box], axis, 2)[::_STEP, ::_STEP, ::-outwards] != 0
    filled = columns.any(axis=2)
    if np.count_nonzero(filled) * _STEP**2 < _LEAST_FACE_MM2:
        return None
    across = np.column_stack([np.argwhere(filled) * _STEP, np.ones(np.count_nonzero(filled))])
    depths = columns.argmax(axis=2)[filled].astype(float)
    plane = _best_plane(across, depths)
    below = depths - across @ plane
    flat, length = np.count_nonzero(np.abs(below) < _FLAT_MM), float(np.linalg.norm([*plane[:2], 1]))
    # Thick slices make a flat step of any dome's top, so the cap spans three of them.
    cap = np.count_nonzero(below < max(_CAP_MM, 2.2 * spacing_mm))
    if flat * _STEP**2 * length < _LEAST_FACE_MM2 or flat < _LEAST_FLATNESS * cap:
        return None
    if np.count_nonzero(below < -2) > 0.05 * flat:
        return None
    normal = np.insert(plane[:2], axis, outwards) / length
    start = columns.shape[2] - 1 if outwards > 0 else 0
    return Cut(normal, float((outwards * start - plane[2]) / length + normal @ corner(box)))


def _best_plane(across: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """By RANSAC, the plane `depths = across @ plane` that has most points in it and fewest outside it."""
    triples = np.random.default_rng(0).choice(np.argsort(depths)[: int(0.8 * depths.size)], (150, 3))
    triples = triples[np.abs(np.linalg.det(across[triples])) > 100]
    planes = np.linalg.solve(across[triples], depths[triples][..., None])[..., 0]
    planes = np.vstack([[0, 0, depths.min()], planes[np.abs(planes[:, :2]).max(axis=1) < 1.1]])
    below = depths[::3] - planes @ across[::3].T
    plane = planes[np.argmax((np.abs(below) < _FLAT_MM).sum(axis=1) - 3 * (below < -2).sum(axis=1))]
    for _ in range(2):
        in_it = np.abs(depths - across @ plane) < _FLAT_MM
        plane = np.linalg.lstsq(across[in_it], depths[in_it])[0]
    return plane


def _gap(sequence: Sequence, array: np.ndarray, brain: np.ndarray, box: Box) -> Gap | None:
    inside, shown = brain[box][::2, ::2, ::2], array[box][::2, ::2, ::2] != 0
    gap = _thick_gap(inside, shown)
    for axis in range(3):
        # A blank slice counts however thin it is, and also where it is blank in every sequence.
        areas_mm2 = _STEP**2 * np.count_nonzero(np.moveaxis(array[box], axis, 0)[:, ::_STEP, ::_STEP], axis=(1, 2))
        wide, blank = np.flatnonzero(areas_mm2 >= _LEAST_FACE_MM2), np.flatnonzero(areas_mm2 == 0)
        if wide.size:
            np.moveaxis(gap, axis, 0)[blank[(blank > wide[0]) & (blank < wide[-1])] // 2] = True
    return Gap(sequence.title, box, dilated(dilated(gap, faces_only=True), faces_only=True)) if gap.any() else None


def _thick_gap(inside: np.ndarray, shown: np.ndarray) -> np.ndarray:
    """Zeros are no gap in a rim, where two strippings differ, or in fluid that lies inside the brain."""
    thick = inside & ~dilated(inside & shown)
    if np.count_nonzero(thick) * 8 < 1000 * _LEAST_GAP_ML:
        return np.zeros_like(inside)
    numbers, sizes = find_pieces(thick)
    surface = dilated(np.pad(~inside, 1, constant_values=True))[1:-1, 1:-1, 1:-1]
    at_surface = np.bincount(numbers[surface], minlength=sizes.size)
    return dilated(((at_surface > 0) & (sizes * 8 >= 1000 * _LEAST_GAP_ML))[numbers])
