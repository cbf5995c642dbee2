"""Small parts that the panel's sections share."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QWheelEvent
from PySide6.QtWidgets import QComboBox, QLabel, QPushButton, QVBoxLayout, QWidget

from brats_viewer.ui.theme import label


class ChoiceBox(QComboBox):
    """Ignores the wheel: scrolling the panel must not change a patient's details."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class PanelSection(QWidget):
    def __init__(self, heading: str) -> None:
        super().__init__()
        self.title = heading
        self.heading = label(heading, "heading")
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(0, 0, 0, 0)
        self.column.setSpacing(4)
        self.column.addWidget(self.heading)

    def mark_stale(self, stale: bool) -> None:
        self.heading.setText(f"{self.title} (out of date)" if stale else self.title)
        self.setEnabled(not stale)


def show_text(widget: QLabel, text: str | None) -> None:
    """Show the label only when there is something to say."""
    widget.setText(text or "")
    widget.setVisible(bool(text))


def action_button(title: str, action: QAction) -> QPushButton:
    button = QPushButton(title)
    button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    button.clicked.connect(action.trigger)
    action.enabledChanged.connect(button.setEnabled)
    return button
