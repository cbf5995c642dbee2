"""How the series' values that the reader put in the report are stored."""

from typing import Any

from brats_viewer.core.labels import Region
from brats_viewer.core.series_values import Disc, SeriesValues, Statistics


def encode_values(values: SeriesValues) -> dict[str, Any]:
    place, statistics = values.place, values.statistics
    where: dict[str, Any] = (
        {
            "centre": list(place.centre),
            "normal": list(place.normal),
            "radius_mm": place.radius_mm,
            "number": place.number,
        }
        if isinstance(place, Disc)
        else {"region": place.key}
    )
    return where | {
        "series": values.series,
        "unit": values.unit,
        "name": values.name,
        "basis": values.basis,
        "voxels": statistics.voxels,
        "mean": statistics.mean,
        "deviation": statistics.deviation,
        "percentiles": list(statistics.percentiles),
    }


def decode_values(stored: dict[str, Any]) -> SeriesValues:
    place = (
        Region[stored["region"].upper()]
        if "region" in stored
        else Disc(tuple(stored["centre"]), tuple(stored["normal"]), stored["radius_mm"], stored["number"])
    )
    statistics = Statistics(stored["voxels"], stored["mean"], stored["deviation"], tuple(stored["percentiles"]))
    return SeriesValues(stored["series"], stored["unit"], place, stored["name"], statistics, stored["basis"])
