"""The state that a window's widgets share."""

from PySide6.QtCore import QObject, QTimer, Signal

from brats_viewer.segmentation.options import SegmentationOptions
from brats_viewer.ui.navigation import Navigator
from brats_viewer.ui.series.shelf import Shelf
from brats_viewer.ui.tools.kit import TOOLS, Tool
from brats_viewer.ui.tools.modes import MODES
from brats_viewer.ui.tools.reading import MENU_TOOLS
from brats_viewer.ui.view import ViewState
from brats_viewer.ui.workspace import Workspace


class Desk(QObject):
    """`redraw` fires once after any burst of changes, so that one mouse move costs one refresh.

    `redraw_panes` fires with it, and alone after a slice step, which no menu or panel shows. While it fires
    alone, `is_stepping`.
    """

    redraw = Signal()
    redraw_panes = Signal()

    def __init__(self, parent: QObject, options: SegmentationOptions) -> None:
        super().__init__(parent)
        self.workspace = workspace = Workspace(self, options)
        self.view = ViewState(self)
        self.visit_date = ""  # as the reader confirmed it, where the study is a linked visit
        self.has_later_visit = False
        self.shelf = Shelf(self, workspace, self.view)
        self.navigator = Navigator(workspace, self.view, self.shelf)
        self.tools = {name: kind(workspace, self.view, self.navigator) for name, kind in TOOLS.items()}
        self.modes = {name: mode.kind(workspace, self.view, self.navigator) for name, mode in MODES.items()}
        self.modes |= {name: kind(workspace, self.view, self.navigator) for name, kind in MENU_TOOLS.items()}
        self._pending = QTimer(self, singleShot=True, interval=0)
        self._is_all_stale = self.is_stepping = False
        self._pending.timeout.connect(self._redraw_what_is_stale)
        self.redraw.connect(self.redraw_panes)
        self.view.changed.connect(self._follow_view)
        changes = (workspace.mask_changed, workspace.details_changed, workspace.activity.changed)
        for signal in (*changes, workspace.results.changed, self.shelf.changed):
            signal.connect(self.schedule_redraw)
        workspace.case_changed.connect(self._disarm)
        # At once: not for one frame may the last patient's picture stand under the next one's name.
        workspace.case_changed.connect(self.redraw)

    @property
    def tool(self) -> Tool:
        return self.modes.get(self.view.now.tool) or self.tools[self.view.now.tool]

    def take_tool(self, name: str) -> None:
        self.workspace.end_stroke()
        self.view.set(tool=name, draft=None, lines_draft=None, splitting=None, adding_lesion=False)
        self.workspace.notices.told.emit(self.tool.hint)

    def schedule_redraw(self) -> None:
        self._is_all_stale = True
        self._pending.start()

    def _follow_view(self) -> None:
        self._is_all_stale |= not self.view.has_only_moved
        self._pending.start()

    def _redraw_what_is_stale(self) -> None:
        self.is_stepping, self._is_all_stale = not self._is_all_stale, False
        (self.redraw_panes if self.is_stepping else self.redraw).emit()
        self.is_stepping = False

    def _disarm(self) -> None:
        """A first click on a new patient must change nothing."""
        if self.tool.edits:
            self.view.set(tool="navigate")
        self.view.set(in_3d=False)
