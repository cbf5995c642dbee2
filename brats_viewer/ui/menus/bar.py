"""Qt's actions and menus, built from the action table and kept in step with the state."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from brats_viewer.ui.desk import Desk
from brats_viewer.ui.menus.action import Action


class Menus(QObject):
    def __init__(self, window: QMainWindow, desk: Desk, table: dict[str, list[Action | None]]) -> None:
        super().__init__(window)
        self.table = table
        self.actions: dict[str, QAction] = {}
        self.menus: dict[str, QMenu] = {}
        self._window, self._desk = window, desk
        self._entries = [entry for entries in table.values() for entry in entries if entry]
        for title, entries in table.items():
            menu = self.menus[title] = window.menuBar().addMenu(f"&{title}")
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                    continue
                if entry.submenu and entry.submenu not in self.menus:
                    self.menus[entry.submenu] = menu.addMenu(entry.submenu)
                self.menus[entry.submenu or title].addAction(self._build(entry))
        desk.redraw.connect(self.refresh)

    def refresh(self) -> None:
        has_case = self._desk.workspace.case is not None
        for entry in self._entries:
            action = self.actions[entry.name]
            action.setEnabled(bool(entry.enabled()) if entry.enabled else has_case)
            if entry.checked:
                action.setChecked(entry.checked())

    def shortcuts(self) -> dict[str, list[tuple[str, str]]]:
        """For each menu, the keys and what they do."""
        return {
            title: [(_key_names(entry), entry.title.rstrip("…")) for entry in entries if entry and entry.keys]
            for title, entries in self.table.items()
        }

    def _build(self, entry: Action) -> QAction:
        action = self.actions[entry.name] = QAction(entry.title, self, checkable=entry.checked is not None)
        action.setShortcuts([QKeySequence(key) for key in entry.keys])
        action.setToolTip(f"{entry.title} ({_key_names(entry)})" if entry.keys else entry.title)
        action.triggered.connect(lambda: self._run(entry))
        return action

    def _run(self, entry: Action) -> None:
        # Otherwise the next tool's digit would land in the age field.
        focused: QWidget | None = self._window.focusWidget()
        if focused:
            focused.clearFocus()
        entry.run()
        self.refresh()


def _key_names(entry: Action) -> str:
    return ", ".join(QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText) for key in entry.keys)
