"""What a slice pane shows. This is the open case; a subclass can supply another study that is aligned with it."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from brats_viewer.core.acquired import Placing
from brats_viewer.core.geometry.boxes import bounding_box, corner
from brats_viewer.core.geometry.diameters import Diameters
from brats_viewer.core.geometry.pieces import eroded
from brats_viewer.core.labels import Region
from brats_viewer.core.study import Study, reference_of
from brats_viewer.render.channels import Channel
from brats_viewer.render.sections import Section
from brats_viewer.render.slices import CHANGE_COLOURS, COLOURS, changes, colour_table
from brats_viewer.text.series_values import quantity
from brats_viewer.text.slices import grey_value
from brats_viewer.ui import theme
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.tools.base import Pointer

_CHANGE_COLOURS = dict(enumerate(CHANGE_COLOURS.values(), 1))


class Caption(NamedTuple):
    words: str
    colour: str = theme.QUIET


class PaneSource:
    """Every array lies on the open case's working grid.

    Unless it `is_open_case`, a pane refuses editing tools, and leaves out what belongs to the open case alone: ROIs,
    diameters, the model's uncertainty and the check of the preparation.
    """

    is_open_case = True

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._tumour: tuple[object, np.ndarray] = (None, np.zeros((0, 3), int))

    @property
    def study(self) -> Study | None:
        """Gives the patient's id and the date."""
        return self.desk.workspace.case.study if self.desk.workspace.case else None

    def channel(self, title: str) -> Channel | None:
        """The grey values. A pane redraws them when it is given another object."""
        return self.desk.workspace.channels.get(title)

    def window(self, title: str) -> tuple[float, float]:
        channel = self.channel(title)
        return self.desk.view.now.windows.get(title, channel.window if channel else (0, 1))

    def value(self, title: str, at: Pointer) -> str:
        """Of the channel `title`: its own voxel's where that has been read, with the unit."""
        channel = self.channel(title)
        if self.is_open_case and (series := self.desk.shelf.shown(title)):
            value = series.value_at(at.point)
            return "–" if value is None else quantity(grey_value(value), series.unit)
        return grey_value(float(channel.read(itemgetter(at.voxel)))) if channel else "–"

    def fused_over(self, title: str) -> str | None:
        """The channel that lies in colour over `title`."""
        fused = self.desk.view.now.fused
        return fused if self.is_open_case and fused and fused != title and self.channel(fused) else None

    def absence(self, title: str) -> str:
        """Stands in the pane when there is no such `channel`."""
        return f"No {title} in this folder"

    @property
    def labels(self) -> np.ndarray | None:
        return self.desk.workspace.case.mask.labels if self.desk.workspace.case else None

    @property
    def labels_version(self) -> object:
        """Differs once `labels` do."""
        case = self.desk.workspace.case
        if case and case.mask.in_stroke:
            return self._tumour[0]  # finding the tumour again would slow every step of the brush
        return case and (case.study.fingerprint, id(case), case.mask.revision)

    def overlay(self, section: Section) -> tuple[np.ndarray, np.ndarray] | None:
        """The picture to colour and its `colour_table`."""
        view = self.desk.view.now
        if self.labels is None or not view.show_overlay:
            return None
        labels, fill = section.labels(self.labels), 0.0 if view.outline_only else view.opacity
        if self._shows_changes:
            table = colour_table(_CHANGE_COLOURS, max(fill, 0.45))
            table[1] = 0
            return changes(labels, section.labels(self.desk.workspace.original)), table
        colours = {label: colour for label, colour in COLOURS.items() if label not in view.hidden}
        labels = np.where(np.isin(labels, list(view.hidden)), 0, labels) if view.hidden else labels
        return labels, colour_table(colours, fill, min(0.4 + 2 * view.opacity, 1))

    def identity(self) -> list[Caption]:
        """For the top right corner."""
        study = self.study
        if study is None:
            return []
        patient = Caption(study.patient_id, theme.WARNING if study.synthetic else theme.QUIET)
        date = self.desk.visit_date or study.date
        captions = [patient, Caption(date)] if date else [patient]
        return [*captions, Caption("Not the latest visit", theme.WARNING)] if self.desk.has_later_visit else captions

    def notes(self, title: str) -> list[Caption]:
        """For the top left corner, under the slice's number. `title` is the channel's."""
        view, notes = self.desk.view.now, []
        if self.study and self.study.pose.in_doubt:
            notes.append(Caption(self.study.pose.caption, theme.WARNING))
        for each in filter(None, [title, self.fused_over(title)] if self.is_open_case else []):
            if (series := self.desk.shelf.own.get(each)) and series.placing is Placing.UNCONFIRMED:
                notes.append(Caption(f"{'Grey' if each == title else 'Colour'}: {series.placing}", theme.WARNING))
        if not view.show_overlay or view.hidden:
            notes.append(Caption("Outline partly hidden" if view.show_overlay else "Outline hidden", theme.WARNING))
        if view.show_overlay and self._shows_changes:
            notes += [Caption(f"■ {change}", colour) for change, colour in CHANGE_COLOURS.items()]
        if self.is_open_case and view.check_preparation:
            notes.append(Caption("■ brain mask", theme.BRAIN))
        if other := self.compared_with(title):
            notes.append(Caption(f"Tiles alternate with {other}", theme.TEXT))
        if self.shows_uncertainty:
            notes.append(Caption("■ model unsure", theme.UNCERTAINTY))
        return notes

    def diameters(self, title: str, section: Section) -> list[Diameters]:
        """Those on `section` of the channel `title`, without the pair that the reader is replacing."""
        view, findings = self.desk.view.now, self.desk.workspace.results.findings
        if findings is None or not (self.is_open_case and view.show_overlay and view.show_diameters):
            return []
        if view.slab_mm or view.turn:
            return []
        replaced = view.lines_draft and (view.lines_draft.lesion_id, view.lines_draft.extent)
        return [
            pair
            for lesion, extent, pair in findings.lines_on(title)
            if pair.plane is section.plane
            and (lesion.id, extent) != replaced
            and section.holds((*pair.ends[0], *pair.ends[1]))
        ]

    def compared_with(self, title: str) -> str | None:
        """The sequence whose tiles alternate with those of `title` while the alignment is checked."""
        view = self.desk.view.now
        if not (self.study and self.is_open_case and view.check_preparation) or view.as_acquired or view.slab_mm:
            return None
        other = reference_of(self.study.scans).title
        return other if other != title else None

    @property
    def shows_uncertainty(self) -> bool:
        view, is_known = self.desk.view.now, self.desk.workspace.uncertainty is not None
        return self.is_open_case and is_known and view.show_uncertainty and view.show_overlay

    def tumour_voxels(self) -> np.ndarray:
        """(n, 3) of its surface, which is enough to tell its slices. The same object until the labels change."""
        if (version := self.labels_version) != self._tumour[0]:
            labels, voxels = self.labels, np.zeros((0, 3), int)
            if labels is not None and (box := bounding_box(labels)):
                voxels = np.argwhere(_surface(Region.WHOLE.voxels_in(labels[box]))) + corner(box)
            self._tumour = (version, voxels)
        return self._tumour[1]

    @property
    def _shows_changes(self) -> bool:
        return self.is_open_case and self.desk.view.now.show_changes


def _surface(region: np.ndarray) -> np.ndarray:
    inner = eroded(np.pad(region, 1), faces_only=True)[1:-1, 1:-1, 1:-1]
    return region & ~inner
