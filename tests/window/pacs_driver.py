"""Works the PACS dialogs, with events that enter through their native windows."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QPushButton

from tests.window.driver import LEFT, PLAIN


class PacsDriver:
    def __init__(self, driver):
        self.driver = driver

    @property
    def dialog(self):
        return self.driver.window.pacs.dialog

    def start(self, action):
        self.driver.window.menus.refresh()
        self.driver.window.menus.actions[action].trigger()
        return self.settle()

    def settle(self):
        self.driver.wait(lambda: not (self.dialog and self.dialog.task.running))
        return self.dialog

    def click(self, widget, position=None):
        position = position or (QPoint(8, widget.height() // 2) if isinstance(widget, QCheckBox) else None)
        at = widget.mapTo(widget.window(), position or widget.rect().center())
        QTest.mouseClick(widget.window().windowHandle(), LEFT, PLAIN, at)
        self.driver.flush()

    def press(self, title, settle=True):
        """Returns what the dialog says then."""
        (button,) = [b for b in self.dialog.findChildren(QPushButton) if b.text() == title and b.isVisible()]
        self.click(button)
        return self.dialog.task.text if settle and self.settle() else None

    def type(self, field, text):
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, str(text))

    def fill_in(self, server):
        form = self.dialog.form
        form.protocol.setCurrentIndex(2 if server.url else 1 if server.move_port else 0)
        for name in ("name", "url") if server.url else ("name", "host", "port", "ae_title", "move_port"):
            self.type(getattr(form, name), getattr(server, name))

    def search(self, server_name, **terms):
        self.dialog.servers.setCurrentText(server_name)
        for name in ("name", "patient_id", "accession", "date"):
            self.type(getattr(self.dialog, name), terms.get(name, ""))
        return self.press("Search")

    def open(self):
        before = self.driver.workspace.case
        self.press("Open")
        self.driver.wait(lambda: self.driver.workspace.case not in (before, None))
