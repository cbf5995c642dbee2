"""What a PACS dialog is waiting for, and how that ended."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QHBoxLayout, QProgressBar, QPushButton, QVBoxLayout, QWidget

from brats_viewer.core.errors import Cancelled, describe
from brats_viewer.runtime.jobs import Job
from brats_viewer.runtime.progress import Progress
from brats_viewer.ui.theme import label
from brats_viewer.ui.workspace import Workspace

T = TypeVar("T")
_STEPS = 1000


def until_quitting(workspace: Workspace, work: Callable[[Progress], T]) -> Callable[[Progress], T]:
    """Quitting waits for jobs, and must not wait for a server."""

    def run(progress: Progress) -> T:
        def advance(stage: str, fraction: float) -> None:
            if workspace.is_shut_down:
                raise Cancelled
            progress(stage, fraction)

        return work(advance)

    return run


def button(title: str, act: Callable[[], object]) -> QPushButton:
    """One that Enter does not press."""
    made = QPushButton(title, autoDefault=False)
    made.clicked.connect(lambda: act())
    return made


class TaskBar(QWidget):
    """Runs one job at a time, which ends with its dialog. `changed` fires when one starts or ends."""

    changed = Signal()

    def __init__(self, dialog: QDialog, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._job: Job | None = None
        self._if_stopped = ""
        self.message, self._warning = label(role="quiet", wrap=True), label(role="warning", wrap=True)
        self._warning.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._bar = QProgressBar(textVisible=False)
        self.stop_button = button("Stop", self.stop)
        row, column = QHBoxLayout(self), QVBoxLayout()
        row.setContentsMargins(0, 0, 0, 0)
        for widget in (self.message, self._warning, self._bar):
            column.addWidget(widget)
        row.addLayout(column, 1)
        row.addWidget(self.stop_button)
        dialog.finished.connect(self.stop)
        self._end()
        self.tell("")

    @property
    def running(self) -> bool:
        return self._job is not None

    @property
    def text(self) -> str:
        return self._warning.text() or self.message.text()

    def start(
        self, stage: str, work: Callable[[Progress], T], on_done: Callable[[T], None], if_stopped: str = "Stopped."
    ) -> None:
        def done(outcome: T) -> None:
            self.tell("")
            self._end()
            on_done(outcome)

        def failed(error: Exception) -> None:
            self.warn(describe(error))
            self._end()

        if self._job:
            self._job.cancel()
        self._job = self._workspace.jobs.start(until_quitting(self._workspace, work), done, failed, self._advance)
        self._if_stopped = if_stopped
        self._advance(stage, 0.0)
        self._bar.show()
        self.stop_button.show()
        self.changed.emit()

    def stop(self) -> None:
        if self._job:
            self._job.cancel()
            self.tell(self._if_stopped)
            self._end()

    def tell(self, text: str) -> None:
        self._show(text, "")

    def warn(self, text: str) -> None:
        self._show("", text)

    def _show(self, message: str, warning: str) -> None:
        self.message.setText(message)
        self._warning.setText(warning)
        self.message.setVisible(not warning)
        self._warning.setVisible(bool(warning))

    def _advance(self, stage: str, fraction: float) -> None:
        self.tell(f"{stage}…")
        self._bar.setRange(0, _STEPS if fraction else 0)
        self._bar.setValue(round(fraction * _STEPS))

    def _end(self) -> None:
        self._job = None
        self._bar.hide()
        self.stop_button.hide()
        self.changed.emit()
