"""Read an RT Structure Set: fill its contours on the slices that they were drawn on."""

from collections import defaultdict

import numpy as np
from pydicom.dataset import Dataset

from brats_viewer.core.dicom_source import GTV_NAME, MANUFACTURER
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.contours import fill_contours
from brats_viewer.core.geometry.orientation import dicom_affine
from brats_viewer.core.geometry.volume import Grid
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Study
from brats_viewer.intake.image import Image, check_geometry
from brats_viewer.intake.label_maps.label_file import LabelFile, Segment, check_count, layered

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_PIXEL_MM = 0.5  # where the images that it was drawn on are not at hand
_SAME_PLANE_MM = 0.1
_OFF_SLICE_SHARE = 0.25
_MOST_VOXELS = 1024 * 1024 * 256


def read_structures(name: str, dataset: Dataset, study: Study) -> LabelFile:
    """The structures of `dataset`, from the file `name`, for `study`. Their values count from 1 in the file's order.

    Points and open lines enclose nothing, and are passed over.
    """
    if "RTROIObservationsSequence" not in dataset:  # it follows the contours, and pydicom reads a cut-off file quietly
        raise EOFError("it is truncated")
    contours = {item.ReferencedROINumber: item.get("ContourSequence", ()) for item in dataset.ROIContourSequence}
    segments, polygons = {}, {}
    for value, structure in enumerate(dataset.StructureSetROISequence, 1):
        title = str(structure.get("ROIName") or "")
        closed = [each for each in contours.get(structure.ROINumber, ()) if each.ContourGeometricType in _CLOSED]
        points = [each for each in map(_points, closed) if len(each) >= 3]
        if points and not _is_derived(title, dataset):
            segments[value], polygons[value] = Segment(title), points
    if not polygons:
        raise InputError(f"{name} holds no closed contours, so there is nothing to measure.")
    check_count(name, len(polygons))

    grid = _grid(name, [each for points in polygons.values() for each in points], study, _is_on_t1c(dataset, study))
    layers = layered((value, _filled(points, grid)) for value, points in polygons.items())
    return LabelFile(name, [Image(name, layer, grid.affine) for layer in layers], segments)


def _is_derived(title: str, dataset: Dataset) -> bool:
    """Whether it was exported here as a union of the compartments, which the file holds too."""
    return dataset.get("Manufacturer") == MANUFACTURER and title.split("+")[0] in (GTV_NAME, Region.CORE.title)


def _points(contour: Dataset) -> np.ndarray:
    """(n, 3), from the text itself, since pydicom would make an object of every number."""
    text = contour.get_item("ContourData").value or b""
    points = np.array(text.strip(b" \0").split(b"\\"), float).reshape(-1, 3) if text else np.empty((0, 3))
    if not np.isfinite(points).all():
        raise ValueError("a contour has a point that is no number")
    return points


def _is_on_t1c(dataset: Dataset, study: Study) -> bool:
    return study.dicom is not None and any(
        series.get("SeriesInstanceUID") == study.dicom.attributes["SeriesInstanceUID"]
        for frame in dataset.get("ReferencedFrameOfReferenceSequence", ())
        for examination in frame.get("RTReferencedStudySequence", ())
        for series in examination.get("RTReferencedSeriesSequence", ())
    )


def _grid(name: str, polygons: list[np.ndarray], study: Study, is_on_t1c: bool) -> Grid:
    """One that holds all of `polygons`, with each in one of its slices: a part of the T1c's own, if that fits."""
    t1c = dicom_affine(study.t1c_grid.affine)
    affine = t1c if is_on_t1c and _lie_on_slices(polygons, t1c) else _own_affine(polygons, t1c)
    voxels = _in_voxels(np.concatenate(polygons), affine)
    low = np.floor(voxels.min(axis=0)) - 1
    shape = np.ceil(voxels.max(axis=0)) + 2 - low
    if not _lie_on_slices(polygons, affine) or shape.prod() > _MOST_VOXELS:
        raise InputError(
            f"The contours of {name} do not lie on the evenly spaced, parallel slices of one scan of a head. "
            "Export them again on the T1c."
        )
    affine = np.column_stack([affine[:, :3], affine @ [*low, 1]])
    grid = Grid(tuple(shape.astype(int).tolist()), dicom_affine(affine))  # the conversion is its own inverse
    check_geometry(name, grid.shape, grid.affine)
    return grid


def _own_affine(polygons: list[np.ndarray], t1c: np.ndarray) -> np.ndarray:
    """In DICOM's world, with slices as far apart as the nearest two contours. A single plane gets the T1c's spacing."""
    areas = [np.cross(each - each[0], np.roll(each, -1, axis=0) - each[0]).sum(axis=0) for each in polygons]
    normal = max(areas, key=lambda area: area @ area)
    if not normal.any():
        raise ValueError("its contours enclose nothing")
    normal /= np.linalg.norm(normal)
    heights = np.sort([each.mean(axis=0) @ normal for each in polygons])
    gaps = np.diff(heights)
    gaps = gaps[gaps > _SAME_PLANE_MM]
    # From the whole span, since rounded positions would add up.
    spacing_mm = gaps.sum() / np.rint(gaps / gaps.min()).sum() if gaps.size else np.abs(normal @ t1c[:3, :3]).max()

    # Pixels that are the T1c's own, where the planes allow it, need no second resampling.
    axes = t1c[:3, :3].T[np.argsort(np.abs(normal @ t1c[:3, :3]) / np.linalg.norm(t1c[:3, :3], axis=0))[:2]]
    if np.abs(axes @ normal).max() > 1e-4 or np.linalg.norm(axes, axis=1).max() > 1.001:
        down = np.cross(normal, axes[0])
        axes = np.array([np.cross(down, normal), down]) * _PIXEL_MM / np.linalg.norm(down)
    origin = t1c[:3, 3] + (heights[0] - t1c[:3, 3] @ normal) * normal
    return np.vstack([np.column_stack([*axes, spacing_mm * normal, origin]), [0, 0, 0, 1]])


def _in_voxels(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return (points - affine[:3, 3]) @ np.linalg.inv(affine[:3, :3]).T


def _lie_on_slices(polygons: list[np.ndarray], affine: np.ndarray) -> bool:
    heights = (_in_voxels(each, affine)[:, 2] for each in polygons)
    return all(np.abs(each - np.rint(each[0])).max() <= _OFF_SLICE_SHARE for each in heights)


def _filled(polygons: list[np.ndarray], grid: Grid) -> np.ndarray:
    by_slice = defaultdict(list)
    for polygon in polygons:
        voxels = _in_voxels(polygon, dicom_affine(grid.affine))
        by_slice[round(voxels[0, 2])].append(voxels[:, :2])
    inside = np.zeros(grid.shape, bool, order="F")
    for index, in_slice in by_slice.items():
        inside[..., index] = fill_contours(in_slice, grid.shape)
    return inside
