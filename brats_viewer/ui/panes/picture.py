"""Keep a slice pane's layers in step with its source."""

from functools import reduce

import numpy as np

from brats_viewer.core.geometry.boxes import extent
from brats_viewer.render.channels import Channel
from brats_viewer.render.fusion import fusion_table
from brats_viewer.render.sections import AcquiredSection, Section
from brats_viewer.render.slices import checkerboard, colour_table, rgb, to_grey, without_fill
from brats_viewer.segmentation.uncertainty import UNCERTAIN
from brats_viewer.ui import theme
from brats_viewer.ui.panes.layers import ImageLayer, LabelLayer
from brats_viewer.ui.panes.showing import Showing

_CURSOR_TABLE = colour_table({1: "#ffffff"}, 0.0)
_BRAIN_TABLE = colour_table({1: theme.BRAIN}, 0.0)
_UNCERTAINTY_TABLE = np.array(
    [[*rgb(theme.UNCERTAINTY), 0.75 * level * (level >= UNCERTAIN)] for level in range(256)], np.uint8
)


class PanePicture:
    """`layers` are in the order of painting."""

    def __init__(self, pane: Showing) -> None:
        self._pane = pane
        self.grey, self._fused, self._uncertainty = ImageLayer(), ImageLayer(), ImageLayer()
        self._brain, self._overlay, self._cursor = LabelLayer(), LabelLayer(), LabelLayer()
        self._preview = LabelLayer()
        self.layers = [
            self.grey,
            self._fused,
            self._uncertainty,
            self._brain,
            self._overlay,
            self._preview,
            self._cursor,
        ]
        self._grey_shown: object = None
        self._fused_shown: object = None
        self._slab: dict[tuple[Channel, Section], np.ndarray] = {}
        self._uncertainty_shown: object = None

    def clear(self) -> None:
        self._grey_shown = self._fused_shown = self._uncertainty_shown = None
        self._slab = {}
        for layer in (self.grey, self._fused, self._uncertainty):
            layer.hide()
        for labels in (self._brain, self._overlay, self._preview, self._cursor):
            labels.show_labels(None, _CURSOR_TABLE, self._pane.placement)

    def refresh(self) -> None:
        section = self._pane.section
        self._refresh_grey(section)
        self._refresh_fused(section)
        self._refresh_brain(section)
        self._refresh_uncertainty(section)
        self._refresh_overlay(section)
        self._refresh_preview(section)
        self._refresh_cursor(section)

    def _refresh_grey(self, section: Section) -> None:
        pane, source = self._pane, self._pane.source
        channel, other = source.channel(pane.channel), source.channel(source.compared_with(pane.channel) or "")
        assert channel is not None
        view = pane.desk.view.now
        if (shown := (channel, section, pane.grey_window, other, view.slab_mm, view.slab_minimum)) != self._grey_shown:
            self._grey_shown = shown
            grey = to_grey(self._projected(channel, section.slab(view.slab_mm)), pane.grey_window)
            if other:
                grey = checkerboard(grey, to_grey(other.read(section.values), other.window))
            self.grey.show_values(grey)
        if isinstance(section, AcquiredSection) and source.is_open_case:
            self.grey.place(pane.placement, section.own_frame)
        else:
            self.grey.place(pane.placement)

    def _projected(self, channel: Channel, slab: list[Section]) -> np.ndarray:
        """The slices are kept, so that a step reads one and not all."""

        def read(section: Section) -> np.ndarray:
            if isinstance(section, AcquiredSection) and self._pane.source.is_open_case:
                return section.own_values()
            return np.ascontiguousarray(channel.read(section.values))

        kept = self._slab
        self._slab = {(channel, each): kept[channel, each] if (channel, each) in kept else read(each) for each in slab}
        return reduce(np.minimum if self._pane.desk.view.now.slab_minimum else np.maximum, self._slab.values())

    def _refresh_fused(self, section: Section) -> None:
        source, opacity = self._pane.source, self._pane.desk.view.now.fusion_opacity
        title = source.fused_over(self._pane.channel)
        channel = source.channel(title) if title else None
        if title is None or channel is None:
            self._fused_shown = None
            self._fused.hide()
            return
        if (shown := (channel, section, source.window(title), opacity)) != self._fused_shown:
            self._fused_shown = shown
            # Its nearest millimetre: interpolating again would slow oblique steps by a third, and hardly show.
            values = np.ascontiguousarray(channel.read(section.labels))
            self._fused.show_values(to_grey(values, source.window(title)) * (values != 0), fusion_table(opacity))
        self._fused.place(self._pane.placement)

    def _refresh_brain(self, section: Section) -> None:
        pane, brain = self._pane, None
        if pane.desk.view.now.check_preparation and pane.source.is_open_case and pane.source.study:
            brain = section.labels(pane.source.study.brain.view(np.uint8))
        self._brain.show_labels(brain, _BRAIN_TABLE, pane.placement)

    def _refresh_uncertainty(self, section: Section) -> None:
        uncertainty = self._pane.desk.workspace.uncertainty
        if uncertainty is None or not self._pane.source.shows_uncertainty:
            self._uncertainty_shown = None
            self._uncertainty.hide()
            return
        if (shown := (uncertainty, section)) != self._uncertainty_shown:
            self._uncertainty_shown = shown
            self._uncertainty.show_values(np.ascontiguousarray(section.labels(uncertainty.levels)), _UNCERTAINTY_TABLE)
        self._uncertainty.place(self._pane.placement)

    def _refresh_overlay(self, section: Section) -> None:
        labels, table = self._pane.source.overlay(section) or (None, _CURSOR_TABLE)
        if self._pane.source.fused_over(self._pane.channel):
            table = without_fill(table)  # a tint would falsify the map's colours
        # With a tool that paints, the outline shows the very voxels that it will change.
        is_painting = self._pane.desk.tool.erases and not self._pane.refusal
        self._overlay.show_labels(labels, table, self._pane.placement, smooth=not is_painting)

    def _refresh_preview(self, section: Section) -> None:
        pane, preview = self._pane, None
        if pane.desk.workspace.can_enter and not pane.refusal:
            preview = pane.desk.tool.preview(pane.channel, section.labels)
        labels, table = preview or (None, _CURSOR_TABLE)
        self._preview.show_labels(labels, table, pane.placement)

    def _refresh_cursor(self, section: Section) -> None:
        pane, plane, footprint, patch = self._pane, section.plane, None, None
        if pane.hovered is not None and pane.desk.workspace.can_edit and not pane.refusal:
            patch = pane.desk.tool.footprint(pane.pointer(pane.hovered))
        if patch and patch.where.size:
            slab = np.zeros(extent(plane.slab(0, section.shape)), np.uint8)
            in_plane = tuple(0 if a == plane.axis else side for a, side in enumerate(patch.box))
            slab[in_plane] = patch.where.take(section.index - patch.box[plane.axis].start, plane.axis)
            footprint = plane.cut(slab, 0)
        self._cursor.show_labels(footprint, _CURSOR_TABLE, pane.placement)
