"""The five texture matrices of a region: 26 neighbours at a distance of one voxel, in bins of a fixed width."""

from itertools import product

import numpy as np

from brats_viewer.features.radiomics import texture_formulas as formulas
from brats_viewer.features.radiomics.first_order import bins_of

_DIRECTIONS = np.array([step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)])


class Neighbourhood:
    """Which voxels of a region touch. It is the same for every image, so it is worked out once."""

    def __init__(self, region: np.ndarray) -> None:
        padded = np.pad(region, 1)
        places = np.flatnonzero(padded)
        numbers = np.zeros(padded.size, np.uint32)
        numbers[places] = np.arange(1, len(places) + 1)
        self._behind = np.zeros((len(_DIRECTIONS), len(places) + 1), np.uint32)
        self._neighbours = np.zeros(len(places), np.int8)
        for behind, offset in zip(self._behind, _DIRECTIONS @ np.array(padded.strides), strict=True):
            behind[1:] = numbers[places - offset]
            self._neighbours += behind[1:] > 0
            self._neighbours += padded.ravel()[places + offset]
        self._longest_run = max(region.shape)
        self._has_pairs = np.array([behind.any() for behind in self._behind])
        self._has_runs = [
            paired or _shares_a_line(np.argwhere(region), direction)
            for paired, direction in zip(self._has_pairs, _DIRECTIONS, strict=True)
        ]

    def textures(self, intensities: np.ndarray) -> dict[str, dict[str, float]]:
        """By family, from the region's intensities in the order of memory. What has no value is left out."""
        from brats_viewer.features.radiomics.kernels import count_textures

        bins = bins_of(intensities)
        voxel_greys = np.concatenate([[0], bins - bins.min() + 1])
        # Only the greys that occur get a row, so that one very bright voxel costs nothing.
        occurs = np.bincount(voxel_greys) > 0
        levels = (np.cumsum(occurs) - 1).astype(np.uint16)[voxel_greys]
        greys = np.flatnonzero(occurs)[1:]
        rows = len(greys) + 1
        pairs = np.zeros((len(_DIRECTIONS), rows, rows), np.int32)
        reached = np.zeros((len(_DIRECTIONS), rows, self._longest_run + 2), np.int32)
        per_voxel = np.zeros((4, len(levels)), np.uint32)
        count_textures(levels, voxel_greys.astype(np.uint32), self._behind, pairs, reached, per_voxel)
        level, (equal, around, zone, _) = levels[1:].astype(np.intp) - 1, per_voxel[:, 1:]

        zone_sizes = np.bincount(zone - 1)
        firsts = np.flatnonzero(zone_sizes)
        mean_around = np.divide(around, self._neighbours, out=voxel_greys[1:].astype(float), where=self._neighbours > 0)
        differences = np.bincount(level, np.abs(voxel_greys[1:] - mean_around))
        runs = -np.diff(reached[self._has_runs, 1:, 1:])
        lengths = np.flatnonzero(runs.any(axis=(0, 1)))
        return {
            "glcm": formulas.co_occurrence(pairs[self._has_pairs, 1:, 1:], greys),
            "glrlm": formulas.emphases(formulas.RUN_NAMES, runs[..., lengths], greys, lengths + 1),
            "glszm": formulas.emphases(formulas.ZONE_NAMES, *_tally(level[firsts], zone_sizes[firsts], greys)),
            "gldm": formulas.emphases(formulas.DEPENDENCE_NAMES, *_tally(level, equal + 1, greys)),
            "ngtdm": formulas.grey_tone_difference(np.bincount(level), differences, greys),
        }


def _tally(levels: np.ndarray, sizes: np.ndarray, greys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arguments of `emphases`, with a column for each size that occurs."""
    occurs = np.bincount(sizes) > 0
    columns = np.count_nonzero(occurs)
    counts = np.bincount(levels * columns + (np.cumsum(occurs) - 1)[sizes], minlength=len(greys) * columns)
    return counts.reshape(1, len(greys), columns), greys, np.flatnonzero(occurs)


def _shares_a_line(voxels: np.ndarray, direction: np.ndarray) -> bool:
    """pyradiomics counts runs only along directions in which some line meets the region twice."""
    axis = np.flatnonzero(direction)[0]
    return len(np.unique(voxels - np.outer(voxels[:, axis], direction), axis=0)) < len(voxels)
