"""What every tool is given, and what it may do. Tools take voxel coordinates and know no widget."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.boxes import Voxel
from brats_viewer.core.geometry.orientation import Plane
from brats_viewer.editing.brush import nearest_voxel
from brats_viewer.editing.patch import Patch
from brats_viewer.render.channels import Pick
from brats_viewer.ui.navigation import Navigator
from brats_viewer.ui.view import Point, ViewState
from brats_viewer.ui.workspace import Workspace


class Pointer(NamedTuple):
    """`pixel_mm` is the size of a screen pixel, for tolerances. `secondary` is the right button."""

    plane: Plane
    point: Point
    channel: str
    pixel_mm: float
    secondary: bool = False

    @property
    def voxel(self) -> Voxel:
        return nearest_voxel(self.point)


def start_edit(workspace: Workspace, view: ViewState, title: str, work: Callable[[Snapshot], Patch]) -> None:
    """In the background, in plain sight, and only over the labels that may be painted over."""
    view.reveal_mask()
    workspace.apply_tool(title, work, view.now.paint_over)


class Tool:
    title: str
    hint: str
    edits = False
    erases = False
    """With a right drag, which otherwise sets the window."""
    takes_right_button = False

    def __init__(self, workspace: Workspace, view: ViewState, navigator: Navigator) -> None:
        self.workspace, self.view, self.navigator = workspace, view, navigator

    def press(self, at: Pointer) -> None:
        self.drag(at, at)

    def drag(self, last: Pointer, at: Pointer) -> None: ...

    def release(self, at: Pointer) -> None: ...

    def finish(self) -> None:
        """Enter was pressed."""

    def double_click(self, at: Pointer) -> None:
        self.press(at)

    def footprint(self, at: Pointer) -> Patch | None:
        """What a press here would paint, for the cursor."""
        return None

    def preview(self, channel: str, pick: Pick) -> tuple[np.ndarray, np.ndarray] | None:
        """A picture and its `colour_table`, to lie over a pane. That shows `channel`, as `pick` cuts it."""
        return None
