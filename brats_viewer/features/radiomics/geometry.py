"""Islam et al.'s features: where a region lies and how it is stretched, and how it fills space."""

import numpy as np

from brats_viewer.core.geometry.boxes import bounding_box

AXIS_ORDINALS = ("First", "Second", "Third")
DIRECTIONS = ("Left", "Posterior", "Superior")


def principal_axes(region: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centroid, the variances along the principal axes from the largest down, and those axes as rows.

    Each axis has its largest component positive.
    """
    # Every second moment can be read off the three projections, without listing the voxels.
    along = [np.arange(size) for size in region.shape]
    planes = {(a, b): region.sum(axis=3 - a - b, dtype=np.int32) for a, b in ((0, 1), (0, 2), (1, 2))}
    profiles = [planes[0, 1].sum(axis=1), planes[0, 1].sum(axis=0), planes[0, 2].sum(axis=0)]
    count = profiles[0].sum()
    centroid = np.array([profile @ places / count for profile, places in zip(profiles, along, strict=True)])
    centred = [places - middle for places, middle in zip(along, centroid, strict=True)]
    scatter = np.diag([profile @ places**2 for profile, places in zip(profiles, centred, strict=True)])
    for (a, b), plane in planes.items():
        scatter[b, a] = centred[a] @ plane @ centred[b]
    variances, vectors = np.linalg.eigh(scatter / count)
    axes = vectors.T[::-1]
    return centroid, variances[::-1].clip(0), axes * np.sign(axes[range(3), np.abs(axes).argmax(axis=1)])[:, None]


def geometry_features(region: np.ndarray, brain_centre: np.ndarray) -> dict[str, float]:
    """`brain_centre` is in the coordinates of `region`."""
    centroid, variances, axes = principal_axes(region)
    values = {f"Centroid{name}": mm for name, mm in zip(DIRECTIONS, centroid - brain_centre, strict=True)}
    for ordinal, variance, axis in zip(AXIS_ORDINALS, variances, axes, strict=True):
        values |= {f"{ordinal}Axis{name}": part for name, part in zip(DIRECTIONS, axis, strict=True)}
        # A solid ellipsoid's variance along an axis is a twentieth of that axis' length squared.
        values |= {f"{ordinal}AxisLength": np.sqrt(20 * variance), f"{ordinal}Eigenvalue": variance}
    return values | {
        "MeridionalEccentricity": np.sqrt(1 - variances[2] / variances[0]),
        "EquatorialEccentricity": np.sqrt(1 - variances[1] / variances[0]),
    }


def fractal_dimension(region: np.ndarray) -> float:
    """By counting boxes of 1, 2, 4... voxels from the region's corner, up to a quarter of its longest side."""
    filled = region[bounding_box(region)]
    counts = [np.count_nonzero(filled)]
    for _ in range(max(int(np.log2(max(filled.shape) / 4)), 1)):
        filled = np.pad(filled, [(0, size % 2) for size in filled.shape])
        filled = filled[::2] | filled[1::2]
        filled = filled[:, ::2] | filled[:, 1::2]
        filled = filled[:, :, ::2] | filled[:, :, 1::2]
        counts.append(np.count_nonzero(filled))
    return float(-np.polyfit(range(len(counts)), np.log2(counts), 1)[0])
