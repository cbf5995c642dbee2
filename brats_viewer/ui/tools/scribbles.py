"""Smart click's other mode: every scribble grows the labels anew, together with those before it."""

import numpy as np

from brats_viewer.case.snapshot import Snapshot
from brats_viewer.core.geometry.boxes import Voxel, contains
from brats_viewer.core.geometry.packed import Packed
from brats_viewer.core.labels import BACKGROUND, LABELS
from brats_viewer.editing.brush import nearest_voxel
from brats_viewer.editing.patch import Patch
from brats_viewer.editing.scribbles import Scribble, grow_from_scribbles
from brats_viewer.render.channels import Pick
from brats_viewer.render.slices import COLOURS, colour_table
from brats_viewer.ui.navigation import Navigator
from brats_viewer.ui.tools.base import Pointer, start_edit
from brats_viewer.ui.tools.kit import EditingTool
from brats_viewer.ui.view import ViewState
from brats_viewer.ui.workspace import Workspace

_OUTSIDE = max(LABELS) + 1
_TABLE = colour_table({**COLOURS, _OUTSIDE: "#ffffff"}, 1.0)


class Scribbles(EditingTool):
    """Undo takes a scribble back with its result. Any other edit settles the result, and the scribbles go."""

    title = "Scribbles"
    hint = "Scribble inside with the label that belongs there, and outside with the right button. It grows in 3D."

    def __init__(self, workspace: Workspace, view: ViewState, navigator: Navigator) -> None:
        super().__init__(workspace, view, navigator)
        self.scribbles: list[Scribble] = []
        self._labels_before: list[Packed] = []
        self._path: dict[Voxel, None] = {}
        self._marks: np.ndarray | None = None
        self._is_growing = False
        workspace.case_changed.connect(lambda: self._keep(0))
        workspace.step_finished.connect(lambda: self._follow_mask())

    def press(self, at: Pointer) -> None:
        self._path.clear()
        self.drag(at, at)

    def drag(self, last: Pointer, at: Pointer) -> None:
        if (case := self.workspace.case) is None:
            return
        start = last if last.point[at.plane.axis] == at.point[at.plane.axis] else at
        steps = int(np.abs(np.subtract(at.voxel, start.voxel)).max()) + 1
        for voxel in map(nearest_voxel, np.linspace(start.voxel, at.voxel, steps)):
            if contains(case.study.grid.shape, voxel):
                self._path[voxel] = None
                self._mark(np.array([voxel]), self.label_for(at))

    def release(self, at: Pointer) -> None:
        case, voxels = self.workspace.case, np.array(list(self._path))
        self._path.clear()
        if not (case and len(voxels) and self.workspace.can_edit):
            self._keep(len(self.scribbles))
            return
        self.scribbles.append(Scribble(voxels, self.label_for(at)))
        self._labels_before.append(Packed.of(case.mask.labels))
        scribbles, first = tuple(self.scribbles), self._labels_before[0]

        def grow(now: Snapshot) -> Patch:
            return grow_from_scribbles(now.study, first.full(now.labels.shape), now.segmentation, scribbles)

        self._is_growing = True
        start_edit(self.workspace, self.view, self.title, grow)
        self.workspace.activity.after(self._end_growing)

    def finish(self) -> None:
        self._keep(0)

    def preview(self, channel: str, pick: Pick) -> tuple[np.ndarray, np.ndarray] | None:
        return None if self._marks is None else (pick(self._marks), _TABLE)

    def _end_growing(self) -> None:
        self._is_growing = False

    def _follow_mask(self) -> None:
        if self.scribbles and self.workspace.case and not self._is_growing:
            now = Packed.of(self.workspace.case.mask.labels)
            self._keep(self._labels_before.index(now) if now in self._labels_before else 0)

    def _keep(self, count: int) -> None:
        del self.scribbles[count:], self._labels_before[count:]
        self._marks = None
        for scribble in self.scribbles:
            self._mark(*scribble)

    def _mark(self, voxels: np.ndarray, label: int) -> None:
        assert self.workspace.case is not None
        if self._marks is None:
            self._marks = np.zeros(self.workspace.case.study.grid.shape, np.uint8)
        self._marks[tuple(voxels.T)] = _OUTSIDE if label == BACKGROUND else label
