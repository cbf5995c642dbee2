"""Suter et al.'s features of the enhancing rim."""

import numpy as np

from brats_viewer.core.geometry.pieces import dilated


def rim_features(enhancing: np.ndarray, necrosis: np.ndarray) -> dict[str, float]:
    """Without enhancing tumour that faces necrosis, only the spherical width has a value.

    The width is taken at each enhancing voxel that faces necrosis, as its distance to the outside of the core.
    """
    from scipy.spatial import KDTree

    enhancing, necrosis = np.pad(enhancing, 1), np.pad(necrosis, 1)
    core = enhancing | necrosis
    outer_radius, inner_radius = np.cbrt(3 / (4 * np.pi) * np.array([np.count_nonzero(r) for r in (core, necrosis)]))
    values = {"SphericalWidth": outer_radius - inner_radius}
    inner_face = np.argwhere(enhancing & dilated(necrosis, faces_only=True))
    if not len(inner_face):
        return values
    outside = np.argwhere(dilated(core, faces_only=True) & ~core)
    widths, _ = KDTree(outside, balanced_tree=False).query(inner_face)
    first, median, third, widest = np.percentile(widths, [25, 50, 75, 100])
    return values | {
        "MeanWidth": widths.mean(),
        "FirstQuartileWidth": first,
        "MedianWidth": median,
        "ThirdQuartileWidth": third,
        "MaximumWidth": widest,
        "InterquartileWidth": third - first,
        "QuartileRatio": first / third,
        "GeometricHeterogeneity": (widest - third) / widest,
    }
