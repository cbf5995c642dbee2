"""Look for an opening in the skull, along rays from the middle of the brain.

Bone shows as a dark layer between brain and scalp. Thick slices hide it where they cut the skull aslant, and thin
bone does so on both sides, so only a sharply imaged patch on one side counts.
 A flap that was put back and has healed leaves no such patch.
"""

import numpy as np

from brats_viewer.core.geometry.boxes import middle
from brats_viewer.core.geometry.pieces import find_pieces
from brats_viewer.core.geometry.volume import spacing_along
from brats_viewer.core.study import Sequence, Study

SMALLEST_OPENING_CM2 = 5
_STEP = np.radians(3)
_ELEVATIONS = np.arange(np.radians(-6), np.radians(84), _STEP)  # lower down lie the orbits and the skull's base
_AZIMUTHS = np.arange(-np.pi + _STEP / 2, np.pi, _STEP)  # from the back, so that reversing them mirrors the head
_TO_BRAIN_SURFACE_MM, _TO_SKIN_MM = np.arange(30.0, 120, 2), np.arange(2.0, 30)
_LEAST_SCALP_MM, _MOST_BLUR_MM = 5, 1.6
# As multiples of the brain's mean signal:
_SCALP, _SOFT_TISSUE, _BONE, _FLUID_OVER_SOFT_TISSUE = 0.8, 0.7, 0.45, 0.5


def skull_opening_cm2(study: Study) -> float:
    """The area of the largest patch of the vault of `study` that has no bone. Zero for scans without a skull."""
    if not study.has_skull or Sequence.T1C not in study.scans:
        return 0.0
    from scipy import ndimage

    up, around = np.meshgrid(_ELEVATIONS, _AZIMUTHS, indexing="ij")
    rays = np.array([np.cos(up) * np.sin(around), np.cos(up) * np.cos(around), np.sin(up)])[..., None]
    centre = np.reshape(middle(study.brain_box), (3, 1, 1, 1))

    def along(volume: np.ndarray, distances_mm: np.ndarray) -> np.ndarray:
        voxels = np.rint(centre + rays * distances_mm).astype(np.intp)
        return volume.take(np.ravel_multi_index(tuple(voxels), volume.shape, mode="clip"))

    def signal(sequence: Sequence) -> np.ndarray:
        return along(study.scans[sequence].array, radii_mm[..., None] + _TO_SKIN_MM) / study.scans[sequence].mean

    def darkest(signals: np.ndarray) -> np.ndarray:
        return ndimage.median_filter(np.where(under_scalp, signals, np.inf).min(axis=-1), 3)

    radii_mm = (along(study.brain, _TO_BRAIN_SURFACE_MM) * _TO_BRAIN_SURFACE_MM).max(axis=-1)
    t1c = signal(Sequence.T1C)
    under_scalp = np.logical_or.accumulate(t1c[..., ::-1] > _SCALP, axis=-1)[..., ::-1]
    darkest_t1c = darkest(t1c)
    boneless = darkest_t1c > _SOFT_TISSUE
    if Sequence.T2 in study.scans:  # fluid is as dark as bone on the T1c
        boneless |= darkest(np.maximum(t1c, signal(Sequence.T2) - _FLUID_OVER_SOFT_TISSUE)) > _SOFT_TISSUE
    has_scalp = under_scalp[
        ..., _TO_SKIN_MM.searchsorted(_LEAST_SCALP_MM)
    ]  # defacing and the edge of the scan take it away
    spacing_mm = spacing_along(study.t1c_grid, study.grid)
    is_sharp = np.abs(np.moveaxis(rays[..., 0], 0, -1) * spacing_mm).max(axis=-1) < _MOST_BLUR_MM
    opened = boneless & has_scalp & is_sharp & (darkest_t1c[:, ::-1] < _BONE)
    numbers, _ = find_pieces(opened)
    areas_mm2 = np.bincount(numbers[opened], (np.cos(up) * (radii_mm * _STEP) ** 2)[opened], minlength=1)
    return float(areas_mm2.max()) / 100
