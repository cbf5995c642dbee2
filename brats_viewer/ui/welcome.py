"""What shows with no patient open: a drop target, the demo, and the stored cases."""

from PySide6.QtCore import Qt, Signal, SignalInstance
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QPushButton, QVBoxLayout, QWidget

from brats_viewer.store.catalogue import StoredCase
from brats_viewer.ui.activity import Activity
from brats_viewer.ui.theme import label, styled

_CENTRE = Qt.AlignmentFlag.AlignHCenter
_INVITATION = "Drop a patient’s folder or zip here"


class Welcome(QWidget):
    open_requested = Signal(object)
    delete_requested = Signal(object)

    def __init__(self, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._cases: list[StoredCase] = []
        self.headline, self.recent = label(_INVITATION, "headline"), QListWidget()
        self.recent.itemActivated.connect(lambda: self._request(self.open_requested))
        page = QWidget()
        page.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 88))
        column = QVBoxLayout(page)
        column.addStretch()
        column.addWidget(label("BraTS Viewer", "title"), alignment=_CENTRE)
        column.addWidget(label("Outline, measure and report gliomas on MRI", "quiet"), alignment=_CENTRE)
        column.addSpacing(14)
        column.addWidget(self._drop_target(actions))
        self._recent_part = self._recent_patients()
        column.addWidget(self._recent_part)
        column.addStretch()
        QHBoxLayout(self).addWidget(page)
        self.show_cases([])

    def show_activity(self, activity: Activity) -> None:
        """A raw study takes some seconds, and the status bar is easy to miss."""
        self.headline.setText(f"{activity.stage}…" if activity.running else _INVITATION)

    def show_cases(self, cases: list[StoredCase]) -> None:
        self._cases = cases
        self.recent.clear()
        self.recent.addItems(
            [f"{case.saved:%Y-%m-%d %H:%M}    {case.title}{'  (signed off)' * case.signed_off}" for case in cases]
        )
        self.recent.setCurrentRow(0)
        self._recent_part.setVisible(bool(cases))

    def _drop_target(self, actions: dict[str, QAction]) -> QFrame:
        frame = styled(QFrame(), "drop")
        column = QVBoxLayout(frame)
        column.setContentsMargins(20, 30, 20, 30)
        column.addWidget(self.headline, alignment=_CENTRE)
        column.addWidget(label("T1, T1c, T2 and FLAIR as DICOM, NIfTI, NRRD or MetaImage", "quiet"), alignment=_CENTRE)
        opening = (
            ("open", "Open patient…", "primary"),
            ("open_file", "Open a zip…", "primary"),
            ("pacs_open", "Open from the PACS…", ""),
            ("worklist", "Open a cohort…", ""),
        )
        demos = (("demo", "Try the synthetic demo", ""), ("demo_visits", "Try the follow-up demo", ""))
        column.addSpacing(8)
        for buttons in (opening, demos):
            row = QHBoxLayout()
            row.addStretch()
            for name, title, role in buttons:
                button = styled(QPushButton(title), role)
                button.clicked.connect(actions[name].trigger)
                row.addWidget(button)
            row.addStretch()
            column.addLayout(row)
        return frame

    def _recent_patients(self) -> QWidget:
        part, row = QWidget(), QHBoxLayout()
        row.addStretch()
        for title, signal in (("Delete stored case…", self.delete_requested), ("Open", self.open_requested)):
            button = QPushButton(title)
            button.clicked.connect(lambda _=False, signal=signal: self._request(signal))
            row.addWidget(button)
        column = QVBoxLayout(part)
        column.setContentsMargins(0, 10, 0, 0)
        column.addWidget(label("Recent patients", "heading"))
        column.addWidget(self.recent)
        column.addLayout(row)
        return part

    def _request(self, signal: SignalInstance) -> None:
        if self.recent.currentRow() >= 0:
            signal.emit(self._cases[self.recent.currentRow()])
