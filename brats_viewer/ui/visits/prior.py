"""The visit that is shown beside the open one, and how the two are looked at."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from brats_viewer.case.patient import Visit
from brats_viewer.core.errors import describe
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Scan, Sequence, Study
from brats_viewer.render.channels import Channel, channels_of
from brats_viewer.response.overlay import AlignedPrior
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.view import Layout
from brats_viewer.ui.visits.follow_up import FollowUp


@dataclass(frozen=True, eq=False)
class PriorPictures:
    """A prior on the open visit's grid. `labels` are None without an outline. Sequences arrive one after another."""

    aligned: AlignedPrior
    labels: np.ndarray | None
    scans: dict[Sequence, Scan]
    channels: dict[str, Channel]

    @property
    def missing(self) -> list[Sequence]:
        return [sequence for sequence in self.aligned.prior.scans if sequence not in self.scans]


class Prior(QObject):
    """`visit` is the one to compare with, which may also be a later one. `problem` says why it has no `pictures`.

    While `is_flickered`, the open visit's pane shows the prior too.
    """

    changed = Signal()

    def __init__(self, desk: Desk, follow_up: FollowUp) -> None:
        super().__init__(follow_up)
        self.visit: Visit | None = None
        self.pictures: PriorPictures | None = None
        self.problem = ""
        self.is_flickered = self.shows_outline = self.shows_change_map = False
        self._desk, self._follow_up = desk, follow_up
        self._beside: Study | None = None
        self._job: Job | None = None
        self._usual_layout = Layout.GRID
        follow_up.changed.connect(self._follow_record)
        follow_up.outlined.connect(lambda key: self._load() if self.visit and self.visit.key == key else None)
        desk.workspace.mask_changed.connect(self._end_flicker)
        desk.view.changed.connect(self._follow_layout)

    @property
    def is_later(self) -> bool:
        own = self._follow_up.visit
        return bool(self.visit and own and self.visit.date > own.date)

    def choose(self, key: str) -> None:
        if self._follow_up.patient and not (self.visit and self.visit.key == key and not self.problem):
            self.visit = self._follow_up.patient.visit(key)
            self._load()
        self.show()

    def step(self, direction: int) -> None:
        others = self._follow_up.others
        if self.visit and 0 <= (place := others.index(self.visit) + direction) < len(others):
            self.choose(others[place].key)

    def show(self) -> None:
        self._desk.view.set(layout=Layout.PRIOR)

    def toggle(self, name: str) -> None:
        """One of the switches. In another layout it comes on, and the two visits are shown."""
        setattr(self, name, self._desk.view.now.layout is not Layout.PRIOR or not getattr(self, name))
        self._desk.workspace.end_stroke()
        self.show()
        self.changed.emit()

    def is_on(self, name: str) -> bool:
        return self._desk.view.now.layout is Layout.PRIOR and getattr(self, name)

    def region(self, title: str) -> Region:
        """The part of the tumour that the channel `title` shows."""
        return Region.WHOLE if title in (Sequence.T2.title, Sequence.FLAIR.title) else Region.ENHANCING

    def comparable_labels(self, title: str) -> np.ndarray | None:
        """The prior's, if both visits are outlined and show the `region`: otherwise all of it would seem new."""
        if self.pictures is None or self._desk.workspace.is_blank:
            return None
        studies = (self.pictures.aligned.prior, self.pictures.aligned.current)
        if self.region(title) is Region.WHOLE:
            return self.pictures.labels if all(study.shows_oedema for study in studies) else None
        return self.pictures.labels if all(Sequence.T1C in study.scans for study in studies) else None

    def _follow_layout(self) -> None:
        if (layout := self._desk.view.now.layout) is not Layout.PRIOR:
            self._usual_layout, self.is_flickered = layout, False

    def _end_flicker(self) -> None:
        self.is_flickered = False

    def _follow_record(self) -> None:
        case, own, others = self._desk.workspace.case, self._follow_up.visit, self._follow_up.others
        study, had_prior = case.study if case else None, self.visit is not None
        same = [each for each in others if self.visit and each.key == self.visit.key and study is self._beside]
        if same:
            self.visit = same[0]
        elif own and others:
            self.visit = next((each for each in reversed(others) if each.date < own.date), others[0])
            self._load()
            if not had_prior:
                self._follow_layout()
                self.show()
        else:
            self.visit, self.shows_outline, self.shows_change_map = None, False, False
            self._desk.navigator.was_beside_prior = False
            self._load()
            if self._desk.view.now.layout is Layout.PRIOR:
                self._desk.view.set(layout=self._usual_layout)

    def _load(self) -> None:
        if self._job:
            self._job.cancel()
        case, follow_up = self._desk.workspace.case, self._follow_up
        self._job, self.pictures, self.problem, self.is_flickered = None, None, "", False
        self._beside = case.study if case else None
        if case and self.visit and follow_up.patient:
            key, transform = self.visit.key, follow_up.patient.transform(self.visit.key, follow_up.key)

            def work(progress: Progress) -> PriorPictures:
                other = follow_up.case_of(key, progress)
                progress("Aligning", 0.0)
                follow_up.keep(follow_up.key, case.study)
                follow_up.keep(key, other.study)
                aligned = AlignedPrior(other.study, case.study, transform)
                labels = None if other.mask.is_blank else aligned.labels(other.mask.labels)
                return self._with_next_sequence(PriorPictures(aligned, labels, {}, {}), progress)

            self._job = self._desk.workspace.jobs.start(work, self._accept, self._fail)
        self.changed.emit()

    def _with_next_sequence(self, pictures: PriorPictures, progress: Progress) -> PriorPictures:
        """The one in view comes first."""
        progress("Aligning", 0.5)
        aligned, wanted = pictures.aligned, self._desk.view.now.channel
        sequence = min(pictures.missing, key=lambda each: each.title != wanted)
        scans = {**pictures.scans, sequence: aligned.scan(sequence)}
        channels = channels_of(replace(aligned.current, scans=scans, spacing_mm=aligned.prior.spacing_mm))
        own = self._desk.workspace.channels
        matched = {title: replace(each, window=own.get(title, each).window) for title, each in channels.items()}
        return replace(pictures, scans=scans, channels=matched | pictures.channels)

    def _accept(self, pictures: PriorPictures) -> None:
        self.pictures, self._job = pictures, None
        if pictures.missing:
            work = partial(self._with_next_sequence, pictures)
            self._job = self._desk.workspace.jobs.start(work, self._accept, self._fail)
        self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self.pictures, self.problem, self._job = None, describe(error), None
        self.changed.emit()
