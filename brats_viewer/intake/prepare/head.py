"""What one scan shows before anything is done to it: its background, and whether it has a skull."""

from collections.abc import Mapping

import numpy as np

from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.study import Sequence

_LEAST_BACKGROUND = 0.1
_LARGEST_BRAIN_ML = 2800
_RAYS_APART_MM, _RAY_MM = 8, 24
# Up to 0.43 in the stripped scans of the training pack, and from 0.61 in two studies of whole heads.
_LEAST_LAYERED, _LAYERED_AMONG_HEADS = 0.5, 0.35


def on_zero_background(volume: Volume) -> Volume:
    """With zero for a constant background of another value, such as normalising or a scanner's padding leaves."""
    array = volume.array
    background = np.sort(array[np.ix_([0, -1], [0, -1], [0, -1])], axis=None)[4]
    if background == 0:
        return volume
    # Tissue may reach a few faces of the field, and faint noise can repeat a value, but not over whole faces.
    faces = [np.mean(np.moveaxis(array, axis, 0)[end] == background) for axis in range(3) for end in (0, -1)]
    if np.median(faces) < 0.9:
        return volume
    sample = array[::3, ::3, ::3]
    tissue = sample[sample != background]
    if not 0 < tissue.size <= (1 - _LEAST_BACKGROUND) * sample.size:
        return volume
    darkest = np.quantile(tissue, 0.01)
    # Below the tissue it is the old zero, shifted with all else; unless it is a padding value under positive tissue.
    if background < darkest and not background < 0 <= tissue.min():
        return Volume(np.subtract(array, background, dtype=np.float32), volume.affine)
    return Volume(np.where(array == background, array.dtype.type(0), array), volume.affine)


def tissue_ml(volume: Volume) -> float:
    sample = volume.array[::2, ::2, ::2]
    return int(np.count_nonzero(sample)) / sample.size * volume.array.size * volume.grid.voxel_mm3 / 1000


def showing_skull(volumes: Mapping[Sequence, Volume]) -> set[Sequence]:
    """The scans that hold more than a brain: scalp over bone, or signal in more space than any brain takes."""
    shares = {sequence: layered_share(volume) for sequence, volume in volumes.items()}
    # Fat suppression dims one sequence's scalp, so less will do among others that plainly have theirs.
    least = _LAYERED_AMONG_HEADS if np.median(list(shares.values())) >= _LEAST_LAYERED else _LEAST_LAYERED
    return {s for s, volume in volumes.items() if shares[s] >= least or tissue_ml(volume) > _LARGEST_BRAIN_ML}


def layered_share(volume: Volume) -> float:
    """Of the rays into the head, those that meet bright scalp, dark bone and bright brain in turn.

    Bone is dark in every sequence. In a stripped brain only the rays that cross a sulcus look alike.
    The best three of the six sides count, since the neck, the face and thick slices hide the layers.
    """
    spacing_mm, shares = volume.grid.spacing_mm, []
    steps = np.maximum(np.rint(_RAYS_APART_MM / spacing_mm), 1).astype(int)
    sample = volume.array[tuple(slice(None, None, step) for step in steps)]
    if not (sample > 0).any():
        return 0.0
    typical = np.median(sample[sample > 0.5 * sample[sample > 0].mean()])
    for axis in range(3):
        lattice = tuple(slice(None, None, 1 if other == axis else step) for other, step in enumerate(steps))
        rays = np.moveaxis(volume.array[lattice], axis, 2).reshape(-1, volume.array.shape[axis])
        lengths = np.count_nonzero(rays > 0.35 * typical, axis=1)
        rays = rays[lengths > 0.6 * lengths.max()].astype(np.float32)  # those that enter squarely
        rays = rays[:, rays.any(axis=0)]  # a blank slice is no bone
        for inwards in (rays, rays[:, ::-1]) if rays.size else ():
            depths = (inwards > 0.35 * typical).argmax(axis=1)[:, None] + np.arange(int(_RAY_MM / spacing_mm[axis]) + 1)
            values = np.take_along_axis(inwards, depths.clip(max=rays.shape[1] - 1), axis=1)
            outer, inner = np.maximum.accumulate(values, 1), np.maximum.accumulate(values[:, ::-1], 1)[:, ::-1]
            shares.append(np.mean((values < 0.4 * np.minimum(np.minimum(outer, inner), typical)).any(axis=1)))
    return float(sum(sorted(shares)[-3:]) / 3)
