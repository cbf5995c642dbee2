"""Keep the other series' values that are in the report in step with the case."""

from dataclasses import replace
from functools import partial

import numpy as np

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.core.series_values import Disc, SeriesValues, discs_of
from brats_viewer.core.study import Study
from brats_viewer.features.series_values import disc_values, region_values
from brats_viewer.intake.acquired import load_series
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.notices import Notice

_TOPIC = "series values"
_OUTDATED = (
    "The outline or the alignment changed after you put other series' values in the report. "
    "The report withholds them until they are measured again."
)
_NOT_ALL = "Not all could be measured again. Add their series, then see Measure > Values of the other series."


class ReportedValues:
    """Shows the report's ROIs when a case is opened, and offers to measure outdated values again."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._workspace = desk, desk.workspace
        self._workspace.case_changed.connect(self._show_rois)
        self._workspace.results.changed.connect(self._watch)

    def _show_rois(self) -> None:
        self._workspace.notices.remove(_TOPIC)
        if case := self._workspace.case:
            self._desk.view.set(rois=discs_of(case.remarks.values))

    def _watch(self) -> None:
        results, notices = self._workspace.results, self._workspace.notices
        latest = results.latest
        if latest is None or not results.is_current:
            return

        def tell(is_outdated: bool) -> None:
            if results.latest is not latest:
                return
            if is_outdated:
                notices.show(_TOPIC, Notice(_OUTDATED, "caution", (("Measure again", self._measure_again),)))
            else:
                notices.remove(_TOPIC)

        if latest.snapshot.remarks.values:
            self._workspace.jobs.start(lambda _: _has_outdated(latest.snapshot), tell, notices.show_error)
        else:
            tell(False)

    def _measure_again(self) -> None:
        workspace, case, known = self._workspace, self._workspace.case, dict(self._desk.shelf.own)
        if case is None or not workspace.can_edit:
            workspace.tell_why_not_editable()
            return
        reported, labels = case.remarks.values, case.mask.copy()

        def work(study: Study, progress: Progress) -> dict[SeriesValues, SeriesValues]:
            load = partial(load_series, study, progress=progress)
            outdated = [values for values in reported if not values.is_current(study, labels)]
            titles = dict.fromkeys(values.series for values in outdated)
            series = {title: known.get(title) or load(title) for title in titles}
            return {values: _renewed(study, series[values.series], labels, values) for values in outdated}

        def done(renewed: dict[SeriesValues, SeriesValues]) -> None:
            values = tuple(renewed.get(each, each) for each in case.remarks.values)
            workspace.enter(remarks=replace(case.remarks, values=values))
            if any(old is new for old, new in renewed.items()):
                workspace.notices.told.emit(_NOT_ALL)

        self._desk.shelf.run("Measuring the series again", work, done)


def _has_outdated(snapshot: Snapshot) -> bool:
    return not all(values.is_current(snapshot.study, snapshot.labels) for values in snapshot.remarks.values)


def _renewed(study: Study, series: AcquiredSeries, labels: np.ndarray, values: SeriesValues) -> SeriesValues:
    """`values` themselves where they cannot be measured now."""
    if series.placing is Placing.UNCONFIRMED or series.title != values.series:
        return values
    if isinstance(values.place, Disc):
        return disc_values(study, series, values.place) or values
    found = region_values(study, series, labels).get(values.place)
    return found if isinstance(found, SeriesValues) else values
