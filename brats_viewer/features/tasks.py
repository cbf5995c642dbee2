"""The pieces of work that measuring splits into. Each takes small arrays, so that it can run in another process."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from brats_viewer.core.geometry.boxes import Box, bounding_box, corner, whole
from brats_viewer.core.labels import Compartment, Region, count_labels
from brats_viewer.features.atlas.regions import from_crop, occupied_shares
from brats_viewer.features.catalogue import GEOMETRIC_REGIONS
from brats_viewer.features.definitions import RATIO_PAIRS
from brats_viewer.features.lesions.search import Context, count_foci, find_lesions
from brats_viewer.features.radiomics.first_order import first_order
from brats_viewer.features.radiomics.geometry import fractal_dimension, geometry_features
from brats_viewer.features.radiomics.laplacian import laplacian_of_gaussian
from brats_viewer.features.radiomics.rim import rim_features
from brats_viewer.features.radiomics.shape import shape_features
from brats_viewer.features.radiomics.texture import Neighbourhood
from brats_viewer.runtime.cores import usable_cores
from brats_viewer.runtime.progress import Progress

FEWEST_VOXELS = 8

Values = dict[str, dict[str, float]]
"""By a group's prefix, then by a feature's key."""


def run_all(tasks: Sequence[Callable[[], Any]], progress: Progress) -> list[Any]:
    """Side by side. Each task gets one thread of BLAS, whose own would only wait for each other."""
    pool, results = ThreadPoolExecutor(min(usable_cores(), 8)), []
    with threadpool_limits(1, "blas"):
        try:
            for result in pool.map(lambda task: task(), tasks):
                results.append(result)
                progress("Measuring features", len(results) / len(tasks))
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def warm_up(progress: Progress) -> None:
    """Compile or load the kernels, and import what measuring needs."""
    labels = np.pad(np.ones((4, 4, 4), np.uint8), 1, constant_values=Compartment.ENHANCING)
    find_lesions(labels, np.zeros(3, int), Context())
    shape_features(labels > 0)
    rim_features(labels != 1, labels == 1)
    Neighbourhood(labels == 1).textures(np.arange(64.0))


def normalised(values: np.ndarray, mean: float, deviation: float) -> np.ndarray:
    scaled = np.subtract(values, mean, dtype=np.float64)
    scaled *= 100
    scaled /= deviation or 1
    return scaled


def filter_scan(crop: np.ndarray, mean: float, deviation: float, box: Box) -> np.ndarray:
    return laplacian_of_gaussian(normalised(crop, mean, deviation), box)


def measure_texture(region: np.ndarray, intensities: Mapping[str, np.ndarray]) -> Values:
    """For each image, by the start of its features' names."""
    neighbourhood = Neighbourhood(region)
    values: Values = {}
    for start, inside in intensities.items():
        inside = inside.astype(np.float64, copy=False)
        families = {"firstorder": first_order(inside), **neighbourhood.textures(inside)}
        values |= {f"{start}_{family}": measured for family, measured in families.items()}
    return values


def measure_histograms(intensities: Mapping[str, np.ndarray]) -> Values:
    return {prefix: first_order(inside) for prefix, inside in intensities.items()}


def measure_shape(code: str, region: np.ndarray) -> Values:
    return {f"{code}_original_shape": shape_features(region)}


def measure_arrangement(
    labels: np.ndarray, brain_centre: np.ndarray, brain_voxels: int, to_atlas: np.ndarray | None
) -> Values:
    """What depends on several compartments or on the brain. `brain_centre` and `to_atlas` are in `labels`' voxels."""
    counts = count_labels(labels)
    voxels = {region.code: int(counts[list(region.labels)].sum()) for region in (*GEOMETRIC_REGIONS, Region.CORE)}
    values: Values = {"ratio": {f"{a}_to_{b}": voxels[a] / voxels[b] for a, b in RATIO_PAIRS if voxels[b]}}
    for region in GEOMETRIC_REGIONS:
        size = voxels[region.code]
        values[f"{region.code}_geometry"] = {
            "Volume": size,
            "TumourShare": size / max(voxels[Region.WHOLE.code], 1),
            "BrainShare": size / brain_voxels,
            **(geometry_features(region.voxels_in(labels), brain_centre) if size >= FEWEST_VOXELS else {}),
        }
    box = bounding_box(core := Region.CORE.voxels_in(labels))
    values["core"] = {"foci": count_foci(core) if box else 0}
    box = box or whole((1, 1, 1))
    enhancing, necrosis = labels[box] == Compartment.ENHANCING, labels[box] == Compartment.NECROSIS
    if to_atlas is not None:
        values["atlas"] = occupied_shares(enhancing, from_crop(to_atlas, corner(box)))
    if voxels["et"] >= FEWEST_VOXELS:
        values["rim"] = rim_features(enhancing, necrosis)
    if voxels["ncr"] >= FEWEST_VOXELS:
        dimension, of_core = fractal_dimension(necrosis), fractal_dimension(enhancing | necrosis)
        values["ncr_fractal"] = {"Dimension": dimension} | ({"Ratio": dimension / of_core} if of_core > 1e-9 else {})
    return values
