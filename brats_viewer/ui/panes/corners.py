"""The texts at a slice's corners and edges."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter

from brats_viewer.core.pose import NO_LETTERS
from brats_viewer.text.slices import grey_value, reformat_note
from brats_viewer.ui import theme
from brats_viewer.ui.panes import annotations
from brats_viewer.ui.panes.annotations import Align
from brats_viewer.ui.panes.source import Caption

if TYPE_CHECKING:
    from brats_viewer.ui.panes.slice_pane import SlicePane


def draw_corners(painter: QPainter, pane: "SlicePane", area: QRectF) -> list[QRectF]:
    """Returns the places that were written on."""
    case, half = pane.desk.workspace.case, int(area.width() / 2) - 24
    sides = NO_LETTERS if case is None or case.study.pose.in_doubt else pane.section.letters

    def shortened(caption: Caption) -> Caption:
        return caption._replace(
            words=painter.fontMetrics().elidedText(caption.words, Qt.TextElideMode.ElideMiddle, half)
        )

    title, *others = description(pane)
    low, high = pane.grey_window
    levels = f"W {grey_value(high - low)}  L {grey_value((low + high) / 2)}"
    readout = "\n".join(filter(None, [pane.readout(), levels]))
    return [
        *annotations.letters(painter, area, sides),
        annotations.scale_bar(painter, area, pane.placement.scale),
        *annotations.legend(painter, area, [shortened(title), *others], Align.AlignLeft),
        *annotations.legend(painter, area, map(shortened, pane.source.identity()), Align.AlignRight),
        annotations.text(painter, area, Align.AlignBottom | Align.AlignLeft, readout),
    ]


def description(pane: "SlicePane") -> list[Caption]:
    """The top left corner: what the picture is."""
    section, channel = pane.section, pane.source.channel(pane.channel)
    lines = [
        Caption(f"{pane.plane.title} · {pane.channel}", theme.TEXT),
        Caption(f"Slice {section.index + 1} / {section.count} · 1 mm"),
    ]
    if channel and (note := reformat_note(channel.spacing_mm, pane.plane)):
        lines.append(Caption(note, theme.WARNING))
    return lines + pane.source.notes(pane.channel)
