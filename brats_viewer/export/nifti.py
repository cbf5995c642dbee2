"""Masks and scans as compressed NIfTI."""

import hashlib

import numpy as np
from isal import igzip

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.volume import Volume
from brats_viewer.core.label_schemes import OWN_SCHEME, LabelScheme
from brats_viewer.core.labels import LABELS, Compartment, count_labels
from brats_viewer.core.study import SYNTHETIC_TAG, Study
from brats_viewer.core.t1c_voxels import in_t1c_order, labels_on_t1c

_DESCRIPTION_BYTES = 80


def nifti_bytes(volume: Volume, description: str) -> bytes:
    import nibabel as nib  # slow, and the window imports this module before it shows

    image = nib.Nifti1Image(volume.array, volume.affine)
    image.set_sform(volume.affine, "scanner")
    image.set_qform(volume.affine, "scanner")
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = description
    return igzip.compress(image.to_bytes(), mtime=0)


def mask_nifti(snapshot: Snapshot, scheme: LabelScheme = OWN_SCHEME) -> bytes:
    """On the working grid, in the T1c file's voxel order; with the T1c's very affine when the grid is the same."""
    study = snapshot.study
    mask = in_t1c_order(study, snapshot.labels)
    if mask.grid.coincides(study.t1c_grid):
        mask = Volume(mask.array, study.t1c_grid.affine)
    return _mask_bytes(snapshot, mask, scheme)


def mask_nifti_on_t1c(snapshot: Snapshot, scheme: LabelScheme = OWN_SCHEME) -> bytes | None:
    """Resampled to the T1c file's grid, or None when that is the working grid."""
    study, labels = snapshot.study, snapshot.labels
    if in_t1c_order(study, labels).grid.coincides(study.t1c_grid):
        return None
    return _mask_bytes(snapshot, Volume(labels_on_t1c(study, labels), study.t1c_grid.affine), scheme)


def mask_checksum(study: Study, labels: np.ndarray) -> str:
    """SHA-256 of the voxels as `mask_nifti` stores them, after its header."""
    return hashlib.sha256(in_t1c_order(study, labels).array.tobytes(order="F")).hexdigest()


def _mask_bytes(snapshot: Snapshot, mask: Volume, scheme: LabelScheme) -> bytes:
    if scheme is not OWN_SCHEME:
        values = np.zeros(max(LABELS) + 1, np.uint8)
        for label in np.flatnonzero(count_labels(mask.array)).tolist():
            if label not in scheme.meanings:
                raise InputError(f"{scheme.description} has no value for {Compartment(label).title.lower()}.")
            values[label] = scheme.meanings.index(label)
        mask = Volume(values[mask.array], mask.affine)
    tags = [scheme.tag, SYNTHETIC_TAG] if snapshot.study.synthetic else [scheme.tag]
    if sha256 := snapshot.segmentation.model_sha256:
        # Last, and as much of it as the field's 80 bytes hold: an extension would move the voxels from byte 352.
        tags.append(f"model={sha256}")
    return nifti_bytes(mask, "; ".join(tags)[:_DESCRIPTION_BYTES])
