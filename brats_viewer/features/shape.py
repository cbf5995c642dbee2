"""Size and form of a compartment."""

import json
from functools import cache

import numpy as np

from brats_viewer.core.resources import RESOURCES
from brats_viewer.features.geometry import principal_axes

MESH_TABLE = RESOURCES / "models" / "mesh_table.json"


def shape_features(region: np.ndarray) -> dict[str, float]:
    """From a region of 1 mm voxels in LPS order, cropped to itself.

    pyradiomics' mesh is not closed, so its volume depends on that order and that crop.
    """
    padded = np.pad(region, 1)
    terms = mesh_terms(padded)
    area_weights, volume_weights = _mesh_table()
    area, volume = float((terms[0] * area_weights).sum()), float((terms * volume_weights).sum())
    major, minor, least = np.sqrt(principal_axes(region)[1])
    sagittal, coronal, axial, spatial = _diameters(padded)
    return {
        "VoxelVolume": float(np.count_nonzero(region)),
        "MeshVolume": volume,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "Sphericity": np.cbrt(36 * np.pi * volume**2) / area,
        "Maximum3DDiameter": spatial,
        "Maximum2DDiameterSlice": axial,
        "Maximum2DDiameterColumn": coronal,
        "Maximum2DDiameterRow": sagittal,
        "MajorAxisLength": 4 * major,
        "MinorAxisLength": 4 * minor,
        "LeastAxisLength": 4 * least,
        "Elongation": minor / major,
        "Flatness": least / major,
    }


def mesh_terms(padded: np.ndarray) -> np.ndarray:
    """(4, 256): how often each pattern of 2×2×2 voxels occurs on the surface, and the sums of its x, y and z.

    A marching-cubes mesh has fixed triangles for each pattern, so its area is linear in the first row and its
    volume in all four.
    """
    patterns = padded.view(np.uint8)
    patterns = patterns[:-1] + patterns[1:] * np.uint8(2)
    patterns = patterns[:, :-1] + patterns[:, 1:] * np.uint8(4)
    patterns = patterns[:, :, :-1] + patterns[:, :, 1:] * np.uint8(16)
    cubes = np.nonzero((patterns != 0) & (patterns != 255))
    on_surface = patterns[cubes]
    return np.array([np.bincount(on_surface, weights, 256) for weights in (None, *cubes)], float)


@cache
def _mesh_table() -> tuple[np.ndarray, np.ndarray]:
    table = json.loads(MESH_TABLE.read_bytes())
    return np.array(table["area"]), np.array(table["volume"])


def _diameters(padded: np.ndarray) -> list[float]:
    """The greatest distance between mesh vertices within a plane across each axis, and then in space."""
    # A vertex lies halfway between a voxel inside and one outside; half millimetres keep it an integer.
    vertices = np.concatenate(
        [2 * np.argwhere(np.diff(padded, axis=axis)) + np.eye(3, dtype=int)[axis] for axis in range(3)]
    )
    # A vertex between two others on a line cannot end a diameter.
    extreme = np.array([_ends_of_lines(vertices, axis) for axis in range(3)])
    longest = []
    for axis in range(3):
        candidates = vertices[np.delete(extreme, axis, 0).all(axis=0)]
        candidates = candidates[np.argsort(candidates[:, axis])]
        best = 0.0
        for plane in sorted(np.split(candidates, np.flatnonzero(np.diff(candidates[:, axis])) + 1), key=len)[::-1]:
            best = _longest_squared(plane, best)
        longest.append(best)
    longest.append(_longest_squared(vertices[extreme.all(axis=0)], max(longest)))
    return [float(np.sqrt(squared)) / 2 for squared in longest]


def _ends_of_lines(points: np.ndarray, axis: int) -> np.ndarray:
    first, second = np.delete(points, axis, 1).T
    line, along = first * (second.max() + 1) + second, points[:, axis].copy()
    low, high = np.full(line.max() + 1, along.max()), np.zeros(line.max() + 1, along.dtype)
    np.minimum.at(low, line, along)
    np.maximum.at(high, line, along)
    return (along == low[line]) | (along == high[line])


def _longest_squared(points: np.ndarray, at_least: float) -> float:
    """The greatest squared distance between two points, or `at_least` if that is greater."""
    to_farthest_corner = np.maximum(points - points.min(axis=0), points.max(axis=0) - points)
    # float32 holds these integers exactly.
    ends = points[np.square(to_farthest_corner).sum(axis=1) > at_least].astype(np.float32)
    for start in range(0, len(ends), 128):
        rows, columns = ends[start : start + 128], ends[start:]
        squared = sum(np.square(rows[:, axis, None] - columns[:, axis]) for axis in range(3))
        at_least = max(at_least, float(np.max(squared)))
    return at_least
