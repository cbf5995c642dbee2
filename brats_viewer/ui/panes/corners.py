"""The texts at a slice's corners and edges."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.core.pose import NO_LETTERS
from brats_viewer.render.fusion import fusion_table
from brats_viewer.render.sections import AcquiredSection
from brats_viewer.text.series_values import with_unit
from brats_viewer.text.slices import acquired_words, grey_value, reformat_note
from brats_viewer.ui import theme
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.panes.showing import Showing
from brats_viewer.ui.panes.source import Caption


def draw_corners(painter: QPainter, pane: Showing, area: QRectF, described: list[Caption]) -> list[QRectF]:
    """`described` is the pane's `description`. Returns the places that were written on."""
    font = painter.font().toString()
    case, half = pane.desk.workspace.case, int(area.width() / 2) - 24
    sides = NO_LETTERS if case is None or case.study.pose.in_doubt else pane.section.letters

    def shortened(caption: Caption, width: int = half) -> Caption:
        return Caption(annotations.elided(caption.words, font, width), caption.colour)

    title, *others = described
    others = [shortened(caption, int(area.width()) - 12) for caption in others]
    low, high = pane.grey_window
    levels = f"W {grey_value(high - low)}  L {grey_value((low + high) / 2)}"
    readout = "\n".join(filter(None, [pane.readout(), levels]))
    return [
        *_colour_bar(painter, pane, area),
        *annotations.letters(painter, area, sides),
        annotations.scale_bar(painter, area, pane.placement.scale),
        *annotations.legend(painter, area, [shortened(title), *others], Align.AlignLeft),
        *annotations.legend(painter, area, map(shortened, pane.source.identity()), Align.AlignRight),
        annotations.text(painter, area, Align.AlignBottom | Align.AlignLeft, readout),
    ]


def _colour_bar(painter: QPainter, pane: Showing, area: QRectF) -> list[QRectF]:
    fused = pane.source.fused_over(pane.channel)
    if fused is None:
        return []
    low, high = map(grey_value, pane.source.window(fused))
    return [annotations.colour_bar(painter, area, fusion_table(1.0)[1:], low, high)]


def description(pane: Showing) -> list[Caption]:
    """The top left corner: what the picture is."""
    section, source, view = pane.section, pane.source, pane.desk.view.now
    channel, plane, note = source.channel(pane.channel), pane.plane.title, ""
    number = f"Slice {section.index + 1} / {section.count} · 1 mm"
    if isinstance(section, AcquiredSection) and source.is_open_case:
        number, note = acquired_words(section.series, pane.plane, section.index)
    elif channel:
        note = reformat_note(channel.spacing_mm, None if view.turn else pane.plane)
        if isinstance(section, AcquiredSection):
            number = f"At slice {section.index + 1} / {section.count} · 1 mm"
    if view.turn:
        plane = f"Oblique {Plane(int(np.abs(section.normal).argmax())).title.lower()}"
    lines = [Caption(f"{plane} · {pane.channel}", theme.TEXT), Caption(number)]
    if note:
        lines.append(Caption(note, theme.QUIET if isinstance(section, AcquiredSection) else theme.WARNING))
    if view.slab_mm:
        thickness_mm = len(section.slab(view.slab_mm)) * section.spacing_mm
        kind = "MinIP" if view.slab_minimum else "MIP"
        lines.append(Caption(f"{kind} of {thickness_mm:.3g} mm; overlays of its middle", theme.WARNING))
    if fused := source.fused_over(pane.channel):
        series = pane.desk.shelf.own.get(fused)
        lines.append(Caption(f"Colour: {with_unit(fused, series.unit if series else '')}"))
    return lines + source.notes(pane.channel)
