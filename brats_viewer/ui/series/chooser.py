"""Choose one of the study's other series."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from brats_viewer.intake.acquired import Offer
from brats_viewer.ui.desk import Desk
from brats_viewer.ui.theme import label

_NONE = "This study has no other series that can be shown."
_HINT = "It is aligned first, which takes a few seconds. Localisers and colour pictures are not listed."


def choose_series(parent: QWidget, desk: Desk, show: Callable[[str], object]) -> None:
    """`show` is given the title of a series that is to stand in a pane."""

    def listed(offers: list[Offer]) -> None:
        if offers:
            SeriesChooser(parent, desk, offers, show).open()
        else:
            desk.workspace.notices.told.emit(_NONE)

    desk.shelf.list_others(listed)


class SeriesChooser(QDialog):
    def __init__(self, parent: QWidget, desk: Desk, offers: list[Offer], show: Callable[[str], object]) -> None:
        super().__init__(parent)
        self._desk, self._offers = desk, offers
        self.setWindowTitle("Other series")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["Series", "Kind"])
        self.list.addTopLevelItems([QTreeWidgetItem([offer.title, offer.summary]) for offer in offers])
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.list.setColumnWidth(0, 300)
        self.list.itemDoubleClicked.connect(lambda: self._take(show))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.rejected.connect(self.reject)
        in_pane = buttons.addButton("Show in the pane", QDialogButtonBox.ButtonRole.AcceptRole)
        in_pane.clicked.connect(lambda: self._take(show))
        fused = buttons.addButton("Fuse in colour", QDialogButtonBox.ButtonRole.AcceptRole)
        fused.clicked.connect(lambda: self._take(lambda title: desk.view.set(fused=title)))
        column = QVBoxLayout(self)
        for widget in (self.list, label(_HINT, "quiet", wrap=True), buttons):
            column.addWidget(widget)
        self.resize(580, 340)
        desk.workspace.case_changed.connect(self.reject)

    def _take(self, then: Callable[[str], object]) -> None:
        self.accept()
        self._desk.shelf.add(self._offers[self.list.currentIndex().row()], then)
