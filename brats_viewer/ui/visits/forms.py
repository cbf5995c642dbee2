"""What the dialogs about visits share."""

import datetime
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from brats_viewer.core.errors import InputError
from brats_viewer.ui.panel.widgets import ChoiceBox, show_text
from brats_viewer.ui.theme import label
from brats_viewer.workflows.follow_up_entries import parse_day

T = TypeVar("T")


class FormDialog(QDialog):
    """It stays open, with the reason, while `apply` raises an `InputError`. Return alone confirms nothing."""

    def __init__(self, parent: QWidget, title: str, verb: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.problem, buttons = label(role="warning", wrap=True), QDialogButtonBox()
        self.confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.ApplyRole)
        self.confirm.setAutoDefault(False)
        self.confirm.clicked.connect(self.accept)
        buttons.addButton(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        self._content, scroller = QWidget(), QScrollArea(widgetResizable=True)
        self.column = QVBoxLayout(self._content)
        self.column.setContentsMargins(0, 0, 6, 0)
        scroller.setFrameShape(QScrollArea.Shape.NoFrame)
        scroller.setWidget(self._content)
        whole = QVBoxLayout(self)
        for widget in (scroller, self.problem, buttons):
            whole.addWidget(widget)
        self.problem.hide()

    def apply(self) -> None:
        raise NotImplementedError

    def ask(self) -> None:
        self.column.addStretch()
        self.fit()
        self.open()

    def fit(self) -> None:
        """To its content, as far as the screen allows."""
        width = max(self._content.sizeHint().width(), self.fontMetrics().horizontalAdvance("0" * 80)) + 40
        height = max(self.column.totalHeightForWidth(width - 40), self.column.totalMinimumSize().height()) + 110
        self.resize(width, min(height, self.screen().availableSize().height() - 80))

    def accept(self) -> None:
        try:
            self.apply()
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            super().accept()


class DateField(QLineEdit):
    """Empty where the date is unknown: a calendar would propose one."""

    def __init__(self, date: datetime.date | None) -> None:
        super().__init__(str(date or ""))
        self.setPlaceholderText("YYYY-MM-DD")
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 15))

    def date(self, what: str) -> datetime.date:
        """Raises `InputError`, naming `what` it is the date of."""
        if not self.text().strip():
            raise InputError(f"Enter the date of {what}, as YYYY-MM-DD.")
        return parse_day(self.text().strip(), f"the date of {what}")


class Choices(ChoiceBox, Generic[T]):
    """`titles` are by value."""

    def __init__(self, titles: dict[T, str], chosen: T) -> None:
        super().__init__()
        self._values = list(titles)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToContents)
        self.addItems(list(titles.values()))
        self.setCurrentIndex(self._values.index(chosen))

    @property
    def value(self) -> T:
        return self._values[self.currentIndex()]
