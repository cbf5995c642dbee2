"""Rulers, ROIs, diameters and unfinished drawings on a slice."""

import math
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from brats_viewer.core.geometry.diameters import in_volume
from brats_viewer.text.series_values import mean_and_deviation
from brats_viewer.ui import theme
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.figures import FreeSpace
from brats_viewer.ui.panes.showing import Showing


class _Figure(NamedTuple):
    """The `words` belong near `anchor`, in `direction`."""

    words: str
    colour: str
    anchor: QPointF
    direction: float
    lines: list[QLineF]


def draw_measurements(painter: QPainter, pane: Showing, area: QRectF, taken: list[QRectF]) -> None:
    """The figures keep off the outline, the lines, each other and what is `taken`."""
    figures = _diameters(painter, pane) + _rulers(painter, pane)
    if pane.source.is_open_case:
        figures += _rois(painter, pane)
        _drafts(painter, pane)
    figures = [each for each in figures if any(area.intersects(_bounds(line)) for line in each.lines)]
    if not figures:
        return
    labels = pane.source.labels
    outlined = None if labels is None else pane.section.labels(labels)
    space = FreeSpace(area, outlined, pane.placement, [line for each in figures for line in each.lines], taken)
    for figure in figures:
        place = space.take(annotations.size_of(painter, figure.words), figure.anchor, figure.direction)
        annotations.figure(painter, place, figure.anchor, figure.words, figure.colour)


def _bounds(line: QLineF) -> QRectF:
    return QRectF(line.p1(), line.p2()).normalized().adjusted(-1, -1, 1, 1)


def _rulers(painter: QPainter, pane: Showing) -> list[_Figure]:
    figures = []
    for ruler in pane.desk.view.now.rulers:
        if ruler.plane is pane.plane and pane.section.holds(ruler.points):
            start, end = map(pane.position_of, ruler.points)
            annotations.polyline(painter, [start, end], theme.RULER)
            words, line = f"{math.dist(*ruler.points):.1f} mm", QLineF(start, end)
            figures.append(_Figure(words, theme.RULER, end, math.atan2(line.dy(), line.dx()), [line]))
    return figures


def _rois(painter: QPainter, pane: Showing) -> list[_Figure]:
    shelf, view, figures = pane.desk.shelf, pane.desk.view.now, []
    fused = pane.source.fused_over(pane.channel)
    for roi in () if view.slab_mm else view.rois:
        if not pane.section.shows(roi):
            continue
        centre, radius = pane.position_of(roi.centre), roi.radius_mm * pane.placement.scale
        annotations.circle(painter, centre, radius, theme.RULER)
        lines = [roi.title]
        for title in filter(None, [pane.channel, fused]):
            series = shelf.shown(title)
            values = mean_and_deviation(shelf.statistics(title, roi), series.unit if series else "")
            lines.append(f"Colour {values}" if title == fused else values)
        spokes = [QLineF(centre - reach, centre + reach) for reach in (QPointF(radius, 0), QPointF(0, radius))]
        figures.append(_Figure("\n".join(lines), theme.RULER, spokes[0].p2(), 0, spokes))
    return figures


def _diameters(painter: QPainter, pane: Showing) -> list[_Figure]:
    pairs, draft = pane.source.diameters(pane.channel, pane.section), pane.desk.view.now.lines_draft
    if draft and draft.is_dragged and draft.pair and _is_drafted_here(pane):
        pairs.append(draft.pair)
    figures = []
    for pair in pairs:
        lines = [QLineF(*map(pane.position_of, ends)) for ends in pair.ends]
        annotations.diameters(painter, lines)
        lowest = max((end for line in lines for end in (line.p1(), line.p2())), key=QPointF.y)
        figures.append(_Figure(pair.text, theme.DIAMETERS, lowest, math.pi / 2, lines))
    return figures


def _is_drafted_here(pane: Showing) -> bool:
    draft = pane.desk.view.now.lines_draft
    return bool(draft and not pane.refusal and (draft.plane, draft.slice_index) == (pane.plane, pane.index))


def _drafts(painter: QPainter, pane: Showing) -> None:
    lines, polygon = pane.desk.view.now.lines_draft, pane.desk.view.now.draft
    if lines and not (lines.is_dragged and lines.pair) and _is_drafted_here(pane):
        for line, dashed in ((lines.first, False), (lines.second, True)):
            if line:
                ends = [pane.position_of(in_volume(end, pane.plane, pane.index)) for end in line]
                annotations.polyline(painter, ends, theme.DIAMETERS, dashed)
    if polygon and polygon.plane is pane.plane and pane.section.holds(polygon.points[:1]):
        corners = [*map(pane.position_of, polygon.points), *([] if pane.hovered is None else [pane.hovered])]
        annotations.polyline(painter, corners, theme.TEXT)
