"""Find a measurement's figures a place where they hide nothing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF

from brats_viewer.ui.panes.layers import ScreenPlacement

_DIRECTIONS = [math.radians(turn) for turn in (0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180)]
_GAPS = (8, 18, 30, 46, 66, 90, 120, 160, 210)
_CLEARANCE = 3


@dataclass
class FreeSpace:
    """`outlined` is the slice's label picture, which lies at `placement`. The rest is in the pane's pixels."""

    area: QRectF
    outlined: np.ndarray | None
    placement: ScreenPlacement
    lines: list[QLineF] = field(default_factory=list)
    taken: list[QRectF] = field(default_factory=list)

    def take(self, size: QSizeF, anchor: QPointF, direction: float) -> QRectF:
        """The nearest free place to `anchor`, preferably in `direction` (radians); or the one that hides least."""
        best, least = QRectF(anchor, size), math.inf
        for place in self._candidates(size, anchor, direction):
            if (hidden := self._hidden_by(place, least)) < least:
                best, least = place, hidden
            if not hidden:
                break
        self.taken.append(best)
        return best

    def _candidates(self, size: QSizeF, anchor: QPointF, direction: float) -> Iterator[QRectF]:
        width, height, area = size.width(), size.height(), self.area
        for gap in _GAPS:
            for turn in _DIRECTIONS:
                x = anchor.x() + (gap + width / 2) * math.cos(direction + turn) - width / 2
                y = anchor.y() + (gap + height / 2) * math.sin(direction + turn) - height / 2
                x, y = min(max(x, area.left()), area.right() - width), min(max(y, area.top()), area.bottom() - height)
                yield QRectF(x, y, width, height)

    def _hidden_by(self, place: QRectF, least: float) -> float:
        """The share of `place` that is outlined; text or a line under it counts for more than all of that.

        The slow search for text and lines is left out where the share is no better than the `least` so far.
        """
        place = place.adjusted(-_CLEARANCE, -_CLEARANCE, _CLEARANCE, _CLEARANCE)
        hidden = 0.0
        if self.outlined is not None:
            (left, top), (right, bottom) = map(self.placement.to_picture, (place.topLeft(), place.bottomRight()))
            rows, columns = (slice(max(int(a), 0), max(math.ceil(b), 0)) for a, b in ((top, bottom), (left, right)))
            under = self.outlined[rows, columns]
            hidden = int(np.count_nonzero(under)) / max(under.size, 1)
        if hidden >= least:
            return hidden
        if any(map(place.intersects, self.taken)):
            return 3
        return hidden + any(_crosses(line, place) for line in self.lines)


def _crosses(line: QLineF, place: QRectF) -> bool:
    diagonals = QLineF(place.topLeft(), place.bottomRight()), QLineF(place.topRight(), place.bottomLeft())
    bounded = QLineF.IntersectionType.BoundedIntersection
    return any(map(place.contains, (line.p1(), line.p2()))) or any(line.intersects(d)[0] == bounded for d in diagonals)
