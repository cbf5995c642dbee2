"""Messages above the images, which stay until they no longer hold or are dismissed."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from brats_viewer.core.errors import describe
from brats_viewer.ui.theme import label, styled


class Notice(NamedTuple):
    text: str
    level: Literal["information", "caution", "error"]
    offers: tuple[tuple[str, Callable[[], object]], ...] = ()
    dismissible: bool = True


class Notices(QObject):
    """One notice for each topic. `told` carries passing messages for the status bar."""

    changed = Signal()
    told = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: dict[str, Notice] = {}

    def show(self, topic: str, notice: Notice) -> None:
        if self.shown.get(topic) != notice:
            self.shown[topic] = notice
            self.changed.emit()

    def show_error(self, error: Exception, doing: str = "", topic: str = "error") -> None:
        self.show(topic, Notice(f"{doing} {describe(error)}".strip(), "error"))

    def remove(self, *topics: str) -> None:
        if [self.shown.pop(topic) for topic in topics if topic in self.shown]:
            self.changed.emit()


class NoticeBar(QWidget):
    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._rows = QVBoxLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setSpacing(1)
        notices.changed.connect(self._rebuild)

    def _rebuild(self) -> None:
        while item := self._rows.takeAt(0):
            if row := item.widget():
                row.hide()
                row.deleteLater()
        for topic, notice in self._notices.shown.items():
            self._rows.addWidget(self._row(topic, notice))

    def _row(self, topic: str, notice: Notice) -> QFrame:
        row = styled(QFrame(), notice.level)
        layout = QHBoxLayout(row)
        layout.setContentsMargins(10, 3, 6, 3)
        layout.addWidget(label(notice.text, wrap=True), 1)
        dismissal = [("Dismiss", lambda: self._notices.remove(topic))] if notice.dismissible else []
        for title, act in (*notice.offers, *dismissal):
            button = QPushButton(title.replace("&", "&&"))
            button.clicked.connect(lambda _=False, act=act: act())
            layout.addWidget(button)
        return row
