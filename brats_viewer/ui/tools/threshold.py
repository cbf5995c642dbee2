"""The adaptive brush's other mode: the reader sets the grey values that it paints."""

import math
from operator import itemgetter

import numpy as np

from brats_viewer.editing.patch import Patch
from brats_viewer.editing.threshold import GreyRange, within_range
from brats_viewer.render.channels import Pick
from brats_viewer.render.slices import colour_table
from brats_viewer.ui.navigation import Navigator
from brats_viewer.ui.tools.base import Pointer
from brats_viewer.ui.tools.kit import Brush
from brats_viewer.ui.view import ViewState
from brats_viewer.ui.workspace import Workspace

_TINT = colour_table({1: "#8f6bff"}, 0.25, 0.9)


class ThresholdBrush(Brush):
    """`ranges` are those that the reader has set for this patient, by the channel's title."""

    title, hint = "Threshold", "Set the range, then drag: only tinted voxels are painted. Right-drag erases them."

    def __init__(self, workspace: Workspace, view: ViewState, navigator: Navigator) -> None:
        super().__init__(workspace, view, navigator)
        self.ranges: dict[str, GreyRange] = {}
        workspace.case_changed.connect(lambda: self.ranges.clear())

    def range_of(self, channel: str) -> GreyRange:
        """Until it is set, the bright end of the automatic window."""
        black, white = self.workspace.channels[channel].window
        return self.ranges.get(channel, GreyRange(black + 0.55 * (white - black), math.inf))

    def patches(self, last: Pointer, at: Pointer) -> list[Patch]:
        read, grey_range = self.workspace.channels[at.channel].read, self.range_of(at.channel)
        return [within_range(dab, read(itemgetter(dab.box)), grey_range) for dab in super().patches(last, at)]

    def preview(self, channel: str, pick: Pick) -> tuple[np.ndarray, np.ndarray] | None:
        if channel not in self.workspace.channels:
            return None
        return self.range_of(channel).holds(self.workspace.channels[channel].read(pick)).view(np.uint8), _TINT
