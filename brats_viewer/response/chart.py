"""The burden over time, as the window's chart and the report's draw it."""

import datetime
from typing import NamedTuple

from brats_viewer.case.patient import Method
from brats_viewer.core.lesion_edits import Extent
from brats_viewer.response.comparison import Comparison
from brats_viewer.response.flags import obstacle_to


class Curve(NamedTuple):
    """`sizes` are in the unit of the patient's method, one for each of `dates`."""

    extent: Extent
    dates: list[datetime.date]
    sizes: list[float]


def burden_curves(comparison: Comparison) -> list[Curve]:
    """All measured tumour, target or not, so that a curve runs on through a change of baseline and shows new lesions.

    In 2D a thin rim has no size. A visit that cannot be measured is left out.
    """
    by_volume = comparison.patient.criteria.method is Method.VOLUME
    baselines = [each.baseline for each in comparison.visits if each.baseline]
    curves = []
    for extent in dict.fromkeys(extent for baseline in baselines for extent in baseline.targets):
        curve = Curve(extent, [], [])
        for index, compared in enumerate(comparison.visits):
            if obstacle_to(compared.summary, (extent,)):
                continue
            measures = [each.measure(extent) for track in comparison.tracks if (each := track.appearances[index])]
            sizes = (each.volume_ml if by_volume else 0 if each.thin_rim else each.product_mm2 for each in measures)
            curve.dates.append(compared.visit.date)
            curve.sizes.append(round(sum(sizes), 3))
        curves.append(curve)
    return [curve for curve in curves if any(curve.sizes)] or curves[:1]
