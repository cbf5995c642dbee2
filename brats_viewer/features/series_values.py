"""Statistics of a series' own voxels, which are never interpolated. Those without a number are left out."""

import math
from itertools import product

import numpy as np

from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.core.errors import InputError
from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.labels import Compartment, Region, TumourVolumes, count_labels
from brats_viewer.core.series_values import PERCENTILES, Disc, SeriesValues, Statistics, basis_of
from brats_viewer.core.study import Study

REGIONS = (*(compartment.region for compartment in Compartment), Region.CORE, Region.WHOLE)
_LEAST_COVERED = 0.95


def disc_statistics(series: AcquiredSeries, disc: Disc) -> Statistics | None:
    """Of the one layer of voxels that `disc` passes through, where their centres are within its radius.

    None when there are none. On one of the series' own slices, these are that slice's pixels in the circle.
    """
    centre, normal = np.array(disc.centre), np.array(disc.normal)
    layer_mm = np.abs(normal @ series.to_grid[:3, :3]).max()
    reach = disc.radius_mm * np.sqrt((1 - normal**2).clip(0)) + layer_mm / 2
    values, points = _voxels_between(series, centre - reach, centre + reach)
    offsets = points - centre
    depths = offsets @ normal
    in_layer = np.floor(np.round(depths / layer_mm, 6) + 0.5) == 0
    return _statistics(values[in_layer & (np.square(offsets).sum(axis=1) - depths**2 <= disc.radius_mm**2)])


def disc_values(study: Study, series: AcquiredSeries, disc: Disc) -> SeriesValues | None:
    """The `disc_statistics` of one of the series of `study`, named so that a report tells where the ROI lies."""
    statistics = disc_statistics(series, disc)
    if statistics is None:
        return None
    plane = Plane(int(np.abs(disc.normal).argmax()))
    name = f"{disc.title}, at {plane.title.lower()} slice {math.floor(disc.centre[plane.axis] + 0.5) + 1}"
    return SeriesValues(series.title, series.unit, disc, name, statistics, basis_of(disc, study))


def region_values(study: Study, series: AcquiredSeries, labels: np.ndarray) -> dict[Region, SeriesValues | str]:
    """For each outlined region, the statistics of the voxels whose centres lie in it, or why they are withheld.

    Args:
        study: Tells which regions its scans can show.
        series: One of that study's.
        labels: The mask, on the study's grid.

    Raises:
        InputError: When the series' alignment is not confirmed.
    """
    if series.placing is Placing.UNCONFIRMED:
        raise InputError(
            f"The alignment of {series.title} is not confirmed, so the outline may not lie where it should."
        )
    box = bounding_box(labels)
    if box is None:
        return {}
    cropped, low = labels[box], corner(box)
    values, points = _voxels_between(series, low - 0.5, low + cropped.shape - 0.5)
    under = np.pad(cropped, 1)[
        tuple((np.floor(points + 0.5).astype(int) - low + 1).clip(0, np.add(cropped.shape, 1)).T)
    ]
    seen = study.volumes_seen(TumourVolumes.from_counts(count_labels(cropped)))

    def measured(region: Region) -> SeriesValues | str:
        if not seen.shows(region):
            return "these scans cannot show it"
        if (covered := _share_covered(series, np.argwhere(region.voxels_in(cropped)) + low)) < _LEAST_COVERED:
            return f"the series covers only {covered:.0%} of it"
        if (statistics := _statistics(values[region.voxels_in(under)])) is None:
            return "it holds no voxel's centre"
        return SeriesValues(
            series.title, series.unit, region, region.title, statistics, basis_of(region, study, labels)
        )

    return {region: measured(region) for region in REGIONS if region.voxels_in(cropped).any()}


def _voxels_between(series: AcquiredSeries, low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values and (n, 3) centres of at least those voxels that lie between two corners on the working grid."""
    corners = _in_series(series, np.array(list(product(*zip(low, high, strict=True)))))
    first = np.floor(corners.min(axis=0)).astype(int).clip(0, series.array.shape)
    stop = (np.ceil(corners.max(axis=0)).astype(int) + 1).clip(0, series.array.shape)
    values = series.array[tuple(map(slice, first, stop))]
    voxels = np.indices(values.shape).reshape(3, -1).T + first
    defined = series.has_values(voxels)
    return values.ravel()[defined], voxels[defined] @ series.to_grid[:3, :3].T + series.to_grid[:3, 3]


def _in_series(series: AcquiredSeries, points: np.ndarray) -> np.ndarray:
    from_grid = np.linalg.inv(series.to_grid)
    return points @ from_grid[:3, :3].T + from_grid[:3, 3]


def _share_covered(series: AcquiredSeries, points: np.ndarray) -> float:
    return float(series.has_values(np.floor(_in_series(series, points) + 0.5).astype(int)).mean())


def _statistics(values: np.ndarray) -> Statistics | None:
    if not values.size:
        return None
    values = values.astype(np.float64)
    deviation = float(values.std(ddof=1)) if values.size > 1 else None
    return Statistics(values.size, float(values.mean()), deviation, tuple(np.percentile(values, PERCENTILES).tolist()))
