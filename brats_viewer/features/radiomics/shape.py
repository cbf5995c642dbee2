"""Size and form of a compartment."""

import json
from functools import cache

import numpy as np

from brats_viewer.features.radiomics.geometry import principal_axes
from brats_viewer.runtime.paths import RESOURCES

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
    from brats_viewer.features.radiomics.kernels import longest_squared

    vertices = np.concatenate([_vertices(padded, axis) for axis in range(3)])
    # A vertex between two others on a line cannot end a diameter.
    x, y, z = (_ends_of_lines(vertices, axis) for axis in range(3))
    longest = []
    for axis, extreme in enumerate([y & z, x & z, x & y]):
        candidates = vertices[extreme]
        candidates = candidates[np.argsort(candidates[:, axis])]
        longest.append(longest_squared(candidates.T.copy(), candidates[:, axis].copy()))
    candidates = vertices[x & y & z]
    longest.append(longest_squared(candidates.T.copy(), np.zeros(len(candidates), np.int32)))
    return [float(np.sqrt(squared)) / 2 for squared in longest]


def _vertices(padded: np.ndarray, axis: int) -> np.ndarray:
    """Each lies halfway between a voxel inside and one outside; half millimetres keep it an integer."""
    crossings = np.diff(padded, axis=axis)
    vertices = 2 * np.column_stack(np.unravel_index(np.flatnonzero(crossings), crossings.shape)).astype(np.int32)
    vertices[:, axis] += 1
    return vertices


def _ends_of_lines(points: np.ndarray, axis: int) -> np.ndarray:
    first, second = np.delete(points, axis, 1).T
    line, along = (first * (second.max() + 1) + second).astype(np.intp), points[:, axis].copy()
    low, high = np.full(line.max() + 1, along.max()), np.zeros(line.max() + 1, along.dtype)
    np.minimum.at(low, line, along)
    np.maximum.at(high, line, along)
    return (along == low[line]) | (along == high[line])
