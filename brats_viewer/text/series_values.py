"""A series' values in words, for the slices, their table and the report."""

import math

from brats_viewer.core.series_values import PERCENTILES, Disc, Statistics
from brats_viewer.text.slices import grey_value

COLUMNS = ("Voxels", "Mean", "SD", *("Median" if share == 50 else f"P{share}" for share in PERCENTILES))
METHOD = (
    "Of the series' own voxels, in its own units after the file's rescaling; nothing is interpolated. "
    "A voxel counts where its centre lies. P5 to P95 are percentiles."
)
OUTDATED = "the outline has changed since it was measured"


def cells(statistics: Statistics) -> list[str]:
    """Under `COLUMNS`."""
    deviation = "–" if statistics.deviation is None else grey_value(statistics.deviation)
    return [f"{statistics.voxels}", grey_value(statistics.mean), deviation, *map(grey_value, statistics.percentiles)]


def with_unit(series: str, unit: str) -> str:
    return f"{series} ({unit})" if unit else series


def mean_and_deviation(statistics: Statistics | None, unit: str) -> str:
    if statistics is None:
        return "no voxel"
    spread = "" if statistics.deviation is None else f" ± {grey_value(statistics.deviation)}"
    return f"{grey_value(statistics.mean)}{spread} {unit}".strip()


def disc_title(name: str, disc: Disc) -> str:
    return f"{name}, {math.pi * disc.radius_mm**2:.0f} mm²"
