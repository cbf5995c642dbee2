"""The open study's series on their own voxels. Each is read in the background when it is first asked for."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QObject, Signal

from brats_viewer.core.acquired import AcquiredSeries, Placing
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.series_values import Disc, Statistics
from brats_viewer.core.study import Sequence, Study
from brats_viewer.features.lesions.rano import THIN_ENOUGH_MM
from brats_viewer.features.series_values import disc_statistics
from brats_viewer.intake.acquired import Offer, load_as_acquired, load_series, other_series
from brats_viewer.render.channels import CHANNEL_TITLES, Channel, added_channel
from brats_viewer.render.sections import Section, acquired_section, turned_section
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.view import ViewState
from brats_viewer.ui.workspace import Workspace

T = TypeVar("T")
_MOST_REMEMBERED_DISCS = 200


class Shelf(QObject):
    """`own` holds the series that have been read, by their channels' titles."""

    changed = Signal()

    def __init__(self, parent: QObject, workspace: Workspace, view: ViewState) -> None:
        super().__init__(parent)
        self._workspace, self._view = workspace, view
        self.own: dict[str, AcquiredSeries] = {}
        self._offers: list[Offer] | None = None
        self._jobs: dict[str, Job] = {}
        self._on_grid: dict[str, AcquiredSeries] = {}
        self._statistics: dict[tuple[AcquiredSeries, Disc], Statistics | None] = {}
        self._sections: dict[tuple[Plane, AcquiredSeries | None], Section] = {}
        self._sections_for = view.now
        workspace.case_changed.connect(self._clear)

    @property
    def added(self) -> list[AcquiredSeries]:
        """Those beside the four sequences."""
        return [series for title, series in self.own.items() if title not in CHANNEL_TITLES]

    @property
    def is_busy(self) -> bool:
        return bool(self._jobs)

    def section(self, plane: Plane, channel: str) -> Section:
        """What a pane of `plane` shows of `channel` now."""
        if self._sections_for is not self._view.now:
            self._sections_for, self._sections = self._view.now, {}
        key = (plane, self.own.get(channel))
        if key not in self._sections:  # a repaint asks for it dozens of times
            self._sections[key] = self._section(*key)
        return self._sections[key]

    def _section(self, plane: Plane, series: AcquiredSeries | None) -> Section:
        view, case = self._view.now, self._workspace.case
        if case and view.turn:
            return turned_section(case.study, plane, view.turn, view.point)
        if case and view.as_acquired and series and _has_own_slices(series, plane):
            return acquired_section(case.study, plane, series, view.point)
        return Section(plane, view.crosshair[plane.axis], case.study.grid.shape if case else (0, 0, 0))

    def shown(self, title: str) -> AcquiredSeries | None:
        """The voxels whose values a pane quotes for the channel `title`, unless those are the working grid's."""
        return self.own.get(title) if self._view.now.as_acquired or title not in CHANNEL_TITLES else None

    def statistics(self, title: str, disc: Disc) -> Statistics | None:
        """Of the channel `title`."""
        key = (self.shown(title) or self._gridded(title), disc)
        if key not in self._statistics:
            if len(self._statistics) > _MOST_REMEMBERED_DISCS:
                self._statistics.clear()
            self._statistics[key] = disc_statistics(*key)
        return self._statistics[key]

    def list_others(self, then: Callable[[list[Offer]], object]) -> None:
        def done(offers: list[Offer]) -> None:
            self._offers = offers
            then(offers)

        if self._offers is None:
            self.run("Looking for the other series", other_series, done)
        else:
            then(self._offers)

    def add(self, offer: Offer, then: Callable[[str], object]) -> None:
        """`then` is given the new channel's title."""

        def work(study: Study, progress: Progress) -> tuple[AcquiredSeries, Channel]:
            series = load_series(study, offer, progress)
            return series, added_channel(study, series)

        def done(loaded: tuple[AcquiredSeries, Channel]) -> None:
            self.own[offer.title], self._workspace.channels[offer.title] = loaded
            self._workspace.notices.told.emit(f"{offer.title}: {loaded[0].placing}.")
            then(offer.title)

        if offer.title in self.own:
            then(offer.title)
        else:
            self.run(f"Reading and aligning {offer.title}", work, done)

    def accept_alignment(self, title: str) -> None:
        self.own[title] = replace(self.own[title], placing=Placing.READER)
        self.changed.emit()

    def toggle_as_acquired(self) -> None:
        def show(found: dict[Sequence, AcquiredSeries]) -> None:
            self.own.update({sequence.title: series for sequence, series in found.items()})
            self._view.set(as_acquired=True, turn=None, draft=None, lines_draft=None)

        if self._view.now.as_acquired:
            self._view.set(as_acquired=False)
        elif any(title in self.own for title in CHANNEL_TITLES):
            show({})
        else:
            self.run("Reading the scans as acquired", load_as_acquired, show)

    def run(self, stage: str, work: Callable[[Study, Progress], T], then: Callable[[T], object]) -> None:
        """Beside whatever else is running, and only for as long as this patient stays open."""
        case, notices = self._workspace.case, self._workspace.notices
        if case is None:
            return

        def done(outcome: T) -> None:
            del self._jobs[stage]
            notices.told.emit("")
            then(outcome)
            self.changed.emit()

        def failed(error: Exception) -> None:
            del self._jobs[stage]
            notices.told.emit("")
            notices.show_error(error, f"{stage} failed.")

        if stage in self._jobs:
            self._jobs[stage].cancel()
        notices.told.emit(f"{stage}…")
        self._jobs[stage] = self._workspace.jobs.start(lambda progress: work(case.study, progress), done, failed)

    def _gridded(self, title: str) -> AcquiredSeries:
        if title not in self._on_grid:
            array = self._workspace.channels[title].read(np.asarray)
            self._on_grid[title] = AcquiredSeries(title, array, np.eye(4), Plane.AXIAL.axis, (), 1.0)
        return self._on_grid[title]

    def _clear(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        self.own, self._offers, self._jobs, self._on_grid, self._statistics = {}, None, {}, {}, {}
        self._sections = {}


def _has_own_slices(series: AcquiredSeries, plane: Plane) -> bool:
    """Thin slices can be cut any way without interpolation."""
    return plane.axis == series.slice_axis or max(series.spacing_mm) <= THIN_ENOUGH_MM
