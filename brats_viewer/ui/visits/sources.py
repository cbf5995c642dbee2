"""What the two panes of a comparison show."""

import textwrap

import numpy as np

from brats_viewer.core.labels import Region
from brats_viewer.core.study import Study
from brats_viewer.render.channels import Channel
from brats_viewer.render.sections import Section
from brats_viewer.render.slices import colour_table
from brats_viewer.response.overlay import CHANGE_COLOURS, CHANGES, change_map
from brats_viewer.ui import theme
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.panes.source import Caption, PaneSource
from brats_viewer.ui.visits.prior import Prior

_CHANGE_COLOURS = {CHANGES[name]: colour for name, colour in CHANGE_COLOURS.items()}
_REGION_WORDS = {Region.ENHANCING: "enhancing tumour", Region.WHOLE: "whole tumour"}


class PriorSource(PaneSource):
    is_open_case = False

    def __init__(self, desk: Desk, prior: Prior) -> None:
        super().__init__(desk)
        self._prior = prior

    @property
    def study(self) -> Study | None:
        return self._prior.pictures.aligned.prior if self._prior.pictures else None

    def channel(self, title: str) -> Channel | None:
        return self._prior.pictures.channels.get(title) if self._prior.pictures else None

    def absence(self, title: str) -> str:
        pictures = self._prior.pictures
        if self._prior.problem:
            return textwrap.fill(f"This visit cannot be shown. {self._prior.problem}", 50)
        return f"No {title} at this visit" if pictures and not pictures.missing else "Reading and aligning…"

    @property
    def labels(self) -> np.ndarray | None:
        return self._prior.pictures.labels if self._prior.pictures else None

    @property
    def labels_version(self) -> object:
        return self._prior.pictures and self._prior.pictures.aligned

    @property
    def date(self) -> str:
        return str(self._prior.visit.date) if self._prior.visit else ""

    def identity(self) -> list[Caption]:
        word = "Later visit" if self._prior.is_later else "Prior"
        return [*super().identity()[:1], Caption(f"{word} {self.date}", theme.PRIOR)]

    def notes(self, title: str) -> list[Caption]:
        return super().notes(title) + [Caption("Not outlined yet", theme.WARNING)] * (self.labels is None)


class CurrentSource(PaneSource):
    """The open case, with the change map in place of its labels if that is asked for."""

    def __init__(self, desk: Desk, prior: Prior) -> None:
        super().__init__(desk)
        self._prior = prior

    def overlay(self, section: Section) -> tuple[np.ndarray, np.ndarray] | None:
        view, prior = self.desk.view.now, self._prior
        other = prior.comparable_labels(view.channel) if self._shows_change_map else None
        if other is None or self.labels is None:
            return super().overlay(section)
        earlier, later = (self.labels, other) if prior.is_later else (other, self.labels)
        table = colour_table(_CHANGE_COLOURS, 0.0 if view.outline_only else max(view.opacity, 0.45))
        return change_map(section.labels(later), section.labels(earlier), prior.region(view.channel)), table

    def prior_outline(self, section: Section) -> np.ndarray | None:
        prior, title = self._prior, self.desk.view.now.channel
        other = prior.comparable_labels(title) if prior.shows_outline else None
        return None if other is None else prior.region(title).voxels_in(section.labels(other)).view(np.uint8)

    def notes(self, title: str) -> list[Caption]:
        prior, notes = self._prior, super().notes(title)
        if prior.visit is None or not (prior.shows_outline or self._shows_change_map):
            return notes
        what = _REGION_WORDS[prior.region(title)]
        if prior.comparable_labels(title) is None:
            return [*notes, Caption(f"The {what} is not outlined at both visits", theme.WARNING)]
        if prior.shows_outline:
            notes.append(Caption(f"□ {what} on {prior.visit.date}", theme.PRIOR))
        if self._shows_change_map:
            notes.append(Caption(f"Change of {what} {'by' if prior.is_later else 'since'} {prior.visit.date}"))
            notes += [Caption(f"■ {name}", colour) for name, colour in CHANGE_COLOURS.items()]
        return notes

    @property
    def _shows_change_map(self) -> bool:
        """Not under an editing tool, whose strokes have to be seen."""
        return self._prior.shows_change_map and self.desk.view.now.show_overlay and not self.desk.tool.edits
