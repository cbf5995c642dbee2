"""A series' values in words, for the slices, their table and the report."""

from brats_viewer.core.series_values import PERCENTILES, Statistics
from brats_viewer.text.slices import grey_value

COLUMNS = ("Voxels", "Mean", "SD", *("Median" if share == 50 else f"P{share}" for share in PERCENTILES))
METHOD = (
    "Of the series' own voxels, in its own units after the file's rescaling; nothing is interpolated. "
    "A voxel counts where its centre lies. P5 to P95 are percentiles."
)
OUTDATED = "the outline or the alignment has changed since it was measured"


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
    return quantity(f"{grey_value(statistics.mean)}{spread}", unit)


def quantity(number: str, unit: str) -> str:
    """A unit such as '10^-6 mm2/s' would run into the number."""
    return f"{number} × {unit}" if unit[:1].isdigit() else f"{number} {unit}".strip()
