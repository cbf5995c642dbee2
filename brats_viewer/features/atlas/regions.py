"""FreeSurfer's regions and a brain template in MNI152 space, and what a tumour occupies of them."""

from functools import cache

import numpy as np

from brats_viewer.runtime.paths import RESOURCES

ATLAS_FILE = RESOURCES / "atlas" / "atlas.npz"
MNI_OF_VOXEL = np.array([[-1.0, 0, 0, 88], [0, -1, 0, 90], [0, 0, 1, -84], [0, 0, 0, 1]])
"""The atlas is in LPS order, like everything else."""

_PAIRED = (
    *("Cerebral-White-Matter", "Cerebral-Cortex", "Lateral-Ventricle", "Inf-Lat-Vent", "Cerebellum-White-Matter"),
    *("Cerebellum-Cortex", "Thalamus-Proper", "Caudate", "Putamen", "Pallidum", "Hippocampus", "Amygdala"),
    *("Accumbens-area", "VentralDC", "vessel", "choroid-plexus"),
)
REGIONS = (
    *(f"{side}-{name}" for side in ("Left", "Right") for name in _PAIRED),
    *("3rd-Ventricle", "4th-Ventricle", "Brain-Stem", "CSF", "WM-hypointensities", "Optic-Chiasm"),
    *("CC_Posterior", "CC_Mid_Posterior", "CC_Central", "CC_Mid_Anterior", "CC_Anterior"),
)
LOBES = ("frontal", "parietal", "temporal", "occipital")
PLACES = (
    *LOBES,
    "insula",
    "basal ganglia",
    "thalamus",
    "corpus callosum",
    "ventral diencephalon",
    "brainstem",
    "cerebellum",
)


@cache
def atlas_array(name: str) -> np.ndarray:
    """`regions` and `places` number `REGIONS` and `PLACES` from 1; `t1` and `brain` are `halved`, brain being 100."""
    with np.load(ATLAS_FILE) as arrays:
        return arrays[name]


def halved(array: np.ndarray) -> np.ndarray:
    """The means of blocks of 2×2×2 voxels. An odd last slice is dropped."""
    array = array[tuple(slice(size // 2 * 2) for size in array.shape)]
    array = np.add(array[::2], array[1::2], dtype=np.float32)
    array = array[:, ::2] + array[:, 1::2]
    return (array[:, :, ::2] + array[:, :, 1::2]) / 8


def in_atlas(voxels: np.ndarray, to_atlas: np.ndarray) -> np.ndarray:
    """The atlas' voxel coordinates (3, n) of the patient's (3, n)."""
    return to_atlas[:3, :3] @ voxels + to_atlas[:3, 3:]


def from_crop(to_atlas: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """The same transform, for the voxels of a crop that starts at `origin`."""
    return np.column_stack([to_atlas[:, :3], to_atlas @ [*origin, 1]])


def look_up(name: str, points: np.ndarray) -> np.ndarray:
    array = atlas_array(name)
    return array.ravel()[np.ravel_multi_index(tuple(np.rint(points).astype(int)), array.shape, mode="clip")]


def occupied_shares(region: np.ndarray, to_atlas: np.ndarray) -> dict[str, float]:
    """The share of each atlas region's voxels that fall in `region`, whose voxels `to_atlas` takes to the atlas'."""
    regions, last = atlas_array("regions"), np.subtract(region.shape, 1)
    corners = in_atlas(np.indices((2, 2, 2)).reshape(3, -1) * last[:, None], to_atlas)
    low, high = (np.floor(corners.min(axis=1)) - 1).clip(0).astype(int), (corners.max(axis=1) + 3).clip(0).astype(int)
    nearby = regions[tuple(map(slice, low, high))]
    from scipy import ndimage

    # From the atlas' side, so that a share cannot exceed 1 and a region of fifty voxels is not skipped.
    to_patient = np.linalg.inv(to_atlas)
    offset = to_patient[:3, :3] @ low + to_patient[:3, 3]
    inside = ndimage.affine_transform(region, to_patient[:3, :3], offset, nearby.shape, order=0, mode="grid-constant")
    shares = np.bincount(nearby[inside], minlength=len(REGIONS) + 1)[1:] / _region_sizes()
    return dict(zip(REGIONS, shares.tolist(), strict=True))


@cache
def _region_sizes() -> np.ndarray:
    regions = atlas_array("regions")
    return np.bincount(regions[regions > 0])[1:]
