"""Put another series' values into a case's report, without a window."""

from dataclasses import replace

from brats_viewer.case.state import Case
from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.features.series_values import region_values


def report_values(case: Case, series: AcquiredSeries) -> None:
    """Add each outlined region's values in `series` to the remarks of `case`.

    Its notes tell of any that is withheld. They leave out the series' title, as a de-identified report must.
    """
    if series.placing is Placing.UNCONFIRMED:
        case.notes += (f"The values of another series are withheld: {series.placing}. Check it in the window.",)
        return
    for region, found in region_values(case.study, series, case.mask.labels).items():
        if isinstance(found, str):
            case.notes += (f"{region.title} has no values in another series: {found}.",)
        else:
            case.remarks = replace(case.remarks, values=(*case.remarks.values, found))
