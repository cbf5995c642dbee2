"""The compartments' surfaces as binary STL."""

import numpy as np

from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import Compartment, Region, TumourVolumes, count_labels
from brats_viewer.core.study import SYNTHETIC_TAG, Study
from brats_viewer.render import remote
from brats_viewer.runtime.progress import no_progress
from brats_viewer.runtime.worker import Caller

PARTS = {region.key: region for region in (*(part.region for part in Compartment), Region.CORE, Region.WHOLE)}
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def mesh_files(study: Study, labels: np.ndarray, call: Caller) -> dict[str, bytes]:
    """By part, in the T1c's world as LPS millimetres. An empty part, or one that no sequence shows, has none."""
    tumour, files = Packed.of(labels), {}
    to_lps = dicom_affine(study.grid.affine)[:3]
    seen = study.volumes_seen(TumourVolumes.from_counts(count_labels(tumour.values())))
    for part, region in PARTS.items():
        inside = region.voxels_in(tumour.values())
        if inside.any() and seen.shows(region):
            packed = Packed.of(inside.view(np.uint8), tumour.box)
            corners = call(remote.triangles, packed, progress=no_progress)
            title = f"{part} {SYNTHETIC_TAG if study.synthetic else ''}"
            files[part] = _stl(corners @ to_lps[:, :3].T + to_lps[:, 3], title)
    return files


def _stl(corners: np.ndarray, title: str) -> bytes:
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets = np.zeros(len(corners), _FACET)
    facets["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    facets["corners"] = corners
    # 3D Slicer reads the space from the header.
    header = f"BraTS Viewer SPACE=LPS mm {title}".encode().ljust(80)
    return header + len(facets).to_bytes(4, "little") + facets.tobytes()
