"""The main window: puts the parts together, and opens and closes patients."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.intake.entries import is_zip
from brats_viewer.intake.first_look import FirstLook
from brats_viewer.segmentation.options import DEFAULT_OPTIONS, SegmentationOptions
from brats_viewer.ui import dialogs
from brats_viewer.ui.bars import OptionsBar, StatusBar, ToolColumn
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.export_dialogs import ExportDialogs
from brats_viewer.ui.exporting import Exporter
from brats_viewer.ui.first_look import FirstLookPage
from brats_viewer.ui.menus.action import Action
from brats_viewer.ui.menus.bar import Menus
from brats_viewer.ui.menus.export import export_menu
from brats_viewer.ui.menus.file import closing_actions, opening_actions, reporting_actions
from brats_viewer.ui.menus.help import help_menu
from brats_viewer.ui.menus.measure import measure_menu
from brats_viewer.ui.menus.model import model_menu
from brats_viewer.ui.menus.reading import edit_menu, overlay_menu, tools_menu, view_menu
from brats_viewer.ui.menus.viewing import series_actions, value_actions
from brats_viewer.ui.notices import NoticeBar
from brats_viewer.ui.opener import Opener
from brats_viewer.ui.pacs.menu import Pacs
from brats_viewer.ui.panel.side_panel import SidePanel
from brats_viewer.ui.panes.context_menu import show_context_menu
from brats_viewer.ui.panes.grid import PaneGrid
from brats_viewer.ui.report.reporting import Reporting
from brats_viewer.ui.settings import Settings
from brats_viewer.ui.stored_cases import StoredCases
from brats_viewer.ui.tools.mode_strip import ModeStrip
from brats_viewer.ui.visits.visits import Visits
from brats_viewer.ui.welcome import Welcome
from brats_viewer.ui.worklist.dock import Worklist

_NARROWEST_IMAGES = 480


class MainWindow(QMainWindow):
    def __init__(self, options: SegmentationOptions = DEFAULT_OPTIONS) -> None:
        super().__init__()
        self.desk, self.settings = Desk(self, options), Settings()
        self.desk.workspace.warm_up()
        self.settings.restore(self.desk.view)
        self.opener = Opener(self, self.desk.workspace, self._may_leave)
        workspace = self.desk.workspace
        self.exporter = Exporter(self, workspace)
        self._exports = ExportDialogs(self, workspace, self.exporter)
        self.reporting = Reporting(self, self.desk, self.settings, self._exports)
        self.worklist, self.stored_cases = (
            Worklist(workspace, self.opener, self.settings),
            StoredCases(self, workspace, self.opener),
        )
        self.visits = Visits(self, self.desk, self.opener, self.settings, self._exports)
        self.pacs = Pacs(self, workspace, self.opener, self.settings, self.visits.add_prior)
        self.panes = PaneGrid(self.desk, self.visits.panes)
        self.menus: Menus = Menus(self, self.desk, self._action_table())
        self.panel: SidePanel = SidePanel(self.desk, self.menus.actions)
        self.visits.finish(self.panel, self.menus.actions)
        self.welcome, self.status = Welcome(self.menus.actions), StatusBar(self.desk, self.menus)
        self.options_bar, self.tool_column = OptionsBar(self.desk, self.menus), ToolColumn(self.desk, self.menus)
        self.mode_strip, self._pages = ModeStrip(self.desk), QStackedWidget()
        self.first_look = FirstLookPage()
        self._assemble()
        self.welcome.open_requested.connect(self.opener.open_stored)
        self.welcome.delete_requested.connect(lambda case: self.stored_cases.delete(case.key, case.title))
        self.stored_cases.listed.connect(self.welcome.show_cases)
        workspace.activity.changed.connect(self._show_activity)
        workspace.scans_read.connect(self._show_first_look)
        self.desk.workspace.case_changed.connect(self._show_case)
        self.menus.menus["File"].aboutToShow.connect(self.stored_cases.refresh)
        for panes in (self.panes, self.visits.panes.current):
            panes.menu_requested.connect(partial(show_context_menu, self.menus))
        self.worklist.changed.connect(self.desk.schedule_redraw)
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.settings.geometry):
            self.resize(self.screen().availableSize().boundedTo(QSize(1680, 1000)))
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self._show_case()
        self.desk.redraw.emit()
        self.worklist.restore()

    def _action_table(self) -> dict[str, list[Action | None]]:
        """The one source of menus, keys, tool buttons and the shortcut sheet."""
        desk, workspace = self.desk, self.desk.workspace
        return {
            "File": [
                *opening_actions(self, workspace, self.opener, self.worklist),
                *reporting_actions(desk, self.reporting),
                *export_menu(desk, self._exports, self.panes),
                *closing_actions(self.close_patient, self.stored_cases.delete_open_case, self.close),
            ],
            "Edit": list(edit_menu(desk)),
            "Tools": list(tools_menu(desk)),
            "View": [*view_menu(desk), *series_actions(self, desk)],
            "Overlay": list(overlay_menu(desk)),
            "Measure": [*measure_menu(desk, self._shown_panel, self._exports), *value_actions(self, desk)],
            "Follow-up": list(self.visits.menu()),
            "PACS": list(self.pacs.menu()),
            "Model": list(model_menu(self, workspace, self.settings)),
            "Help": list(help_menu(self, lambda: self.menus.shortcuts())),
        }

    def _shown_panel(self) -> SidePanel:
        self.visits.tabs.setCurrentWidget(self.panel)
        return self.panel

    def _assemble(self) -> None:
        images, central = QWidget(), QWidget()
        images.setMinimumWidth(_NARROWEST_IMAGES)  # else a strip's or the start page's width could outgrow the screen
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.first_look)
        self._pages.addWidget(self.panes)
        column, row = QVBoxLayout(images), QHBoxLayout(central)
        column.addWidget(NoticeBar(self.desk.workspace.notices))
        column.addWidget(self.mode_strip)
        column.addWidget(self.visits.timeline)
        column.addWidget(self._pages, 1)
        row.addWidget(images, 1)
        row.addWidget(self.visits.tabs)
        for layout in (column, row):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self.setCentralWidget(central)
        self.setStatusBar(self.status)
        self.addToolBar(self.options_bar)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.tool_column)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.worklist)
        self.resizeDocks([self.worklist], [1], Qt.Orientation.Horizontal)  # as narrow as it can be
        self.menus.menus["File"].insertMenu(self.menus.actions["demo"], self.stored_cases.recent_menu)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def close_patient(self) -> None:
        if self._may_leave():
            self.desk.workspace.close_patient()

    def _may_leave(self) -> bool:
        self.reporting.save_text()
        question = (
            "The latest changes to this patient could not be saved, and will be lost. Export the mask to keep them."
        )
        return self.desk.workspace.save() or dialogs.confirm(self, question, "Discard the changes")

    def _show_activity(self) -> None:
        activity = self.desk.workspace.activity
        self.welcome.show_activity(activity)
        if self.first_look.shown and not (activity.running and activity.fraction):  # ended, or another has begun
            self._show_case()

    def _show_first_look(self, look: FirstLook) -> None:
        """Never in place of an open patient, whose name and figures would stand beside it."""
        if self.desk.workspace.case is None and self.desk.workspace.activity.running:
            self._pages.setCurrentWidget(self.first_look)
            self.first_look.show_scans(look)

    def _show_case(self) -> None:
        case = self.desk.workspace.case
        self.first_look.show_scans(None)
        self.setWindowTitle(f"{case.study.patient_id} – BraTS Viewer" if case else "BraTS Viewer")
        if case is None:
            self._pages.setCurrentWidget(self.welcome)
        for part in (self.visits.tabs, self.options_bar, self.tool_column):
            part.setVisible(case is not None)
        if case:  # last, or the panes would be drawn again each time that one of those takes its room
            self._pages.setCurrentWidget(self.panes)
        self.panes.setFocus()
        if case is None:
            self.stored_cases.refresh()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # accepting a move would let the source delete the scans
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        places = (
            set(paths)
            if len(paths) == 1
            else {path if path.is_dir() or is_zip(path) else path.parent for path in paths}
        )
        if len(places) == 1:
            self.opener.open(places.pop())
        else:
            self.desk.workspace.notices.show_error(InputError("Drop one patient’s folder at a time."))
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.desk.workspace.is_shut_down:
            if not (self.exporter.finish() and self._may_leave()):
                event.ignore()
                return
            self.settings.save(self.desk.view.now, self.saveGeometry())
            self.hide()
            self.panes.volume.shut_down()
            self.desk.workspace.shut_down()
        event.accept()
